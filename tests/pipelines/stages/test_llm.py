"""The LLM in a run: what it is asked, which answers count, and what a failure leaves."""

import os
import subprocess
import time
from contextlib import suppress
from threading import Event

import pytest

from extractors.llm.claims import ENDPOINT, Claim, Ungrounded, evidence_for, prose_to_read
from extractors.parsing.parser import parse_note
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from tests.support.llm_replies import completion
from tests.support.notes import matter
from tests.support.processes import COMMAND, eventually, free_port

MATTER = load_catalog((read_pack("legal"),)).types["Matter"]
TEXT = "We sat across from Brine Holdings.\nThey leave twelve percent with the bank."
ANSWER = {"escrowPct": {"quote": "leave twelve percent with the bank", "value": "12%"}, "counterparty": None}


def asked_for(request):
    return list(request["response_format"]["json_schema"]["schema"]["properties"])


def nothing(request):
    return completion(dict.fromkeys(asked_for(request)))


def asking(vault, endpoint, notes=None, **options):
    return vault.publish(notes, llm=True, llm_url=endpoint.url, llm_model="m", **options).report["llm"]


@pytest.mark.parametrize(
    ("text", "field", "quote", "value", "expected"),
    [
        ("They keep 12% back.", "escrowPct", "keep 12%", "12", 12),
        ("They keep twelve\npercent (12%) back.", "escrowPct", "keep twelve percent", "twelve percent", 12),
        ("Bound for two (2) years.", "nonCompeteMonths", "for two (2) years", "24", 24),
        ("They paid $4.5 million.", "dealValueUSD", "paid $4.5 million", "4500000", 4_500_000),
        ("It is on hold.", "status", "is on hold", "OnHold", "OnHold"),
        ("Began March 4, 2025.", "openedDate", "March 4, 2025", "2025-03-04", "2025-03-04"),
        ("Against Brine Holdings.", "counterparty", "Against Brine Holdings", "brine holdings", "Brine Holdings"),
        ("The Seller’s agent — “Brine” — signs.", "counterparty", 'Seller\'s agent -- "Brine"', "Brine", "Brine"),
        ("They keep 12% back.", "escrowPct", "The escrow is 12%", "12", None),
        ("They keep 12% back.", "escrowPct", "keep 12%", "15", None),
        ("They keep 12% back.", "escrowPct", "2% back", "2", None),
        ("They keep 12% back.", "nonCompeteMonths", "keep 12%", "12", None),
        ("There are 12 sellers.", "escrowPct", "12 sellers", "12", None),
        ("They keep 10 to 12% back.", "escrowPct", "12% back", "12", None),
        ("They keep 10% to 15% back.", "escrowPct", "keep 10%", "10%", None),
        ("They keep between ten and 15%.", "escrowPct", "15%", "15%", None),
        ("They paid $40 to $45 million.", "dealValueUSD", "paid $40", "$40", None),
        ("They paid **$45** million.", "dealValueUSD", "$45", "$45", None),
        ("They paid **$45** million.", "dealValueUSD", "paid **$45** million", "$45 million", 45_000_000),
        ("They send 12% to the bank and 3% home.", "escrowPct", "send 12%", "12%", 12),
        ("Bound for 2 years.", "nonCompeteMonths", "for 2", "2", None),
        ("They paid $4.5 million.", "dealValueUSD", "paid $4.5", "4.5", None),
        ("They paid CAD $4 million.", "dealValueUSD", "$4 million", "4000000", None),
        ("%% They keep 12% back. %%", "escrowPct", "keep 12%", "12", None),
        ("Against Brine Holdings.", "counterparty", "Against Brine Holdings", "Brin", None),
    ],
)
def test_a_value_counts_only_if_the_note_bears_it_out(text, field, quote, value, expected):
    note = parse_note(text.encode())
    evidence = []
    with suppress(Ungrounded):
        evidence.append(evidence_for(MATTER.fields[field], Claim(value, quote), note, prose_to_read(note), ENDPOINT))
    assert [item.value for item in evidence] == ([] if expected is None else [expected])
    assert all(item.quote in text for item in evidence)


