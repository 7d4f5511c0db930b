"""The end of a contract's term, and the last day for notice."""

from datetime import date, timedelta

from icalendar import Calendar

from tests.support.notes import note
from vault_views.other_days import values_on


def contract(**changes):
    usual = {"expirationDate": "2029-08-31", "autoRenews": "true", "renewalTermMonths": 6, "renewalNoticeDays": 30}
    return note(**{key: value for key, value in (usual | changes).items() if value is not None})


UNDECIDED = "undecided"
CONTRACTS = {
    "renews": (contract(), "2030-02-28", "2030-08-01"),
    "last-day": (contract(renewalNoticeDays=18), "2030-02-28", "2030-02-10"),
    "long-notice": (contract(renewalTermMonths=1, renewalNoticeDays=90), "2030-02-28", "2030-03-02"),
    "first-term": (contract(expirationDate="2031-01-31", renewalTermMonths=None), "2031-01-31", "2031-01-01"),
    "from-term": (contract(expirationDate=None, effectiveDate="2029-06-30", termMonths=12), "2030-06-30", "2030-05-31"),
    "set-by-hand": (contract(currentTermEnd="2030-02-15"), "2030-02-15", "2030-07-16"),
    "months": (contract(expirationDate="2030-05-31", renewalNoticeDays="3 months"), "2030-05-31", "2030-02-28"),
    "weeks": (contract(expirationDate="2030-05-31", renewalNoticeDays="8 weeks"), "2030-05-31", "2030-04-05"),
    "term-in-days": (contract(expirationDate="2029-12-31", renewalTermMonths="60 days"), "2030-03-01", "2030-03-31"),
    "ends": (contract(autoRenews="false", renewalNoticeDays=None), "2029-08-31", None),
    "terminated": (note(terminatedOn="2030-05-01"), "2030-05-01", None),
    "amendment": (note(amends='"[[ends]]"', effectiveDate="2029-01-01"), None, None),
    "silent": (contract(autoRenews=None), UNDECIDED, UNDECIDED),
    "no-notice": (contract(renewalNoticeDays=None), "2030-02-28", UNDECIDED),
}


def test_the_deadlines_of_contracts(vault, set_day):
    set_day("2030-02-10")
    vault.publish({f"Contracts/{name}.md": text for name, (text, *_) in CONTRACTS.items()}, packs=["contracts"])
    found = {
        hit.title: (hit.fields.get("currentTermEnd", UNDECIDED), hit.fields.get("noticeDeadline", UNDECIDED))
        for hit in vault.query(schema="contracts.Contract").hits
    }
    assert found == {name: tuple(dates) for name, (_, *dates) in CONTRACTS.items()}
    assert vault.review("contracts.Contract", conditions=["noticeDeadline>2030-01-01"]) == [
        ("Contracts/no-notice.md", "renewalNoticeDays", "missing"),
        ("Contracts/silent.md", "autoRenews", "missing"),
    ]


def test_a_notice_in_months_is_counted_on_the_calendar(vault, set_day):
    def deadline():
        return vault.explain("Contracts/a.md", "noticeDeadline").value

    set_day("2030-01-30")
    clause = "This Agreement renews unless a party gives three (3) months' notice."
    text = contract(expirationDate="2030-04-30", renewalTermMonths=3, renewalNoticeDays=None) + clause
    vault.publish({"Contracts/a.md": text}, packs=["contracts"])
    assert vault.ids(["renewalNoticeDays=90"], schema="Contract", confidenceMinimum="INFERRED") == ["Contracts/a.md"]
    assert deadline() == "2030-01-30"
    set_day("2030-01-31")
    vault.publish()
    assert deadline() == "2030-04-30"
    for decided, quote, day in [(90, clause, "04-30"), ("90 days", None, "05-01"), ("5 months", None, "02-28")]:
        vault.decide("Contracts/a.md", "renewalNoticeDays", decided, quote=quote)
        assert deadline() == f"2030-{day}"
    with vault.open() as memory, memory.snapshot() as snapshot:
        [owner] = snapshot.catalog
        assert values_on(snapshot, owner, "Contracts/a.md", "2030-03-01")["noticeDeadline"].values == ["2030-05-30"]


def test_a_command_catches_up_with_the_day_and_writes_a_calendar(vault, set_day):
    set_day("2001-01-01")
    end = date.today() + timedelta(days=40)
    notes = {"Contracts/a, b.md": contract(expirationDate=end), "Contracts/silent.md": contract(autoRenews=None)}
    vault.publish(notes, packs=["contracts"])
    asked = ("recall", "--schema", "contracts.Contract", "--ics", "noticeDeadline")
    done = vault.run(*asked)
    [event] = Calendar.from_ical(done.stdout).events
    assert event.start == end - timedelta(days=30)
    assert event["summary"] == "a, b: noticeDeadline"
    assert "Contracts/silent.md: its input autoRenews is missing" in done.stderr
    vault.publish({"Contracts/a, b.md": contract(expirationDate=end, renewalNoticeDays=20)})
    [moved] = Calendar.from_ical(vault.run(*asked).stdout).events
    assert moved.start == end - timedelta(days=20)
    assert moved["uid"] == event["uid"]
