"""A browser's request as a screen gets it, and the responses that a screen can give."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote

from markupsafe import Markup
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ontology_packs.errors import BadUserInput, shorten
from ontovault.workbench.access import Access
from ontovault.workbench.rendering import obsidian_url, templates
from ontovault.workbench.shared_state import Activity, SharedState

_MOST_DIGITS = 9
_MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


class NotFound(BadUserInput):
    pass


@dataclass
class PageRequest:
    """One request for a page, or one posted form, with all that a screen needs to answer it."""

    shared: SharedState
    access: Access
    http: Request
    form: QueryParams
    activity: Activity  # from before the screen read anything, so that a page never claims to be newer than it is

    @property
    def query(self) -> QueryParams:
        return self.http.query_params

    @property
    def steward(self) -> str | None:
        """The name to record with a decision, if one was given."""
        return self.access.name_of(self.http) or self.shared.by

    def number(self, key: str) -> int | None:
        return number_in(self.query, key)

    def page(self, template: str, http_status: int = 200, /, **context: Any) -> Response:
        """The template as a response. It gets the context, and what every page shows."""
        shared = self.shared
        waiting = sum(count.items for count in shared.queue_counts()) if self.activity.version else 0
        for_every_page = {
            "request": self,
            "vault": shared.locations.vault.name,
            "activity": self.activity,
            "waiting": waiting,
            "form_key": Markup('<input type="hidden" name="key" value="{}">').format(self.access.form_key),
            "may_decide": shared.may_decide,
            "obsidian": partial(obsidian_url, shared.locations.vault),
        }
        html = templates().get_template(template).render(**for_every_page, **context)
        return HTMLResponse(html.encode(errors="replace"), http_status)


def number_in(parameters: QueryParams, key: str) -> int | None:
    """The positive number under a key, or None if the key is empty."""
    text = parameters.get(key, "")
    if not text:
        return None
    is_number = text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS
    if not is_number or int(text) == 0:
        raise BadUserInput(f"{key}: {shorten(text)!r} is no number from 1 up. Mend the address.")
    return int(text)


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


def download(data: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"}
    return Response(data, media_type=_MEDIA_TYPES[name.rpartition(".")[2]], headers=headers)
