"""The workbench's routes, and what holds for every one of them."""

import re
import traceback
from collections.abc import Awaitable, Callable

import anyio
from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ontology_packs.errors import BadUserInput, IndexMissing, OntovaultError
from ontovault.serving.http import MAX_BODY_BYTES
from ontovault.workbench.access import HEADERS, Access, is_same_origin
from ontovault.workbench.desk import Desk
from ontovault.workbench.rendering import STATIC, static_file, templates
from ontovault.workbench.screens import ask, audit, documents, entity, fields, name_pairs, overview, review, views
from ontovault.workbench.visit import NotFound, Visit, redirect
from ontovault.workbench.wording import without_place

Screen = Callable[[Visit], Response]

PAGES: dict[str, Screen] = {
    "/": overview.overview,
    "/draft": overview.draft,
    "/changes": overview.changes,
    "/ask": ask.ask,
    "/ask.csv": ask.export,
    "/ask.xlsx": ask.export,
    "/ask-values": ask.values,
    "/documents": documents.documents,
    "/entity": entity.entity,
    "/note": entity.note,
    "/source": entity.source,
    "/page.png": entity.picture,
    "/page-marks": entity.picture_marks,
    "/review": review.review,
    "/review/names": name_pairs.pairs,
    "/fields": fields.fields,
    "/audit": audit.audit,
    "/views": views.views,
    "/view": views.view,
    "/view.csv": views.export,
    "/view.xlsx": views.export,
}
CHANGES: dict[str, Screen] = {
    "/draft": overview.activate,
    "/review": review.decide,
    "/review/names": name_pairs.answer,
    "/fields": fields.add,
}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def build_workbench(desk: Desk, token: str | None) -> Starlette:
    access = Access(token)

    def route(screen: Screen) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            body = b""
            async for part in request.stream():
                if len(body := body + part) > MAX_BODY_BYTES:
                    return Response(f"The form is over the limit of {MAX_BODY_BYTES:,} bytes.", 413, HEADERS)
            response = await anyio.to_thread.run_sync(_answer, screen, desk, access, request, QueryParams(body))
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return endpoint

    routes = [
        Route("/static/{name}", _static),
        Route("/activity", route(_activity)),
        Route("/sign-in", route(_sign_in), methods=["POST"]),
        Route("/sign-out", route(_sign_out), methods=["POST"]),
        *(Route(path, route(_home)) for path in ("/sign-in", "/sign-out")),
        *(Route(path, route(screen)) for path, screen in PAGES.items()),
        *(Route(path, route(screen), methods=["POST"]) for path, screen in CHANGES.items()),
        Route("/{rest:path}", route(_nowhere), methods=["GET", "POST"]),
    ]
    return Starlette(routes=routes)


def _answer(screen: Screen, desk: Desk, access: Access, request: Request, form: QueryParams) -> Response:
    is_post = request.method == "POST"
    if is_post and not is_same_origin(request.headers):
        return Response("Forms from other origins are refused.", 403, media_type="text/plain")
    if screen is not _sign_in and not access.admits(request):
        query = request.url.query
        return _sign_in_page("/" if is_post else request.url.path + f"?{query}" * bool(query))
    visit = Visit(desk, access, request, form, desk.activity())
    try:
        if screen in (_sign_in, _activity, _nowhere):
            return screen(visit)
        if is_post and not access.is_own_form(form.get("key", "")):
            message = "This form is not from this run of the workbench. Go back, reload the page, and try again."
            return _problem(visit, 403, "Nothing was changed", message)
        if is_post and screen is not _sign_out and not desk.may_decide:
            return _problem(
                visit, 403, "Nothing was changed", "This server only reads. Start it with `--allow-writes`."
            )
        if not visit.activity.version:
            raise IndexMissing
        return screen(visit)
    except IndexMissing:
        return visit.page("loading.html", 503 if is_post or "." in request.url.path else 200)
    except NotFound as error:
        return _problem(visit, 404, "Not found", str(error))
    except OntovaultError as error:
        return _problem(visit, 400 if isinstance(error, BadUserInput) else 503, "That did not work", str(error))
    except Exception:
        desk.service.say(traceback.format_exc())
        message = "This is a fault in ontovault. Its details are in the terminal that runs the workbench."
        return _problem(visit, 500, "Something went wrong", message)


def _problem(visit: Visit, status: int, title: str, message: str) -> Response:
    return visit.page("problem.html", status, title=title, message=without_place(message))


def _nowhere(visit: Visit) -> Response:
    raise NotFound("There is no page at this address.")


def _home(visit: Visit) -> Response:
    return redirect("/")


def _activity(visit: Visit) -> Response:
    return visit.page("activity.html")


def _sign_in(visit: Visit) -> Response:
    wanted = visit.form.get("next", "")
    response = redirect(wanted := wanted if re.fullmatch(r"/(?:[a-z][!-~]*|\?[!-~]*)?", wanted) else "/")
    if visit.access.sign_in(visit.request, response, visit.form.get("token", ""), visit.form.get("name", "")):
        return response
    return _sign_in_page(wanted, "That is not this server's token.")


def _sign_out(visit: Visit) -> Response:
    visit.access.sign_out(visit.request, response := redirect("/"))
    return response


def _sign_in_page(wanted: str, problem: str | None = None) -> Response:
    """It says nothing of the vault."""
    page = templates().get_template("sign_in.html").render(next=wanted, problem=problem)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})


async def _static(request: Request) -> Response:
    file = next((file for file in STATIC.iterdir() if file.name == request.path_params["name"]), None)
    if file is None:
        return Response("There is no such file.", 404, HEADERS)
    headers = HEADERS | {"Cache-Control": "max-age=31536000, immutable"}  # its address holds its hash
    return Response(static_file(file.name), headers=headers, media_type=_MEDIA_TYPES[file.suffix])