def test_only_empty_fields_are_asked_for_and_answers_are_inferred(vault, endpoint):
    endpoint.reply = lambda request: completion(ANSWER | {"title": {"quote": "Brine", "value": "Brine"}})
    notes = {
        "a.md": matter(1, TEXT, title="Deal", deal_value="TBD"),
        "b.md": matter(1, non_compete=6),
        "plain.md": TEXT,
    }
    counts = asking(vault, endpoint, notes)
    [request] = endpoint.requests
    asked = request["response_format"]["json_schema"]["schema"]["properties"].keys()
    assert "escrowPct" in asked
    assert not asked & {"id", "title", "dealValueUSD", "nonCompeteMonths"}
    field = vault.explain("MAT-0001", "escrowPct")
    assert field.value == 12
    assert field.confidence == "INFERRED"
    assert field.extraction_method == "llm"
    assert field.evidence[0].line == 7
    assert counts["accepted"] == 1
    assert vault.publish(llm=False).explain("MAT-0001", "escrowPct").value is None


def test_a_long_note_is_cut_to_its_relevant_passages(vault, endpoint):
    endpoint.reply = nothing
    asking(vault, endpoint, {"a.md": matter(1, "Nothing of note.\n\n" * 5000 + "Our counterparty is Brine.")})
    sent = endpoint.requests[0]["messages"][1]["content"]
    assert len(sent) < 8000
    assert "counterparty is Brine" in sent


def test_answers_survive_a_rebuild_and_the_key_is_never_stored(vault, endpoint):
    endpoint.reply = lambda request: completion(ANSWER)
    vault.write({"a.md": matter(1, TEXT), "b.md": matter(2, "Nothing to say.")})
    flags = ["--no-embed", "--llm", "--llm-url", endpoint.url, "--llm-model", "m", "--llm-key", "sesame-123"]
    assert "2 calls" in vault.run("index", *flags).stdout
    vault.locations.database.write_bytes(b"damaged" * 999)
    assert vault.json("index", "--rebuild")["llm"]["cached"] == 2
    assert [request["authorization"] for request in endpoint.requests] == ["Bearer sesame-123"] * 2
    assert vault.explain("MAT-0001", "escrowPct").value == 12
    assert not any(b"sesame" in file.read_bytes() for file in vault.index.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lambda request: completion('{"escrowPct": {"quo', "length"), "cut off"),
        (lambda request: completion(None, refusal="no"), "refused"),
        (lambda request: completion("I cannot help."), "not the JSON"),
        (lambda request: (200, {"unexpected": True}), "not the JSON"),
        (lambda request: (401, {"error": {"message": "bad key"}}), "401"),
        (lambda request: time.sleep(0.5) or nothing(request), "timed out"),
    ],
)
def test_a_failure_is_reported_and_tried_again(vault, endpoint, reply, cause):
    endpoint.reply = reply
    timeout = 0.2 if cause == "timed out" else 30
    counts = asking(vault, endpoint, {"a.md": matter(1, TEXT, non_compete=6)}, llm_timeout=timeout)
    assert counts["failed"] == 1
    assert cause in vault.report["warnings"][0]
    assert cause in vault.findings("llm_failed")[0].message
    assert vault.explain("MAT-0001", "nonCompeteMonths").value == 6
    assert "LLM has yet to read 1" in vault.matters({"escrowPct": {"gt": 0}}).source_notes[0]
    endpoint.reply = lambda request: completion(ANSWER)
    assert asking(vault, endpoint, llm_timeout=30)["accepted"] == 1
    assert vault.findings("llm_failed") == []


def test_a_dead_endpoint_ends_the_asking_early(vault):
    vault.write({f"{number}.md": matter(number, f"Text {number}.") for number in range(40)})
    counts = vault.publish(llm=True, llm_url=f"http://127.0.0.1:{free_port()}/v1", llm_model="m").report["llm"]
    assert counts["calls"] < 10
    assert counts["failed"] + counts["deferred"] == 40
    assert vault.matters().filtered_entities == 40


