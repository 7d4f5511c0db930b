"""Keyword, vector, hybrid and regex search, with the real model."""

import pytest

from recall import BadUserInput
from tests.support.notes import matter, note
from tests.support.vaults import Vault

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


def test_regex_gives_the_line(studio):
    [hit] = studio.query(query=r"^The pup+y", mode="regex").hits
    assert hit.path == "pets.md"
    assert hit.line == 7


def test_regex_has_bounds(vault, monkeypatch):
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
    assert hits[0].path == "soup.md"
    assert vault.ids(query="Recipe", mode=mode, limit=1) == ["soup.md"]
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
