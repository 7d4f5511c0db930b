"""`today`, `now` and their offsets, on the user's own clock."""

import time
from datetime import datetime

import pytest

from recall import BadUserInput, StaleCursor
from tests.support.notes import note
from tests.support.vaults import Vault

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="a process cannot change its zone here")

TASKS = {"objectTypes": {"task": {"fields": {"due": {"type": "date"}, "at": {"type": "datetime"}}}}}
NOTES = {
    "a": {"due": "2025-03-30", "at": "2025-03-30T23:30"},
    "b": {"due": "2025-03-31", "at": "2025-03-31"},
    "c": {"due": "2025-04-01", "at": "2025-03-31T22:00-07:00"},
    "d": {"due": "2025-04-30", "at": "2025-03-31T01:00"},
    "e": {"due": "2024-03-31", "at": "2025-03-31T03:00Z"},
}


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    vault = Vault(tmp_path_factory.mktemp("tasks"))
    notes = {f"{name}.md": note(objectType="task", **values) for name, values in NOTES.items()}
    return vault.publish(notes, packs=[vault.pack(TASKS)])


@pytest.fixture
def set_clock():
    with pytest.MonkeyPatch.context() as patch:

        def set_to(zone, now=None):
            patch.setenv("TZ", zone)
            time.tzset()
            if now:
                patch.setattr("recall.query.plan.moment_of", lambda _: datetime.fromisoformat(now))

        yield set_to
    time.tzset()


@pytest.mark.parametrize("typed", [{}, {"objectType": "task"}])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("due=today", "b"),
        ("due<today", "ae"),
        ("due>Today", "cd"),
        ("due!=today", "acde"),
        ("due<now", "abe"),
        ("due=today+1m", "d"),
        ("due = today - 1y", "e"),
        ("due>=today+4w", "d"),
        ("due between today..today+30d", "bcd"),
        ("due between 2025-03-30..today", "ab"),
        ("due between yesterday..2025-03-31", "ab"),
        ("due in tomorrow,2024-03-31,today-1d", "ace"),
        ("due not in today,today+1d", "ade"),
        ("at=today", "bcd"),
        ("at<today", "ae"),
        ("at>now", "c"),
        ("at>now-1d", "bce"),
    ],
)
def test_on_an_evening_when_it_is_tomorrow_in_utc(tasks, set_clock, typed, condition, expected):
    set_clock("America/Los_Angeles", "2025-04-01T02:00Z")
    assert "".join(path[0] for path in tasks.ids([condition], **typed)) == expected


def test_in_each_grammar_on_a_morning_when_it_is_yesterday_in_utc(tasks, set_clock):
    set_clock("Pacific/Auckland", "2025-03-30T19:00Z")
    for request in (
        {"schema": "market.task", "filters": {"due": {"eq": "today"}}},
        {"where": {"path": ["due"], "eq": "today"}},
        {"where": {"path": ["due"], "as": "datetime", "in": ["today"]}},
        {"where": {"path": ["due"], "field": "data", "between": ["today", "now"]}},
    ):
        assert tasks.ids(**request) == ["b.md"]


def test_an_undeclared_property_holds_dates_or_the_word_itself(vault, set_clock):
    set_clock("Asia/Tokyo", "2025-03-30T19:00Z")
    vault.publish({"a.md": note(due="2025-03-31", priority="now"), "b.md": note(due="March 1, 2025", priority="later")})
    assert vault.ids(["due=today"]) == ["a.md"]
    assert vault.ids(["priority=now"]) == ["a.md"]
    assert vault.ids(["due<today"]) == ["b.md"]
    assert vault.ids(where={"path": ["due"], "lt": "today"}) == ["b.md"]


@pytest.mark.parametrize("operand", ["today+90", "today+3h", "today+1.5d", "today+999999y"])
def test_an_offset_that_cannot_be_read_is_refused(tasks, operand):
    with pytest.raises(BadUserInput, match=r"d, w, m or y|outside the calendar"):
        tasks.query([f"due<{operand}"])


def test_a_cursor_keeps_now_still_and_lapses_with_the_day(tasks, set_clock):
    set_clock("Pacific/Kiritimati")
    cursors = {word: tasks.query([f"due<{word}"], limit=3).next_cursor for word in ("now", "today")}
    time.sleep(0.002)
    assert all(tasks.ids([f"due<{word}"], cursor=cursor) == ["d.md", "e.md"] for word, cursor in cursors.items())
    set_clock("Pacific/Pago_Pago")
    with pytest.raises(StaleCursor, match="the day"):
        tasks.query(["due<today"], cursor=cursors["today"])