def test_retry_after_is_honoured(vault, endpoint):
    endpoint.reply = lambda request: completion(ANSWER) if endpoint.requests[1:] else (429, {}, ("Retry-After", "1"))
    assert asking(vault, endpoint, {"a.md": matter(1, TEXT)})["accepted"] == 1
    assert endpoint.requests[1]["time"] - endpoint.requests[0]["time"] >= 1


def test_calls_are_capped_per_run_and_at_once(vault, endpoint):
    running = []
    seen = []

    def slowly(request):
        running.append(request)
        time.sleep(0.05)
        seen.append(len(running))
        running.pop()
        return nothing(request)

    endpoint.reply = slowly
    vault.write({f"{number}.md": matter(number, f"Text {number}.") for number in range(8)})
    for calls in (5, 3):
        assert asking(vault, endpoint, llm_max_calls=5, llm_concurrency=2)["calls"] == calls
    assert asking(vault, endpoint) is None
    assert len(endpoint.requests) == 8
    assert max(seen) <= 2


def test_ctrl_c_does_not_wait_for_the_endpoint(vault, endpoint):
    released = Event()
    endpoint.reply = lambda request: released.wait(120) and nothing(request)
    vault.write({"a.md": matter(1, TEXT)})
    flags = ["--no-embed", "--llm", "--llm-url", endpoint.url, "--llm-model", "m"]
    with subprocess.Popen([*COMMAND, "index", *flags, *vault.places]) as process:
        try:
            eventually(lambda: endpoint.requests)
            process.terminate()
            assert process.wait(60) == 130
        finally:
            released.set()


def test_another_model_named_in_the_environment_is_asked(vault, endpoint):
    endpoint.reply = nothing
    vault.write({"a.md": matter(1, TEXT)})
    for model in ("first", "first", "second"):
        vault.run(
            "index", "--no-embed", "--llm", "--llm-url", endpoint.url, env=os.environ | {"ONTOVAULT_LLM_MODEL": model}
        )
    assert [request["model"] for request in endpoint.requests] == ["first", "second"]


def test_there_is_no_default_endpoint(vault):
    environment = os.environ | {"CLAWQL_ONTOLOGY_LLM_EXTRACTION": "1"}
    assert "--llm-url" in vault.write({"a.md": "text"}).run("index", status=2, env=environment).stderr


@pytest.mark.skipif("LLAMA_SERVER_URL" not in os.environ, reason="LLAMA_SERVER_URL names no running llama-server")
def test_a_real_model_stores_nothing_ungrounded(vault):
    pack = {"objectTypes": {"pot": {"fields": {"shrinkage": {"type": "percent"}, "maker": {"type": "text"}}}}}
    texts = [
        "Mira threw it, and it shrank by 12% in the kiln.",
        "A plain bowl.",
        "Fired for 9 hours.",
        "Made by Tomas.",
    ]
    notes = {f"{at}.md": f"type:: pot\n\n{text}" for at, text in enumerate(texts)}
    options = {"llm_url": os.environ["LLAMA_SERVER_URL"], "llm_model": "smol", "llm_concurrency": 1}
    # On some notes this model repeats itself until it is cut off.
    counts = vault.publish(notes, packs=[vault.pack(pack)], llm=True, llm_max_tokens=120, **options).report["llm"]
    assert counts["calls"] == 4
    assert counts["rejected"] > 0
    for hit in vault.query(objectType="pot", confidenceMinimum="AMBIGUOUS").hits:
        assert hit.fields.get("shrinkage") in ((12, None) if hit.path == "0.md" else (None,))
        assert hit.fields.get("maker", "") in notes[hit.path]


def test_an_answer_is_not_asked_for_again_when_a_rule_fills_one_of_its_fields(vault, endpoint):
    def pack(**prose):
        fields = {"escrowPct": {"type": "percent"}, "cone": {"type": "number", **prose}}
        return [vault.pack({"objectTypes": {"deal": {"fields": fields}}})]

    endpoint.reply = lambda request: completion({"escrowPct": ANSWER["escrowPct"], "cone": None})
    asking(vault, endpoint, {"a.md": f"type:: deal\n\n{TEXT} The cone is 6."}, packs=pack())
    counts = asking(vault, endpoint, packs=pack(prose={"anchors": ["cone"]}))
    assert counts["calls"] == 0
    assert counts["cached"] == 1
    assert vault.query(schema="deal", confidenceMinimum="INFERRED").hits[0].fields == {"escrowPct": 12, "cone": 6}


