"""Small notes, and a small pack, to fill a vault with."""


def note(body="", **properties):
    """The text of a note. The values go into its frontmatter as they are, without quotes."""
    frontmatter = "".join(f"{key}: {value}\n" for key, value in properties.items())
    return f"---\n{frontmatter}---\n{body}"


def matter(number, body="", **properties):
    return note(body, matter_id=f"MAT-{number:04}", **properties)


MARKET = {
    "objectTypes": {
        "competitor": {
            "description": "A rival.",
            "fields": {
                "name": {"type": "text", "required": True},
                "stage": {"type": "enum", "values": ["seed", "series-a"]},
                "fundingUsd": {"type": "number"},
                "lastRoundAt": {"type": "datetime"},
                "isPublic": {"type": "boolean"},
            },
        },
        "memo": {"strict": True, "fields": {"topic": {"type": "text"}}},
    }
}
