"""Documents that amend or end others."""

import random
import shutil
from urllib.request import urlopen

import pytest

from ontology_packs.errors import BadUserInput
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from tests.support.notes import note
from tests.support.servers import started
from tests.support.vaults import Vault, undecided

SUPPLY = "Contracts/Supply.md"
FIRST = "Contracts/First.md"
SECOND = "Contracts/Second.md"
NOTICE = "renewalNoticeDays"
PARTIES = 'between Alder Foods, Inc. ("Buyer") and {} ("Seller")'
SWAP = "Section 2 of the Agreement is amended by replacing sixty (60) days with one hundred twenty (120) days."


def contract(date="March 1, 2020", seller="Birch Mills LLC", title="Supply Agreement", more=""):
    return (
        f"This {title} is made as of {date} {PARTIES.format(seller)}.\n\n"
        "2. Term. This Agreement shall automatically renew for successive one-year terms unless either party gives "
        f"sixty (60) days prior written notice.\n\n{more}"
    )


def amendment(change=SWAP, made="June 1, 2022", dated=" dated March 1, 2020", seller="Birch Mills LLC"):
    return (
        f"# Amendment No. 1\n\nThis Amendment is made{f' as of {made}' if made else ''} {PARTIES.format(seller)}.\n\n"
        f"It amends that certain Supply Agreement{dated} between the parties.\n\n{change}\n"
    )


def notice_of(number):
    return f"The notice period for non-renewal is changed to {number} days."


def declared(notice, day="2022-06-01", of="Supply"):
    return note(amends=f'"[[{of}]]"', effectiveDate=day, renewalNoticeDays=notice)


def published(tmp_path, notes):
    return Vault(tmp_path).publish(notes, packs=["contracts"])


def served(vault, entity=SUPPLY, field=NOTICE):
    found = vault.explain(entity, field)
    return found.value, found.confidence


def chain(vault, entity=SUPPLY):
    return [(s.amendment_id, s.before, s.after, s.standing) for s in vault.explain(entity, NOTICE).amendments or ()]


def test_an_amendment_finds_its_original_by_its_words(tmp_path):
    other = "Contracts/Other.md"
    vault = published(tmp_path, {SUPPLY: contract(), other: contract(seller="Cedar Ltd"), FIRST: amendment()})
    assert served(vault, FIRST, "amends") == (SUPPLY, "INFERRED")
    assert served(vault) == (120, "INFERRED")
    assert served(vault, other) == (60, "INFERRED")
    assert served(vault, field="agreementDate")[0] == "2020-03-01"
    assert served(vault, field="effectiveDate")[0] == "2020-03-01"
    assert chain(vault) == [(FIRST, 60, 120, "in force")]
    [hit] = vault.query([f"{NOTICE}=120"], schema="Contract", confidenceMinimum="INFERRED").hits
    assert hit.entity_id == SUPPLY
    assert hit.evidence[NOTICE].path == FIRST
    assert f"by {FIRST}: 60 → 120" in vault.run("explain", SUPPLY, NOTICE).stdout
    (vault.root / FIRST).unlink()
    assert served(vault.publish()) == (60, "INFERRED")


def test_where_several_originals_fit_each_is_undecided_until_one_is_chosen(tmp_path):
    later = "Contracts/Later.md"
    vault = published(tmp_path, {SUPPLY: contract(), later: contract("May 5, 2021"), FIRST: amendment(dated="")})
    answer = vault.query([f"{NOTICE}=60"], schema="Contract", confidenceMinimum="INFERRED")
    assert not answer.hits
    assert {(SUPPLY, NOTICE, "conflict"), (later, NOTICE, "conflict")} <= set(undecided(answer))
    with vault.open() as memory:
        [item] = memory.review(field="amends").items
    assert {candidate.value for candidate in item.candidates} == {SUPPLY, later}
    vault.decide(FIRST, "amends", later)
    assert served(vault) == (60, "INFERRED")
    assert served(vault, later) == (120, "INFERRED")


def test_an_original_that_is_only_possible_or_absent_goes_to_the_queue(tmp_path):
    vault = published(tmp_path, {FIRST: amendment()})
    assert (FIRST, "amends", "unresolved") in vault.review()
    vault.publish({SUPPLY: contract("March 2, 2020")})
    assert served(vault, FIRST, "amends") == (SUPPLY, "AMBIGUOUS")
    assert served(vault)[1] == "AMBIGUOUS"
    vault.decide(FIRST, "amends", none=True)
    assert served(vault) == (60, "INFERRED")


