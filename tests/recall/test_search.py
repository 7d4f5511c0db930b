"""Keyword, vector, hybrid and regex search, with the real model."""

import shutil
from threading import Event

import pytest

from index_store.disk.settings import DEFAULT_EMBEDDING_MODEL
from index_store.search.embedder import embed_chunks, load_embedder
from index_store.search.ledger import Model, open_ledger
from pipelines.runtime.runner import Runner
from pipelines.stages.run import Run
from pipelines.update import index_vault
from recall import BadUserInput
from tests.support.notes import matter, note
from tests.support.vaults import Vault

MODEL = Model(DEFAULT_EMBEDDING_MODEL)
MODES = ["keyword", "vector", "hybrid"]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("studio")).publish(
        {
            "glaze.md": note(
                "Above the heading.\n\n# Recipes\n\n## Blue\n\nA low-fire glaze for café cups.", aliases="[Cobalt]"
            ),
            "fire.md": "The fire was low. %% a hidden remark %% Firing resumed.",
            "窑.md": "今天修理窑炉温度计。東京タワーに行きました",
            "pets.md": "# Routine\n\nTaxes are due in April.\n\n# Animals\n\nThe puppy chewed my slippers again.",
            "deal.md": matter(2388, "The seller keeps the kilns.", escrow=12),
            "call.md": matter(2388, "We discussed the kilns and the lease."),
            "other.md": matter(2389, "No kilns here, only wheels.", escrow=5),
        }
    )
    vault.embed()
    return vault


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("low-fire", "glaze.md"),
        ('"fire was low"', "fire.md"),
        ("MAT-2389", "other.md"),
        ("窑炉", "窑.md"),
        ("タワー", "窑.md"),
        ("above", "glaze.md"),
        ("CAFE cup", "glaze.md"),
        ("resuming", "fire.md"),
        ("cobalt", "glaze.md"),
        ("pets", "pets.md"),
    ],
)
def test_keywords(studio, query, first):
    assert studio.ids(query=query, mode="keyword")[0] == first


@pytest.mark.parametrize(
    ("query", "match", "near_miss"),
    [
        ("दिल", "मेरा दिल", "मेरी दाल"),
        ("ΚΑΛΗΜΕΡΑ", "Καλημέρα σας", "Καληνύχτα"),
        ("σας", "ΣΑΣ", "σαν"),
        ("елка", "Ёлка", "белка"),
        ("мой", "Мой дом", "мои дома"),
        ("كتب", "كَتَبَ", "كاتب"),
        ("שלום", "שָׁלוֹם", "שלם"),
        ("1,500,000", "Paid $1,500,000.", "step 1"),
        ("c++", "Written in C++17.", "vitamin C"),
        ("C#", "Written in c#.", "vitamin C"),
        ("🚀", "Launched🚀", "Launched"),
        ("done", "✔️done", "✔️"),
        ("窑炉", "修理窑炉", "修理窑。炉灰"),
        ('"窑。炉"', "修理窑。炉灰", "修理窑炉"),
        ('"ข้าว"', "ฉันกินข้าวแล้ว", "ฉันขาว"),
    ],
)
def test_keywords_in_other_scripts_and_with_signs(vault, query, match, near_miss):
    vault.publish({"match.md": match, "miss.md": near_miss})
    assert vault.ids(query=query, mode="keyword") == ["match.md"]


def test_a_search_by_meaning_says_what_it_could_not_do(vault):
    vault.publish({"a.md": note("A bowl.", kind="stub"), "b.md": note(kind="stub")}).embed()
    [unranked] = vault.query(["kind=stub"], query="pottery").source_notes
    assert "1 that pass the filters have no vector" in unranked
    assert vault.ids(query='"no such phrase"') == []


@pytest.mark.parametrize("spelling", ["w{}", '"w{}"'])
def test_keywords_past_the_limit_are_not_dropped_in_silence(studio, spelling):
    def notes(count):
        return studio.query(query=" ".join(map(spelling.format, range(count))), mode="keyword").source_notes

    assert not notes(256)
    assert "left out 3" in notes(259)[0]


@pytest.mark.parametrize(
    "query", ['"unclosed', "a AND OR NOT", "NEAR(a b)", "*", "body: x", "-", "'; --", "\0", '""', "^{a}"]
)
def test_no_query_is_a_syntax_error(studio, query):
    assert studio.query(query=query).query_type == "semantic"


def test_vectors_find_meaning_and_show_the_passage(studio):
    result = studio.query(query="my dog destroys footwear", mode="vector")
    hit = result.hits[0]
    assert result.index_used == "vector"
    assert hit.path == "pets.md"
    assert hit.heading == "Animals"
    assert hit.line == 7
    assert hit.snippet == "The puppy chewed my slippers again."


@pytest.mark.parametrize("mode", [*MODES, "regex"])
def test_a_typed_search_gives_one_hit_per_entity_within_its_filters(studio, mode):
    result = studio.matters({"escrowPct": {"gte": 10}}, query="kilns", mode=mode)
    assert result.query_type == "schema_typed_semantic"
    assert [hit.entity_id for hit in result.hits] == ["MAT-2388"]
    ordered = studio.ids(schema="legal.Matter", query="kilns", mode=mode, orderBy=[{"field": "escrowPct"}])
    assert ordered == ["MAT-2389", "MAT-2388"]


