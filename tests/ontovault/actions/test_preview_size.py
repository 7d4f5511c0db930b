"""The size of the whole job, as the preview of a new field gives it."""

import json

from ontovault.actions.reading.preview import preview_field
from tests.support.notes import note

FILLER = " ".join(f"Room {number} has a window and a door." for number in range(120))


def test_a_simple_reading_counts_only_the_passages_that_are_sent(vault, endpoint):
    answer = {"choices": [{"finish_reason": "stop", "message": {"content": json.dumps({"answer": "$900"})}}]}
    endpoint.reply = lambda request: (200, answer)
    notes = {f"Leases/{at}.md": note(FILLER, type="lease") for at in range(3)}
    notes |= {f"Leases/{at}.md": note(f"{FILLER}\n\nThe deposit is $900.", type="lease") for at in (3, 4)}
    pack = vault.pack({"objectTypes": {"lease": {"fields": {"rent": {"type": "money"}}}}})
    vault.publish(notes, packs=[pack], llm_url=endpoint.url, llm_model="tiny", llm_simple=True)

    preview = preview_field(vault.locations, "lease", "deposit", {"type": "money", "description": "The deposit."})

    sent = sum(len(message["content"]) for request in endpoint.requests for message in request["messages"])
    assert (preview.documents, preview.calls, len(endpoint.requests)) == (5, 2, 2)
    assert preview.tokens == round(sent / 4)
