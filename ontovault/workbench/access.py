"""Who may see a page, and which forms are the workbench's own."""

import hmac
import secrets
from collections import OrderedDict
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response

from ontology_packs.names import digest
from ontovault.serving.http import bears_token

_LONGEST_NAME = 80
_MOST_SESSIONS = 1000
_SECRET_BYTES = 24
_HOST_DIGEST = 8  # characters, which keep the cookies of two ports apart

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Access:
    """The token, the sessions of those who have signed in, and the key of the forms.

    All last as long as the process.
    """

    def __init__(self, token: str | None) -> None:
        self.token = token
        self.form_key = secrets.token_urlsafe(_SECRET_BYTES)
        self._names: OrderedDict[str, str] = OrderedDict()  # of those who are signed in, by their session's digest

    def admits(self, request: Request) -> bool:
        if not self.token or bears_token(request.headers, self.token):
            return True
        return _session(request) in self._names

    def name_of(self, request: Request) -> str | None:
        """The name that was given on signing in, if any."""
        return self._names.get(_session(request)) or None

    def sign_in(self, request: Request, response: Response, token: str, name: str) -> bool:
        """Opens a session and sets its cookie, if the token is right. Says whether it was."""
        if not (self.token and _same(token.strip(), self.token)):
            return False
        value = secrets.token_urlsafe(_SECRET_BYTES)  # not the token, since a browser sends cookies to every port
        self._names.pop(_session(request), None)
        self._names[digest(value)] = name.strip()[:_LONGEST_NAME]
        if len(self._names) > _MOST_SESSIONS:
            self._names.popitem(last=False)
        is_secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(_cookie_name(request), value, httponly=True, samesite="lax", secure=is_secure)
        return True

    def sign_out(self, request: Request, response: Response) -> None:
        self._names.pop(_session(request), None)
        response.delete_cookie(_cookie_name(request))

    def is_own_form(self, form_key: str) -> bool:
        return _same(form_key, self.form_key)


def is_same_origin(headers: Headers) -> bool:
    """Whether a request comes from one of the workbench's own pages.

    Another port of this host is another origin. A proxy may drop the port, so a browser's own word comes first.
    """
    if site := headers.get("sec-fetch-site"):
        return site == "same-origin"
    return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")


def _cookie_name(request: Request) -> str:
    return f"ontovault-{digest(request.headers.get('host', ''))[:_HOST_DIGEST]}"


def _session(request: Request) -> str:
    """The digest of the request's cookie, under which its session is kept."""
    return digest(request.cookies.get(_cookie_name(request), ""))


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
