"""Embedding a vault's text, with the real model and with an endpoint."""

import shutil
from threading import Event

import lancedb
import numpy as np

from index_store.disk.settings import DEFAULT_EMBEDDING_MODEL
from index_store.search.embedder import embed_chunks, load_embedder
from index_store.search.ledger import Model, open_ledger
from index_store.search.vectors import VectorTable
from pipelines.runtime.runner import Runner
from pipelines.stages.run import Run
from pipelines.update import index_vault
from tests.support.notes import note

MODEL = Model(DEFAULT_EMBEDDING_MODEL)


def test_only_changed_text_is_embedded_and_old_vectors_are_never_served(vault):
    text = "# One\n\nThe puppy barked.\n\n# Two\n\nInterest rates rose."
    assert vault.publish({"a.md": note(text, n=1), "z.md": "Snow."}).embed() == 3
    (vault.root / "a.md").unlink()
    assert vault.publish({"b.md": note(text, n=2)}).embed() == 0
    with vault.open() as memory:
        assert "puppy" in memory.query({"query": "dog", "mode": "vector"}).hits[0].snippet
        vault.publish({"b.md": text.replace("The puppy barked", "The kitten purred")})
        result = memory.query({"query": "dog", "mode": "vector"})
        assert "puppy" not in result.model_dump_json()
        assert result.freshness.pending_chunks == 1
        assert "no vector yet" in result.source_notes[0]
        assert vault.embed() == 1
        assert "kitten" in memory.query({"query": "cat", "mode": "vector"}).hits[0].snippet
    with open_ledger(vault.locations) as ledger:
        assert ledger.summary()[0] == 3


def test_without_a_model_facts_and_keywords_work_and_say_what_is_missing(vault):
    vault.write({"a.md": "kiln"})
    assert "could not be loaded" in vault.run("index", "--embedding-model", "no/such-model").stderr
    result = vault.query(query="kiln")
    assert result.index_used == "vault"
    assert len(result.hits) == 1
    assert result.freshness.pending_chunks == 1
    assert "fell back" in result.source_notes[0]
    assert "no/such-model" in vault.findings("missing_vectors")[0].message


def test_a_chunk_past_the_token_limit_loses_no_text():
    text = "§¶" * 490 + " puppy"
    assert "".join(load_embedder(MODEL).windows(text)) == text
    assert embed_chunks(MODEL, [(7, text)])[0].count(7) > 1


def test_a_local_folder_is_another_model_and_vectors_never_mix(vault):
    vault.publish({"a.md": "The puppy barked.", "b.md": "Rates rose."}).embed()
    folder = shutil.copytree(load_embedder(MODEL).model.model._model_dir, vault.folder / "model")
    assert vault.publish(embedding_model=str(folder)).embed() == 2
    assert len(list(vault.locations.vectors.glob("*.lance"))) == 1
    assert vault.ids(query="dog", mode="vector")[0] == "a.md"


def letters(request, alphabet="ab"):
    """An endpoint's reply, whose vectors count letters."""
    vectors = [[text.count(letter) for letter in alphabet] for text in request["input"]]
    return 200, {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]}


def embedded_by(endpoint, vault, notes):
    return vault.publish(notes, embedding_model="letters", embedding_url=endpoint.url).embed()


def test_an_endpoint_can_embed(vault, endpoint):
    endpoint.reply = letters
    embedded_by(endpoint, vault, {"a.md": "aaa", "b.md": "bbb"})
    assert vault.ids(query="bb", mode="vector") == ["b.md", "a.md"]


def test_an_endpoint_may_leave_out_the_index_0(vault, endpoint):
    def like_gemini(request):
        first, *rest = letters(request)[1]["data"]
        return 200, {"data": [*rest, {"embedding": first["embedding"]}]}

    endpoint.reply = like_gemini
    assert embedded_by(endpoint, vault, {"a.md": "aaa", "b.md": "bbb"}) == 2
    assert vault.ids(query="bb", mode="vector") == ["b.md", "a.md"]