def test_chains_hold_in_the_order_of_their_days(tmp_path, set_day):
    notes = {SUPPLY: contract(), FIRST: declared(120), SECOND: declared(90, "2023-01-01", of="First")}
    set_day("2022-12-31")
    vault = published(tmp_path, notes)
    assert served(vault) == (120, "EXTRACTED")
    assert chain(vault)[1] == (SECOND, 120, 90, "pending")
    set_day("2023-01-01")
    assert served(vault.publish()) == (90, "EXTRACTED")
    assert chain(vault) == [(FIRST, 60, 120, "replaced"), (SECOND, 120, 90, "in force")]


@pytest.mark.parametrize("day", ["2022-06-01", "", "soon"])
def test_an_amendment_of_the_same_or_no_day_neither_wins_nor_loses(tmp_path, day):
    vault = published(tmp_path, {SUPPLY: contract(), FIRST: declared(120), SECOND: declared(90, day)})
    assert served(vault)[1] == "AMBIGUOUS"
    assert (SUPPLY, NOTICE, "conflict") in vault.review()
    vault.decide(SECOND, "effectiveDate", "2021-01-01")
    assert served(vault) == (120, "EXTRACTED")


def test_a_circle_is_reported(tmp_path):
    vault = published(tmp_path, {FIRST: declared(120, of="Second"), SECOND: declared(90, of="First")})
    assert [finding.entity_id for finding in vault.findings("amendment_circle")] == [FIRST, SECOND]
    assert served(vault, FIRST)[1] == "AMBIGUOUS"


def test_a_contradicted_value_returns_to_the_queue_and_a_decision_in_sight_holds(tmp_path):
    vault = published(tmp_path, {SUPPLY: note(contract(), renewalNoticeDays=60), FIRST: amendment()})
    assert served(vault) == (120, "INFERRED")
    assert (SUPPLY, NOTICE, "contradiction") in vault.review()
    vault.decide(SUPPLY, NOTICE, 120)
    assert served(vault) == (120, "EXTRACTED")
    assert not [entry for entry in vault.review() if entry[:2] == (SUPPLY, NOTICE)]
    vault.publish({SECOND: amendment(notice_of(60), made="May 1, 2023")})  # a value that the steward had seen
    assert served(vault) == (60, "INFERRED")
    assert (SUPPLY, NOTICE, "lapsed") in vault.review()
    vault.decide(SUPPLY, NOTICE, 120)
    assert served(vault) == (120, "EXTRACTED")
    assert [step[3] for step in chain(vault)] == ["confirmed", "overruled"]


@pytest.mark.parametrize(
    ("change", "more", "expected"),
    [
        (SWAP.replace("sixty (60)", "thirty (30)"), "", (60, "INFERRED")),
        ('In Section 2, the words "sixty (60) days" are replaced by "ninety (90) days".', "", (90, "INFERRED")),
        (SWAP, "5. Buyer shall pay within sixty (60) days.", (120, "AMBIGUOUS")),
        ("WHEREAS the Agreement renews unless a party gives thirty (30) days prior notice.", "", (60, "INFERRED")),
        (
            'The words "renews unless a party gives sixty (60) days prior notice" are deleted and replaced with the '
            'following:\n\n"This Agreement renews unless a party gives ninety (90) days prior notice."',
            "",
            (90, "INFERRED"),
        ),
    ],
)
def test_only_what_an_amendment_changes_is_passed_on(tmp_path, change, more, expected):
    law = "This Amendment shall be governed by the laws of the State of Ohio."
    vault = published(tmp_path, {SUPPLY: contract(more=more), FIRST: amendment(f"{change}\n\n{law}")})
    assert served(vault) == expected
    assert served(vault, field="governingLaw") == (None, None)


def test_a_change_that_gives_no_value_leaves_the_field_undecided(tmp_path):
    original = contract(more="This Agreement expires on March 1, 2023.")
    vault = published(
        tmp_path, {SUPPLY: original, FIRST: amendment("The Term is extended for an additional two years.")}
    )
    assert served(vault, field="expirationDate") == ("2023-03-01", "AMBIGUOUS")
    assert served(vault, field="renewalTermMonths") == (12, "INFERRED")


def test_a_termination_ends_the_deadlines_and_both_pages_show_it(tmp_path):
    letter = "May 4, 2023\n\nWe hereby terminate the Supply Agreement dated March 1, 2020, effective June 30, 2023."
    vault = published(tmp_path, {SUPPLY: contract(more="This Agreement expires on March 1, 2021."), FIRST: letter})
    assert served(vault, field="terminatedOn") == ("2023-06-30", "INFERRED")
    assert served(vault, field="noticeDeadline") == (None, "INFERRED")
    with started(vault, "open", "--no-browser") as address:
        for entity in (SUPPLY, FIRST):
            page = urlopen(f"{address}/entity?id={entity}").read().decode()
            card = page.partition('id="amendments"')[2].partition("</section>")[0]
            assert "not stated →" in card
            assert "from 2023-05-04" in card


