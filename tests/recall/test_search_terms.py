"""Operators in a query, an order over all matches, and the keys that shape an answer."""

import random

import pytest

from recall import BadUserInput
from tests.support.made_files import lines, pdf
from tests.support.notes import matter, note
from tests.support.vaults import Vault


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    files = {
        "both.md": note("Cats and dogs.", due="2025-03-31"),
        "cats.md": note("Cats terminate the lease of the café.", due="2025-03-01"),
        "dogs.md": note("Dogs read the news in the long term.", due="1 February 2025"),
        "fish.md": note("Fish know Newton, after termination.", due="soon"),
        "linked.md": "We met [[People/Ada King|the countess]] at [the mill](https://example.org/wheel) today.",
        "styled.md": "An in\u00addemni\u00adfication is **un**believable, and <b>very</b> rare. Take width*height.",
        "long.md": "".join(f"# Part {n}\n\n{'The auditor came.' if n % 2 else 'Nobody came.'}\n\n" for n in range(6)),
        "scan.pdf": pdf(lines("An opening page."), lines("The auditor left.")),
        "m1.md": matter(1, "A harbour.", escrow="12%", closing="2025-01-05"),
        "m1 memo.md": matter(1, "A lighthouse."),
        "m2.md": matter(2, "A harbour.", escrow="5%"),
    }
    files |= {
        "touching.md": "See [[Oak]][[Elm]], [[pine]]wood, [[IP]]v4 and rows[2](x). Tagged #draft.",
        "scripts.md": "کتاب\u200cها. किताबें",
        "flags.md": "Use grep -v with [[touching]].",
        "cut.md": "# Walnut\n\n" + "Filler words. " * 40 + "A force\n\nmajeure clause.",
    }
    files |= {f"days/{day:02}.md": note("Kiln. " * day + "Rain. " * 9, day=day) for day in range(1, 31)}
    return Vault(tmp_path_factory.mktemp("diary")).publish(files)


def found(vault, query, **request):
    return " ".join(sorted(path.removesuffix(".md") for path in vault.ids(query=query, mode="keyword", **request)))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("cats dogs", "both cats dogs"),
        ("cats AND dogs", "both"),
        ("cats and dogs", "both cats dogs"),
        ("cats -dogs", "cats"),
        ("cats NOT dogs", "cats"),
        ("cats AND NOT dogs", "cats"),
        ('cats -"and dogs"', "cats"),
        ('"the lease" OR "the news"', "cats dogs"),
        ("fish OR cats AND dogs", "both fish"),
        ("(fish OR cats) AND dogs", "both"),
        ("cats OR fish dogs", "both cats fish"),
        ("cats dogs -(lease OR read)", "both"),
        ("terminat*", "cats fish"),
        ("news*", "dogs"),
        ("CAFE*", "cats"),
        ("cats -terminat*", "both"),
        ("zzz*", ""),
        ("*fish* (", "fish"),
        ("fish OR", "fish"),
        ("fish --cats", "both cats fish"),
        ('"met the countess at the mill today"', "linked"),
        ('"Ada King" AND wheel', "linked"),
        ('"indemnification is unbelievable and very rare"', "styled"),
        ("height", "styled"),
        ("oak AND elm AND pine AND wood AND pinewood AND v4 AND rows", "touching"),
        ("کتاب", "scripts"),
        ("किता*", "scripts"),
        ("grep -v", "flags"),
        ("grep(-use)", "flags"),
        ("oak grep -#draft", "flags"),
        ("oak grep -[[Elm|tree]]", "flags"),
        ("w* grep", "flags"),
    ],
)
def test_operators_and_phrases(diary, query, expected):
    assert found(diary, query) == expected


def test_an_exclusion_is_named_and_may_stand_alone(diary):
    assert found(diary, "-cats", paths=["both.md", "dogs.md"]) == "dogs"
    assert "-cats leaves out" in diary.query(query="dogs -cats", mode="keyword").source_notes[0]


@pytest.mark.parametrize(
    ("query", "remark"),
    [
        ("cats -2025", "leaves nothing out"),
        ("*ation", "wildcard only"),
        ('"cats termin*"', "wildcard only"),
        ("CATS AND DOGS TODAY", "holds (CATS AND DOGS)"),
    ],
)
def test_a_query_that_may_be_misread_gets_a_remark(diary, query, remark):
    assert remark in diary.query(query=query, mode="keyword").source_notes[0]


def test_no_link_brings_back_what_was_excluded(diary):
    assert found(diary, "grep", maxDepth=1) == "flags touching"
    assert found(diary, "grep -oak", maxDepth=1) == "flags"


def test_passages_find_a_heading_and_a_phrase_across_a_cut(diary):
    for query, expected in (("walnut", [1]), ('"force majeure"', [3, 5]), ('"majeure clause"', [5])):
        [hit] = diary.query(query=query, mode="keyword", passages=9).hits
        assert [passage.line for passage in hit.passages] == expected
    assert "no passage to show" in diary.query(query="soon", mode="keyword", passages=9).source_notes[0]


