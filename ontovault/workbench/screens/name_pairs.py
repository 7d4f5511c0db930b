"""The part of Review that asks whether names that are alike are one."""

from starlette.responses import Response

from index_store.reads.browsing import latest_name_answers
from index_store.stewardship.name_answers import NameAction
from ontology_packs.errors import BadUserInput
from ontovault.workbench.page_request import PageRequest, redirect
from ontovault.workbench.rendering import url

_LISTED = 50
_ACTIONS: dict[str, NameAction] = {"same": "same", "different": "different", "undo": "undo"}


def pairs(request: PageRequest, status: int = 200, problem: str | None = None) -> Response:
    review = request.shared.memory.review(limit=_LISTED)
    with request.shared.memory.snapshot() as snapshot:
        answered = latest_name_answers(snapshot, _LISTED)
    return request.page("name_pairs.html", status, review=review, answered=answered, problem=problem)


def answer(request: PageRequest) -> Response:
    from ontovault.actions.decisions.names import record_name_answer

    shared = request.shared
    form = request.form
    if form.get("action") not in _ACTIONS:
        return pairs(request, 400, "Choose Same or Different.")
    names = (form.get("first", ""), form.get("second", ""))
    try:
        record_name_answer(shared.locations, names, _ACTIONS[form["action"]], request.steward)
    except BadUserInput as error:
        return pairs(request, 400, str(error))
    shared.publish()
    return redirect(url("/review/names"))