FILLER = "".join(
    f"Section {number}. The goods of lot {number} travel by road and arrive on time.\n\n" for number in range(400)
)
AUDIT = "The Buyer may inspect the books of the Seller."


def deals(vault, audit="May a party inspect the books?", **more):
    fields = {"audit": {"type": "boolean", "description": audit}, "insured": {"type": "boolean"}} | more
    return [vault.pack({"objectTypes": {"deal": {"members": [{"folder": "Deals"}], "fields": fields}}})]


def quoting(sentence):
    def reply(request):
        answer = (
            {"quote": sentence, "value": True}
            if sentence in request["messages"][1]["content"]
            else {"quote": "", "value": False}
        )
        return completion(dict.fromkeys(asked_for(request), answer))

    return reply


def test_a_yes_has_its_quote_and_a_no_says_how_much_was_read(vault, endpoint):
    endpoint.reply = quoting(AUDIT)
    asking(vault, endpoint, {"Deals/a.md": FILLER + AUDIT, "Deals/b.md": FILLER}, packs=deals(vault))
    yes = vault.explain("Deals/a.md", "audit")
    no = vault.explain("Deals/b.md", "audit")
    assert yes.value is True
    assert yes.evidence[0].quote == AUDIT
    assert no.value is False
    assert "not found in what was read" in no.why
    assert "% of the text" in no.passed_over[0].reason
    assert "JSON" in endpoint.requests[0]["messages"][0]["content"]


def test_a_changed_description_reads_that_field_again_and_no_other(vault, endpoint):
    endpoint.reply = nothing
    asking(vault, endpoint, {"Deals/a.md": AUDIT}, packs=deals(vault))
    asking(vault, endpoint, packs=deals(vault, audit="Is there a right to audit?"))
    assert list(map(asked_for, endpoint.requests)) == [["audit", "insured"], ["audit"]]


def test_a_whole_reading_finds_what_the_best_passages_lack(vault, endpoint):
    hidden = "Ledgers lie open to the purchaser."
    endpoint.reply = quoting(hidden)
    asking(vault, endpoint, {"Deals/a.md": FILLER + hidden}, packs=deals(vault))
    assert vault.explain("Deals/a.md", "audit").value is False
    asking(vault, endpoint, llm_whole=True)
    assert vault.explain("Deals/a.md", "audit").value is True


def test_a_question_that_is_too_long_for_the_model_is_asked_in_halves(vault, endpoint):
    too_long = (400, {"error": {"message": "This exceeds the context length."}})
    endpoint.reply = lambda request: too_long if len(asked_for(request)) > 1 else quoting(AUDIT)(request)
    text = f"{FILLER}The Seller is insured.\n\n{FILLER}{AUDIT}"
    assert asking(vault, endpoint, {"Deals/a.md": text}, packs=deals(vault))["failed"] == 0
    assert vault.explain("Deals/a.md", "audit").value is True


def test_the_terminal_previews_a_field_and_then_reads_that_field_alone(vault, endpoint):
    endpoint.reply = quoting(AUDIT)
    notes = {f"Deals/{number}.md": f"Deal {number}. {AUDIT}" for number in range(7)}
    vault.publish(notes, packs=deals(vault), llm_url=endpoint.url, llm_model="m")
    command = ["pack", "add", "books", "May the books be seen?", "--schema", "deal", "--llm"]
    shown = vault.run(*command, stdin=subprocess.DEVNULL).stdout
    assert shown.count(AUDIT) == 5
    assert "7 documents" in shown
    assert "Nothing was added" in shown
    vault.run(*command, "--yes")
    assert list(map(asked_for, endpoint.requests)) == [["books"]] * 7
    assert vault.query(["books=true"], schema="deal", confidenceMinimum="INFERRED").filtered_entities == 7