def test_a_refused_chunk_blocks_no_other_and_is_reported(vault, endpoint):
    refusal = 400, {"error": {"message": "Input was flagged."}}
    endpoint.reply = lambda request: refusal if "arsenic" in str(request["input"]) else letters(request)
    notes = {f"{number}.md": f"a longer note, number {number}" for number in range(40)}
    assert embedded_by(endpoint, vault, notes | {"glaze.md": "arsenic"}) == 40
    assert "was flagged" in vault.report["warnings"][0]
    [finding] = vault.findings("missing_vectors")
    assert finding.path == "glaze.md"
    assert "was flagged" in finding.message
    assert vault.write({"new.md": "a later and longer note"}).embed() == 1
    endpoint.reply = letters
    assert vault.embed() == 1
    assert vault.report["warnings"] == []
    assert vault.findings("missing_vectors") == []


def test_an_endpoint_that_refuses_everything_is_not_asked_chunk_by_chunk(vault, endpoint):
    endpoint.reply = letters
    embedded_by(endpoint, vault, {"a.md": "aaa"})
    endpoint.requests.clear()
    endpoint.reply = lambda request: (400, {"error": {"message": "No such model."}})
    assert vault.write({f"{number}.md": f"note {number}" for number in range(40)}).embed() == 0
    assert len(endpoint.requests) == 2
    assert "No such model" in vault.report["warnings"][0]


def test_a_chunk_that_is_too_long_for_an_endpoint_is_embedded_in_parts(vault, endpoint):
    refusal = 400, {"error": {"message": "the input length exceeds the context length"}}
    endpoint.reply = lambda request: refusal if max(map(len, request["input"])) > 200 else letters(request)
    assert embedded_by(endpoint, vault, {"long.md": "aaa " * 100 + "bbb " * 60, "mixed.md": "abb"}) == 2
    assert vault.ids(query="b", mode="vector") == ["long.md", "mixed.md"]


def test_a_new_dimension_under_an_old_name_is_named_and_mended_by_a_rebuild(vault, endpoint):
    def rebuild():
        return index_vault(Run(vault.locations, direct=True, rebuild=True))["chunksEmbedded"]

    endpoint.reply = letters
    embedded_by(endpoint, vault, {"a.md": "aaa", "b.md": "bbb"})
    assert rebuild() == 0
    endpoint.reply = lambda request: (401, {})
    assert rebuild() == 0
    assert vault.query().freshness.pending_chunks == 0
    endpoint.reply = lambda request: letters(request, "abc")
    result = vault.query(query="bbb", mode="vector")
    assert result.index_used == "vault"
    assert "3 dimensions, and those stored have 2" in result.source_notes[0]
    assert vault.write({"c.md": "ccc"}).embed() == 0
    assert "3 dimensions" in vault.report["warnings"][0]
    assert "--rebuild" in vault.report["warnings"][0]
    assert rebuild() == 3
    assert vault.ids(query="cc", mode="vector")[0] == "c.md"


def test_embedding_resumes_where_it_stopped(vault):
    class AfterOneBatch(Event):
        asked = 0

        def is_set(self):
            self.asked += 1
            return self.asked > 1

    vault.publish({f"{number}.md": f"note {number}" for number in range(50)})
    first = index_vault(Run(vault.locations, Runner(stop=AfterOneBatch()), direct=True), embed=True)["chunksEmbedded"]
    assert 0 < first < 50
    assert vault.query().freshness.pending_chunks == 50 - first
    assert vault.embed() == 50 - first


def test_a_large_table_gets_an_index_and_still_finds_the_nearest(vault):
    vectors = np.random.default_rng(1).normal(size=(2000, 16)).astype("float32")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    table = VectorTable(vault.locations, MODEL)
    table.add(list(range(2000)), vectors)
    table.tidy(ann_from_rows=1000)
    assert lancedb.connect(vault.locations.vectors).open_table(MODEL.table).list_indices()
    assert table.nearest(vectors[5:6], 3)[0][0] == 5
    assert {key for key, _ in table.nearest(vectors[5:6], 3, among=[8, 9])} == {8, 9}
