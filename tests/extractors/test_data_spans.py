"""Data that nobody reads is not embedded."""

import base64
import json
import random
from urllib.parse import quote

import pytest

from extractors.parsing.parser import parse_note

ROWS = [{"id": at, "cell": f"value {at}", "style": {"bold": True, "at": [[at, -1.5e3]]}} for at in range(400)]
BYTES = random.Random(1).randbytes(30_000)
ENCODED = base64.b64encode(BYTES).decode()
DATA = {
    "one line": json.dumps(ROWS, separators=(",", ":")),
    "pretty": json.dumps({"rows": ROWS}, indent=2),
    "lines": "\n".join(map(json.dumps, ROWS)),
    "cut short": json.dumps(ROWS)[:-2],
    "base64": ENCODED,
    "wrapped": base64.encodebytes(BYTES[1:]).decode(),
    "data URI": f"![](data:image/png;base64,{ENCODED})",
    "drawing": "\n\n".join(ENCODED[at : at + 256] for at in range(0, len(ENCODED), 256)),
    "hex": BYTES.hex(),
    "percent": quote(json.dumps(ROWS)),
    "path": '<path d="M' + " L".join(f"{at}.5 -{at}" for at in range(3000)) + '"/>',
    "picture": "<svg>\n" + '<rect x="1" y="2" fill="#fa0"/>\n' * 900 + "</svg>",
}


@pytest.mark.parametrize("around", ["{}", "```sheet\n{}\n```"])
@pytest.mark.parametrize("kind", DATA)
def test_only_the_words_around_data_are_chunks(kind, around):
    note = parse_note(f'Kiln budget\n\n{around.format(DATA[kind])}\n\n"Glaze" costs rose.'.encode())
    words = " ".join(word for chunk in note.chunks for word in chunk.text.split())
    assert words.startswith("Kiln budget")
    assert words.endswith('"Glaze" costs rose.')
    assert len(words) < 100
    assert note.links == []
    assert note.tags == []


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{json.dumps(ROWS[:3], indent=2)}\n```\n" + "Words. " * 400,
        "|a|b|\n|-|-|\n" + "|1.5|2025-01-01|\n" * 400,
        "The kiln, fired to cone 6, held. " * 400,
        "今天修理窑炉温度计2次" * 600,
        "きょうは窯の温度計を直した。" * 400,
        ",".join(f"[[Note{at}]]" for at in range(600)),
        "- [ ] task 1\n" * 400,
        "```python\n" + "total = {'a': [1, 2]}\n" * 200 + "```",
    ],
    ids=range(8),
)
def test_what_people_read_stays(text):
    assert "".join("".join(chunk.text for chunk in parse_note(text.encode()).chunks).split()) == "".join(text.split())


def test_keywords_are_found_around_and_inside_json(vault):
    vault.publish({"a.md": f"Kiln budget {json.dumps([*ROWS, 'feldspar'])} and glaze"})
    for word in ("kiln", "feldspar", "glaze"):
        assert [hit.path for hit in vault.query(query=word, mode="keyword").hits] == ["a.md"]
