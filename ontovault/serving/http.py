"""MCP, GraphQL and the workbench over HTTP, behind one guard."""

import hmac
import ipaddress
import socket
import webbrowser
from threading import Thread
from urllib.parse import urlsplit

import anyio
import uvicorn
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ontology_packs.errors import BadUserInput
from ontovault.serving.service import Service

MAX_BODY_BYTES = 1_000_000
WORKBENCH_PORT = 8766
_LOOPBACK = "127.0.0.1"
_ANY_FREE_PORT = 0
_SHUTDOWN_SECONDS = 3
_API_PATHS = ("/mcp", "/graphql")


def serve_http(service: Service, workbench: ASGIApp, host: str, port: int, token: str | None) -> None:
    """Serves MCP, GraphQL and the workbench until it is interrupted."""
    if not (token or is_loopback(host)):
        raise BadUserInput(f"Other machines can reach {host}, so it needs a bearer token. Set ONTOVAULT_TOKEN.")
    listener = _listen(host, port)
    app = _guarded(workbench, _build_api(service), token, local=is_loopback(host))
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    service.say(
        f"MCP is at {address}/mcp and GraphQL at {address}/graphql. The workbench is at {address}/. Ctrl-C stops it."
    )
    _run(service, app, listener)


def serve_workbench(service: Service, workbench: ASGIApp, port: int | None, *, in_browser: bool) -> None:
    """Serves the workbench alone, on loopback. It has no route that writes a note."""
    try:
        listener = _listen(_LOOPBACK, port or WORKBENCH_PORT)
    except BadUserInput:
        if port:
            raise
        listener = _listen(_LOOPBACK, _ANY_FREE_PORT)
    app = _guarded(workbench, None, None, local=True)
    address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
    service.say(f"The workbench is at {address}. Ctrl-C stops it.")
    if in_browser:  # some browsers return only when they are closed
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    _run(service, app, listener)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BadUserInput(f"Cannot listen on {host} port {port}: {error.strerror}. Pass another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits 40 ms behind its headers
    return listener


def _run(service: Service, app: ASGIApp, listener: socket.socket) -> None:
    with listener, service.running():
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=_SHUTDOWN_SECONDS
        )
        uvicorn.Server(config).run([listener])


def _build_api(service: Service) -> ASGIApp:
    # These take over a second to import, which `open` does not have.
    from mcp.server.transport_security import TransportSecuritySettings

    from ontovault.serving.graphql_api import run_graphql
    from ontovault.serving.mcp_server import build_server

    async def graphql(request: Request) -> Response:
        # A web page can post other types without asking first.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return _refusal(415, "Send the request as application/json.")
        body = await limited_body(request)
        if body is None:
            return _refusal(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes.")
        answer = await anyio.to_thread.run_sync(run_graphql, service, body)
        return JSONResponse(answer, 200 if "data" in answer else 400)

    return build_server(service).streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MAX_BODY_BYTES,
        # The SDK would check only its own route. The guard checks both.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        custom_starlette_routes=[Route("/graphql", graphql, methods=["POST"])],
    )


async def limited_body(request: Request) -> bytes | None:
    """A request's body, or None as soon as it is over `MAX_BODY_BYTES`."""
    body = b""
    async for part in request.stream():
        body += part
        if len(body) > MAX_BODY_BYTES:
            return None
    return body


def _guarded(workbench: ASGIApp, api: ASGIApp | None, token: str | None, *, local: bool) -> ASGIApp:
    """An app that checks each request, and then hands it to the API or to the workbench."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp
        if scope["type"] != "http":  # starting up and shutting down
            app = api or workbench
        elif api and scope["path"].rstrip("/") in _API_PATHS:
            app = _refusal_of(Headers(scope=scope), token, local=local) or api
        else:
            # The workbench asks for the token itself, since a browser has to sign in. That opens nothing else.
            app = _refusal_of(Headers(scope=scope), None, local=local) or workbench
        await app(scope, receive, send)

    return guarded


def _refusal_of(headers: Headers, token: str | None, *, local: bool) -> Response | None:
    """The refusal that a request's host, origin or token earns, or None if it may pass."""
    host = _host_name(f"//{headers.get('host', '')}")
    if local and not is_loopback(host):
        return _refusal(421, "The Host header must name loopback.")
    if "origin" in headers:
        origin = _host_name(headers["origin"])
        is_own = is_loopback(origin) if local else origin == host
        if not is_own:
            return _refusal(403, "Requests from other origins are refused.")
    if token and not bears_token(headers, token):
        return _refusal(401, "Send the server's token as `Authorization: Bearer TOKEN`.")
    return None


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def bears_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())


def _refusal(status: int, message: str) -> Response:
    body = {"errors": [{"message": message, "extensions": {"code": BadUserInput.code}}]}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
