"""MCP and GraphQL over HTTP, behind one guard."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ontology_packs.errors import BadUserInput
from ontovault.serving.graphql_api import run_graphql
from ontovault.serving.mcp_server import build_server
from ontovault.serving.service import Service

MAX_BODY_BYTES = 1_000_000


def serve_http(service: Service, host: str, port: int, token: str | None) -> None:
    if not (token or is_loopback(host)):
        raise BadUserInput(f"Other machines can reach {host}, so it needs a bearer token. Set ONTOVAULT_TOKEN.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BadUserInput(f"Cannot listen on {host} port {port}: {error.strerror}. Pass another --port.") from None
    app = build_app(service, token, local=is_loopback(host))
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    service.say(f"MCP is at {address}/mcp and GraphQL at {address}/graphql. Ctrl-C stops it.")
    with listener, service.running():
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listener])


def build_app(service: Service, token: str | None, *, local: bool) -> ASGIApp:
    async def graphql(request: Request) -> Response:
        # A web page can post other types without asking first.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return _refusal(415, "Send the request as application/json.")
        body = b""
        async for part in request.stream():
            if len(body := body + part) > MAX_BODY_BYTES:
                return _refusal(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes.")
        answer = await anyio.to_thread.run_sync(run_graphql, service, body)
        return JSONResponse(answer, 200 if "data" in answer else 400)

    app = build_server(service).streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MAX_BODY_BYTES,
        # The SDK would check only its own route. The guard checks both.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        custom_starlette_routes=[Route("/graphql", graphql, methods=["POST"])],
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _check(Headers(scope=scope), token, local=local) if scope["type"] == "http" else None
        await (refusal or app)(scope, receive, send)

    return guarded


def _check(headers: Headers, token: str | None, *, local: bool) -> Response | None:
    host, origin = _host_name(f"//{headers.get('host', '')}"), headers.get("origin")
    if local and not is_loopback(host):
        return _refusal(421, "The Host header must name loopback.")
    if origin is not None and not (is_loopback(_host_name(origin)) if local else _host_name(origin) == host):
        return _refusal(403, "Requests from other origins are refused.")
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())):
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


def _refusal(status: int, message: str) -> Response:
    body = {"errors": [{"message": message, "extensions": {"code": BadUserInput.code}}]}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
