"""One request, as a screen sees it."""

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
from ontovault.workbench.desk import Activity, Desk
from ontovault.workbench.rendering import obsidian_url, templates

_MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


class NotFound(BadUserInput):
    pass


@dataclass
class Visit:
    desk: Desk
    access: Access
    request: Request
    form: QueryParams
    activity: Activity  # from before the screen read anything, so that a page never claims to be newer than it is

    @property
    def query(self) -> QueryParams:
        return self.request.query_params

    @property
    def steward(self) -> str | None:
        return self.access.name_of(self.request) or self.desk.by

    def number(self, key: str) -> int | None:
        return number_in(self.query, key)

    def page(self, template: str, http_status: int = 200, /, **context: Any) -> Response:
        desk = self.desk
        html = (
            templates()
            .get_template(template)
            .render(
                visit=self,
                vault=desk.locations.vault.name,
                activity=self.activity,
                waiting=sum(found.items for found in desk.waiting()) if self.activity.version else 0,
                form_key=Markup('<input type="hidden" name="key" value="{}">').format(self.access.form_key),
                may_decide=desk.may_decide,
                obsidian=partial(obsidian_url, desk.locations.vault),
                **context,
            )
        )
        return HTMLResponse(html.encode(errors="replace"), http_status)


def number_in(parameters: QueryParams, key: str) -> int | None:
    text = parameters.get(key, "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise BadUserInput(f"{key}: {shorten(text)!r} is no number from 1 up. Mend the address.")
    return int(text) if text else None


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303)


def download(data: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}"}
    return Response(data, media_type=_MEDIA_TYPES[name.rpartition(".")[2]], headers=headers)
