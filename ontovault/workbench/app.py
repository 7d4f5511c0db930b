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
from ontovault.serving.http import MAX_BODY_BYTES, limited_body
from ontovault.workbench.access import HEADERS, Access, is_same_origin
from ontovault.workbench.page_request import NotFound, PageRequest, redirect
from ontovault.workbench.rendering import STATIC, static_file, templates
from ontovault.workbench.screens import ask, audit, documents, entity, fields, name_pairs, overview, review, views
from ontovault.workbench.shared_state import SharedState
from ontovault.workbench.wording import without_place

Screen = Callable[[PageRequest], Response]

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
FORMS: dict[str, Screen] = {
    "/draft": overview.activate,
    "/review": review.decide,
    "/review/names": name_pairs.answer,
    "/fields": fields.add,
}
_OWN_ADDRESS = re.compile(r"/(?:[a-z][!-~]*|\?[!-~]*)?")  # and no other site's, such as //example.org
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def build_workbench(shared: SharedState, token: str | None) -> Starlette:
    access = Access(token)

    def route(screen: Screen) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(http: Request) -> Response:
            body = await limited_body(http)
            if body is None:
                return Response(f"The form is over the limit of {MAX_BODY_BYTES:,} bytes.", 413, HEADERS)
            response = await anyio.to_thread.run_sync(_answer, screen, shared, access, http, QueryParams(body))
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
        *(Route(path, route(screen), methods=["POST"]) for path, screen in FORMS.items()),
        Route("/{rest:path}", route(_nowhere), methods=["GET", "POST"]),
    ]
    return Starlette(routes=routes)


def _answer(screen: Screen, shared: SharedState, access: Access, http: Request, form: QueryParams) -> Response:
    """The screen's response, once the request has passed every check. An error becomes a page that explains it."""
    is_post = http.method == "POST"
    if is_post and not is_same_origin(http.headers):
        return Response("Forms from other origins are refused.", 403, media_type="text/plain")
    if screen is not _sign_in and not access.admits(http):
        address = f"{http.url.path}?{http.url.query}" if http.url.query else http.url.path
        return _sign_in_page("/" if is_post else address)
    request = PageRequest(shared, access, http, form, shared.activity())
    try:
        if screen in (_sign_in, _activity, _nowhere):
            return screen(request)
        if is_post and not access.is_own_form(form.get("key", "")):
            message = "This form is not from this run of the workbench. Go back, reload the page, and try again."
            return _problem(request, 403, "Nothing was changed", message)
        if is_post and screen is not _sign_out and not shared.may_decide:
            return _problem(
                request, 403, "Nothing was changed", "This server only reads. Start it with `--allow-writes`."
            )
        if not request.activity.version:
            raise IndexMissing
        return screen(request)
    except IndexMissing:
        is_download = "." in http.url.path
        return request.page("loading.html", 503 if is_post or is_download else 200)
    except NotFound as error:
        return _problem(request, 404, "Not found", str(error))
    except OntovaultError as error:
        return _problem(request, 400 if isinstance(error, BadUserInput) else 503, "That did not work", str(error))
    except Exception:
        shared.service.say(traceback.format_exc())
        message = "This is a fault in ontovault. Its details are in the terminal that runs the workbench."
        return _problem(request, 500, "Something went wrong", message)


def _problem(request: PageRequest, status: int, title: str, message: str) -> Response:
    return request.page("problem.html", status, title=title, message=without_place(message))


def _nowhere(request: PageRequest) -> Response:
    raise NotFound("There is no page at this address.")


def _home(request: PageRequest) -> Response:
    return redirect("/")


def _activity(request: PageRequest) -> Response:
    return request.page("activity.html")


def _sign_in(request: PageRequest) -> Response:
    wanted = request.form.get("next", "")
    if not _OWN_ADDRESS.fullmatch(wanted):
        wanted = "/"
    response = redirect(wanted)
    if request.access.sign_in(request.http, response, request.form.get("token", ""), request.form.get("name", "")):
        return response
    return _sign_in_page(wanted, "That is not this server's token.")


def _sign_out(request: PageRequest) -> Response:
    response = redirect("/")
    request.access.sign_out(request.http, response)
    return response


def _sign_in_page(wanted: str, problem: str | None = None) -> Response:
    """The page that asks for the token, and then leads on to the wanted address. It says nothing of the vault."""
    page = templates().get_template("sign_in.html").render(next=wanted, problem=problem)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})


async def _static(http: Request) -> Response:
    file = next((file for file in STATIC.iterdir() if file.name == http.path_params["name"]), None)
    if file is None:
        return Response("There is no such file.", 404, HEADERS)
    headers = HEADERS | {"Cache-Control": "max-age=31536000, immutable"}  # its address holds its hash
    return Response(static_file(file.name), headers=headers, media_type=_MEDIA_TYPES[file.suffix])