EXPIRES = "The initial term of this Agreement is three (3) years. This Agreement expires on March 1, 2023."


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ("The notice period for non-renewal is changed to ninety (90) business days.", NOTICE),
        ("A party that wants no further year must tell the other 120 days ahead.", NOTICE),
        ("Each renewal will last eighteen months.", "renewalTermMonths"),
        ("The Agreement now runs to the end of the 2024 harvest.", "expirationDate"),
        ("The Initial Term is changed from three (3) years to five (5) years.", "expirationDate"),
        ("We hereby terminate Schedule 3 of the Agreement, effective July 1, 2022.", "terminatedOn"),
        ("The current term shall end on the 31st of next March.", "expirationDate"),
        ("The Agreement will no longer renew by itself.", "autoRenews"),
        ("Section 21 is deleted. Clause 3.2 is deleted.", None),
        ("The Initial Term is changed to three (3) years.", None),
        ("Invoices are due 45 days after notice. The notice period for breach is changed to 10 days.", None),
        ("WHEREAS the Agreement requires notice 60 days before a renewal.", None),
    ],
)
def test_a_change_that_is_not_understood_leaves_the_deadline_undecided(tmp_path, set_day, change, field):
    set_day("2023-12-01")
    vault = published(tmp_path, {SUPPLY: contract(more=EXPIRES), FIRST: amendment(change)})
    answer = vault.query(["noticeDeadline=2024-01-01"], schema="Contract", confidenceMinimum="INFERRED")
    if field is None:
        assert [hit.entity_id for hit in answer.hits] == [SUPPLY]
        return
    assert not answer.hits
    [cause] = [entity.cause for entity in answer.undecided.entities if entity.entity_id == SUPPLY]
    assert field in cause
    vault.decide(FIRST, "termMonths" if "Initial" in change else field, none=True)
    assert served(vault, field="noticeDeadline") == ("2024-01-01", "INFERRED")


def test_an_unread_change_to_a_section_leaves_what_stands_in_it_undecided(tmp_path):
    original = contract(more="3. This Agreement expires on March 1, 2023.")
    vault = published(tmp_path, {SUPPLY: original, FIRST: amendment("Clause 2.1 is struck out.")})
    assert served(vault)[1] == "AMBIGUOUS"
    assert served(vault, field="autoRenews")[1] == "AMBIGUOUS"
    assert served(vault, field="expirationDate") == ("2023-03-01", "INFERRED")
    vault.decide(FIRST, NOTICE, none=True)
    assert served(vault) == (60, "INFERRED")


def test_a_decided_deadline_lapses_when_an_amendment_changes_its_input(tmp_path, set_day):
    set_day("2022-10-01")
    vault = published(tmp_path, {SUPPLY: contract(more=EXPIRES)})
    vault.decide(SUPPLY, "noticeDeadline", "2022-12-30")
    vault.publish({FIRST: declared(120)})
    assert served(vault, field="noticeDeadline") == (None, None)
    assert (SUPPLY, "noticeDeadline", "lapsed") in vault.review()
    vault.decide(SUPPLY, "noticeDeadline", undo=True)
    assert served(vault, field="noticeDeadline") == ("2022-11-01", "INFERRED")
    vault.decide(SUPPLY, "noticeDeadline", "2022-10-31")
    assert served(vault, field="noticeDeadline") == ("2022-10-31", "EXTRACTED")


def test_to_terminate_an_amendment_does_not_end_the_contract(tmp_path, set_day):
    set_day("2022-12-01")
    ending = note(amends='"[[First]]"', effectiveDate="2022-09-01", terminatedOn="2022-10-01")
    vault = published(tmp_path, {SUPPLY: contract(more=EXPIRES), FIRST: declared(120), SECOND: ending})
    assert served(vault, field="terminatedOn")[1] == "AMBIGUOUS"
    assert served(vault)[1] == "AMBIGUOUS"
    vault.decide(SUPPLY, "terminatedOn", none=True)
    vault.decide(SUPPLY, NOTICE, 60)
    assert served(vault, field="noticeDeadline") == ("2022-12-31", "INFERRED")


