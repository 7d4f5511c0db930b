"""The client for an OpenAI-compatible endpoint, for chat and embeddings alike.

It lives here because `extractors` and `index_store` may not import each other.
"""

import re
from urllib.parse import parse_qsl, urlsplit, urlunsplit

import openai

RETRIES = 2  # the client backs off between them, and honours Retry-After
_PAYLOAD_TOO_LARGE = 413
# Azure's portal shows the address of one operation, and the client adds that part itself.
_AZURE_OPERATION = re.compile(r"(/deployments/[^/]+)/(?:chat/completions|embeddings)/?$")
# Servers share no code for this, so their words decide.
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|too[ _]long|too many (?:input )?tokens|(?:input|prompt) (?:token|length)"
    r"|(?:input|prompt|request) (?:\(\d+ tokens\) )?(?:is )?too large|reduce the length|output limit was reached"
    r"|(?:less|fewer) than \d+ tokens",
    re.IGNORECASE,
)


class _Client(openai.OpenAI):
    """Sends only the headers named here. OpenAI's own adds OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and the like."""

    azure_key: str | None = None

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        headers: dict[str, str | openai.Omit] = {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }
        if self.azure_key:
            headers["api-key"] = self.azure_key
        return headers


def client_for(url: str, key: str | None, timeout: float) -> openai.OpenAI:
    """A client that sends `key` and no other credential. An address with `?api-version=` is Azure's."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    is_azure = "api-version" in query
    path = _AZURE_OPERATION.sub(r"\1", parts.path)
    client = _Client(
        base_url=urlunsplit((parts.scheme, parts.netloc, path, "", "")),
        default_query=query,
        api_key=key or "none",  # without one, it would take OPENAI_API_KEY
        timeout=timeout,
        max_retries=RETRIES,
        # A redirect to another host drops `Authorization`, but would carry Azure's header along.
        http_client=openai.DefaultHttpxClient(follow_redirects=not is_azure),
    )
    if is_azure:
        client.azure_key = key
    return client


def says_too_long(error: openai.APIStatusError) -> bool:
    return error.status_code == _PAYLOAD_TOO_LARGE or bool(_TOO_LONG.search(error.message))