@pytest.mark.parametrize("mode", [*MODES, "regex"])
def test_comments_stay_out_of_snippets(studio, mode):
    assert all("hidden" not in hit.snippet for hit in studio.query(query="hidden remark", mode=mode).hits)


def test_sources_choose_the_index(studio):
    used = [studio.query(query="cups", sources=sources).index_used for sources in (["vault"], ["vector"], ["onyx"])]
    assert used == ["vault", "vector", "hybrid"]


def test_regex_gives_the_line_and_has_bounds(studio, vault, monkeypatch):
    [hit] = studio.query(query=r"^The pup+y", mode="regex").hits
    assert hit.path == "pets.md"
    assert hit.line == 7
    monkeypatch.setattr("recall.search.regex.MAX_SECONDS", 0.2)
    vault.publish({"a.md": "a" * 5000 + "!"})
    for query, message in [("(", "not a usable"), ("(a{9999}){9999}", "repeats"), (r"(a|aa)+\1$", "timed out")]:
        with pytest.raises(BadUserInput, match=message):
            vault.query(query=query, mode="regex")


@pytest.mark.parametrize("narrow_notes", [0, 2000])
def test_a_narrow_filter_never_loses_its_matches(vault, monkeypatch, narrow_notes):
    monkeypatch.setattr("recall.search.vector._NARROW_NOTES", narrow_notes)
    vault.write({f"a/{number}.md": f"kiln kiln {number}" for number in range(300)})
    vault.publish({"b/1.md": "Tax returns, and one kiln.", "b/2.md": "A long walk past a kiln."}).embed()
    for mode in MODES:
        assert sorted(vault.ids(query="kiln", folder="b", mode=mode, limit=2)) == ["b/1.md", "b/2.md"]


def test_links_are_followed_within_the_filters_and_a_hub_cannot_flood(vault):
    vault.write({f"spoke{number}.md": "#keep [[hub]]" for number in range(40)})
    vault.publish(
        {
            "start.md": "#keep zebra [[hub]] [[untagged]]",
            "hub.md": "#keep",
            "untagged.md": "x",
            "back.md": "#keep [[start]]",
        }
    )
    hits = vault.query(query="zebra", mode="keyword", maxDepth=1, tags=["keep"]).hits
    assert {(hit.path, hit.via) for hit in hits} == {
        ("start.md", None),
        ("hub.md", "start.md"),
        ("back.md", "start.md"),
    }
    assert hits[0].score > hits[1].score
    assert len(vault.ids(query="zebra", mode="keyword", maxDepth=2, limit=50)) < 10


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
    import lancedb
    import numpy as np

    from index_store.search.vectors import VectorTable

    vectors = np.random.default_rng(1).normal(size=(2000, 16)).astype("float32")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    table = VectorTable(vault.locations, MODEL)
    table.add(list(range(2000)), vectors)
    table.tidy(ann_from_rows=1000)
    assert lancedb.connect(vault.locations.vectors).open_table(MODEL.table).list_indices()
    assert table.nearest(vectors[5:6], 3)[0][0] == 5
    assert {key for key, _ in table.nearest(vectors[5:6], 3, among=[8, 9])} == {8, 9}


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_a_quoted_phrase_is_required_in_every_mode(vault, mode):
    vault.publish(
        {"a.md": "We bake rye bread.", "b.md": "Bread of rye.", "c.md": "---\na: rye\nb: bread\n---\nBaking."}
    ).embed()
    result = vault.query(query='baking "rye bread"', mode=mode)
    assert [hit.path for hit in result.hits] == ["a.md"]
    assert result.filtered_entities == 1
    assert result.source_notes == []


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword", "regex"])
def test_templates_rank_last(vault, mode):
    forms = {f"Forms/Recipe {number}.md": "Recipe. Recipe." for number in range(4)}
    vault.write(
        {
            ".obsidian/templates.json": '{"folder": "Forms"}',
            "soup.md": "Leeks, boiled for long, as the old Recipe says.",
        }
    )
    vault.publish(forms).embed()
    hits = vault.query(query="Recipe", mode=mode).hits
    assert vault.ids(query="Recipe", mode=mode, limit=1) == [hits[0].path] == ["soup.md"]
    assert len(hits) == 5
    assert hits[0].score >= hits[1].score


@pytest.mark.parametrize("mode", ["vector", "hybrid"])
def test_a_search_by_meaning_calls_itself_a_ranking_and_keeps_to_operators(studio, mode):
    result = studio.query(query="young dog -glaze", mode=mode, sort="path", passages=5)
    assert result.is_ranking
    assert "covers only these hits" in " ".join(result.source_notes)
    hits = {hit.path: hit for hit in result.hits}
    assert "glaze.md" not in hits
    assert "puppy" in hits["pets.md"].passages[0].text