def test_a_deadline_after_a_pending_amendment_is_undecided(tmp_path, set_day):
    set_day("2022-10-01")
    vault = published(tmp_path, {SUPPLY: contract(more=EXPIRES), FIRST: declared(120, "2022-10-15")})
    answer = vault.query(["noticeDeadline<2022-12-01"], schema="Contract", confidenceMinimum="INFERRED")
    assert [entity.cause for entity in answer.undecided.entities] == [
        f"an amendment changes its input {NOTICE} on 2022-10-15"
    ]
    set_day("2022-10-15")
    assert served(vault.publish(), field="noticeDeadline") == ("2022-11-01", "INFERRED")
    vault.publish({FIRST: declared(120, "2023-02-01")})
    assert served(vault, field="noticeDeadline") == ("2022-12-31", "INFERRED")


def test_an_amendment_without_its_original_shows_in_an_answer_about_deadlines(tmp_path):
    deed = amendment().replace("Amendment No. 1", "Deed of Variation").replace("This Amendment", "This Deed")
    vault = published(tmp_path, {FIRST: deed, SECOND: declared(120, of="Suply")})
    answer = vault.query(["noticeDeadline>2020-01-01"], schema="Contract", confidenceMinimum="INFERRED")
    causes = [entity.cause.partition(",")[0] for entity in answer.undecided.entities]
    assert causes == ["its input amends names no single Contract in the vault"] * 2


def test_months_in_place_of_as_many_days_are_a_change(tmp_path, set_day):
    set_day("2023-01-01")
    original = note(contract(), expirationDate="2023-05-31", renewalNoticeDays=90)
    vault = published(tmp_path, {SUPPLY: original, FIRST: declared("3 months")})
    assert served(vault, field="noticeDeadline")[0] == "2023-02-28"


def test_a_pack_is_told_what_is_wrong_with_its_amendments(vault):
    fields = {"revises": {"type": "text"}, "day": {"type": "date"}}
    spec = {"fields": fields, "amendments": {"of": "revises", "from": "day", "own": ["dya"]}}
    with pytest.raises(BadUserInput, match=r"(?s)amendments.of: 'revises' must be.*unknown field 'dya'"):
        load_catalog((read_pack(vault.pack({"objectTypes": {"Order": spec}})),))


def test_an_original_is_found_where_a_pack_has_dropped_the_title(vault):
    without = {"extends": "contracts", "objectTypes": {"Contract": {"fields": {"title": None}}}}
    vault.publish({SUPPLY: contract(), FIRST: amendment()}, packs=[vault.pack(without)])
    assert served(vault) == (120, "INFERRED")


def random_note(chance, names):
    seller = chance.choice(["Birch Mills LLC", "Birch Mills LLC", "Cedar Ltd"])
    date = chance.choice(["March 1, 2020", "May 5, 2021"])
    number = chance.choice([60, 90, 120])
    made = chance.choice(["June 1, 2022", "May 1, 2023", ""])
    return chance.choice(
        [
            contract(date, seller),
            note(contract(date, seller), renewalNoticeDays=number),
            amendment(chance.choice([SWAP, notice_of(number)]), made, chance.choice([f" dated {date}", ""]), seller),
            declared(number, chance.choice(["2022-06-01", "2023-05-01", ""]), chance.choice(names)),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_an_update_equals_a_rebuild(tmp_path, set_day, seed):
    chance = random.Random(seed)
    names = list("ABCDEFG")
    set_day("2023-01-01")
    vault = published(tmp_path, {f"Contracts/{name}.md": random_note(chance, names) for name in names[:6]})
    for step in range(12):
        present = sorted(file.relative_to(vault.root).as_posix() for file in vault.root.glob("Contracts/*"))
        path = chance.choice(present)
        other = f"Contracts/{chance.choice(names)}.md"
        action = chance.choice(["write", "write", "rename", "delete", "link", "decide", "day"])
        if action == "rename":
            (vault.root / path).replace(vault.root / other)
        elif action == "delete" and len(present) > 3:
            (vault.root / path).unlink()
        elif action == "link":
            vault.decide(path, "amends", chance.choice(present))
        elif action == "decide":
            vault.decide(path, NOTICE, chance.choice([60, 90, 120]))
        elif action == "day":
            day = chance.choice(["2022-01-01", "2023-01-01", "2024-01-01"])
            set_day(day)
        else:
            vault.write({other: random_note(chance, names)})
        vault.publish()
        if step % 3 == 2:
            rebuilt = Vault(tmp_path / "rebuilt", vault.root).publish(packs=["contracts"])
            assert vault.content() == rebuilt.content(), (step, action)
            shutil.rmtree(rebuilt.folder)
