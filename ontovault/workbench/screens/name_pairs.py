"""The part of Review that asks whether names that are alike are one."""

from starlette.responses import Response

from index_store.reads.browsing import latest_name_answers
from index_store.stewardship.name_answers import NameAction
from ontology_packs.errors import BadUserInput
from ontovault.workbench.rendering import url
from ontovault.workbench.visit import Visit, redirect

_LISTED = 50
_ACTIONS: dict[str, NameAction] = {"same": "same", "different": "different", "undo": "undo"}


def pairs(visit: Visit, status: int = 200, problem: str | None = None) -> Response:
    review = visit.desk.memory.review(limit=_LISTED)
    with visit.desk.memory.snapshot() as snapshot:
        answered = latest_name_answers(snapshot, _LISTED)
    return visit.page("name_pairs.html", status, review=review, answered=answered, problem=problem)


def answer(visit: Visit) -> Response:
    from ontovault.actions.decisions.names import record_name_answer

    desk, form = visit.desk, visit.form
    if form.get("action") not in _ACTIONS:
        return pairs(visit, 400, "Choose Same or Different.")
    names = (form.get("first", ""), form.get("second", ""))
    try:
        record_name_answer(desk.locations, names, _ACTIONS[form["action"]], visit.steward or desk.by)
    except BadUserInput as error:
        return pairs(visit, 400, str(error))
    desk.publish()
    return redirect(url("/review/names"))