def test_totals_count_inferred_values_by_period_and_through_a_reference(vault):
    rules = {"regexRules": [{"name": "lit", "regex": r"lit on (?P<value>[\d-]+\d)"}]}
    kiln = {"members": [{"folder": "Kilns"}], "fields": {"lit": {"type": "datetime", "prose": rules}}}
    pot = {"members": [{"folder": "Pots"}], "fields": {"kiln": {"type": "reference", "to": "kiln"}}}
    notes = {"Kilns/k.md": "It was lit on 2025-03-04.", "Pots/p.md": note(kiln='"[[k]]"')}
    vault.publish(notes, packs=[vault.pack({"objectTypes": {"kiln": kiln, "pot": pot}})])
    for schema, name in (("kiln", "lit"), ("pot", "kiln.lit")):
        result = vault.query(schema=schema, confidenceMinimum="INFERRED", aggregate={"groupBy": f"{name}:month"})
        assert list(result.groups[0].key.values()) == ["2025-03"]
        assert result.accuracy.unmeasured == [name]


def test_an_entity_holds_the_words_of_all_its_notes(diary):
    assert found(diary, "harbour AND lighthouse", schema="legal.Matter") == "MAT-0001"
    assert found(diary, "harbour -lighthouse", schema="legal.Matter") == "MAT-0002"


def test_any_string_of_operators_is_answered(diary):
    pieces = ["cats", "AND", "OR", "NOT", "(", ")", "-", "*", '"', " ", " ", " ", "窑", "é", "^", "NEAR", ":"]
    chance = random.Random(1)
    with diary.open() as memory:
        for _ in range(300):
            query = "fish " + "".join(chance.choices(pieces, k=chance.randint(1, 10)))
            assert memory.query({"query": query, "mode": "keyword"}).filtered_entities <= 45, query


@pytest.mark.parametrize("asked", [{"mode": "keyword"}, {"mode": "regex"}, {"query": '"Kiln"'}])
def test_an_order_covers_all_matches(diary, asked):
    result = diary.query(**{"query": "Kiln", "limit": 2, "orderBy": [{"field": "day"}]} | asked)
    assert [hit.path for hit in result.hits] == ["days/01.md", "days/02.md"]
    assert result.filtered_entities == 30
    assert result.truncated is True
    assert result.is_ranking is None


def test_the_passages_of_one_file(diary):
    [hit] = diary.query(paths=["LONG"], passages=100).hits
    assert [passage.line for passage in hit.passages] == [3, 7, 11, 15, 19, 23]
    for mode in ("keyword", "regex"):
        [hit] = diary.query(query="auditor", mode=mode, paths=["long.md"], passages=2).hits
        assert [passage.line for passage in hit.passages] == [7, 15]
        assert hit.passages_total == 3
    [hit] = diary.query(paths=["scan.pdf"], passages=9).hits
    assert [(passage.page, passage.text) for passage in hit.passages][-1] == (2, "The auditor left.")


def test_paths_keep_an_entity_to_those_files_and_name_the_unknown(diary):
    assert found(diary, "harbour", schema="legal.Matter", paths=["m1 memo.md", "m2.md"]) == "MAT-0002"
    assert diary.ids(schema="legal.Matter", paths="m1 memo.md") == ["MAT-0001"]
    result = diary.query(paths=["lnog.md"])
    assert result.hits == []
    assert "long.md" in result.source_notes[0]


def test_fields_choose_what_a_hit_shows(diary):
    [hit] = diary.query(schema="legal.Matter", filters={"escrowPct": {"gt": 10}}, fields=["escrow"]).hits
    assert hit.fields == {"escrowPct": 12}
    assert list(hit.evidence) == ["escrowPct"]
    assert hit.snippet == ""
    assert diary.query(paths=["both.md"], fields=["due"]).hits[0].properties == {"due": "2025-03-31"}
    with pytest.raises(BadUserInput, match="escrowPct"):
        diary.query(schema="legal.Matter", fields=["escrowPtc"])


def test_totals_alone_by_month(diary):
    result = diary.query(["due is not null"], limit=0, aggregate={"groupBy": "due:month"})
    assert result.hits == []
    assert result.filtered_entities == 4
    assert result.next_cursor is None
    assert [(group.key["due:month"], group.count) for group in result.groups] == [
        ("2025-02", 1),
        ("2025-03", 2),
        (None, 1),
    ]
    assert diary.query(query="kiln", limit=0).filtered_entities == 30
    with pytest.raises(BadUserInput, match="only a date"):
        diary.query(schema="legal.Matter", aggregate={"groupBy": "escrowPct:month"})


def test_the_command_shows_passages(diary):
    shown = diary.run("recall", "auditor", "--path", "long.md", "--path", "scan.pdf", "--passages", "1").stdout
    assert "[p. 2] The auditor left." in shown
    assert "2 more passages" in shown


def test_the_command_chooses_fields(diary):
    hits = diary.json("recall", "--schema", "legal.Matter", "--fields", "escrow")["hits"]
    assert hits[1]["fields"] == {"escrowPct": 5}


def test_a_list_keeps_a_known_value_whole_and_a_near_miss_gets_a_suggestion(vault):
    files = {"a.md": note(maker='"Acme, Inc."', city="New York"), "m.md": matter(1, counterparty='"Bolt, Ltd"')}
    assert vault.publish(files).ids(["maker in Acme, Inc., Zed"]) == ["a.md"]
    assert vault.ids(["counterparty in Zed,Bolt, Ltd"], schema="legal.Matter") == ["MAT-0001"]
    assert "Did you mean 'New York'?" in vault.query(["city=new york"]).source_notes[0]
