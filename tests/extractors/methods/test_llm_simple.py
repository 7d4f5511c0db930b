"""The question for small models."""

import json

import pytest

from recall import BadUserInput
from tests.support.notes import note

FIELDS = {
    "shrinkage": {"type": "percent", "description": "How much the clay shrinks."},
    "maker": {"type": "text"},
}
TEXT = "Its maker is Mira Voss.\n\nWe feared a shrinkage of 15%. It came to twelve percent. The glaze held."


def pots(vault, endpoint, text, fields=FIELDS, **options):
    pack = vault.pack({"objectTypes": {"pot": {"fields": fields}}})
    options = {"llm": True, "llm_url": endpoint.url, "llm_model": "m", "llm_simple": True} | options
    return vault.publish({"jug.md": note(text, type="pot")}, packs=[pack], **options).report["llm"]


def answering(**words_by_question):
    """A model that knows the simple question, and finds nothing when asked the usual one."""

    def reply(request):
        keys = request["response_format"]["json_schema"]["schema"]["properties"]
        wanted = request["messages"][-1]["content"].rpartition("Find: ")[2]
        words = next((words for cue, words in words_by_question.items() if cue in wanted), "none")
        answer = {key: words if key == "answer" else None for key in keys}
        return 200, {"choices": [{"finish_reason": "stop", "message": {"content": json.dumps(answer)}}]}

    return reply


def test_each_field_is_asked_alone_and_its_sentence_is_the_quote(vault, endpoint):
    endpoint.reply = answering(shrinks="12%", maker="mira voss")
    assert pots(vault, endpoint, TEXT)["calls"] == 2
    fields = [vault.explain("jug.md", name) for name in FIELDS]
    assert [(field.value, field.evidence[0].quote) for field in fields] == [
        (12, "It came to twelve percent."),
        ("Mira Voss", "Its maker is Mira Voss."),
    ]


def test_words_that_the_passage_lacks_are_not_stored(vault, endpoint):
    endpoint.reply = answering(shrinks="8%", maker="Tomas")
    counts = pots(vault, endpoint, TEXT)
    assert counts["accepted"] == 0
    assert counts["rejected"] == 2
    assert [vault.explain("jug.md", name).value for name in FIELDS] == [None, None]


def test_a_passage_is_shown_only_if_it_names_the_field_and_holds_such_a_value(vault, endpoint):
    endpoint.reply = answering(shrinks="12%")
    assert pots(vault, endpoint, "Its shrinkage was slight.")["calls"] == 0
    assert pots(vault, endpoint, "It lost 12%.")["calls"] == 0
    pots(vault, endpoint, "It lost 12%.", {"shrinkage": FIELDS["shrinkage"] | {"aliases": ["lost"]}})
    assert vault.explain("jug.md", "shrinkage").value == 12


def test_a_yes_or_no_field_gets_the_usual_question(vault, endpoint):
    endpoint.reply = answering(shrinks="12%")
    pots(vault, endpoint, TEXT, {"shrinkage": FIELDS["shrinkage"], "isGlazed": {"type": "boolean"}})
    asked = [request["response_format"]["json_schema"]["schema"]["required"] for request in endpoint.requests]
    assert sorted(asked) == [["answer"], ["isGlazed"]]


def test_the_option_is_remembered_and_each_question_keeps_its_own_answers(vault, endpoint):
    endpoint.reply = answering(shrinks="12%")
    values = []
    for simple in (False, True, None, False, True):
        pots(vault, endpoint, TEXT, llm_simple=simple)
        values.append(vault.explain("jug.md", "shrinkage").value)
    assert values == [None, 12, 12, None, 12]
    assert len(endpoint.requests) == 3


def test_it_cannot_read_a_whole_document(vault, endpoint):
    with pytest.raises(BadUserInput, match="--no-llm-whole"):
        pots(vault, endpoint, TEXT, llm_whole=True)
