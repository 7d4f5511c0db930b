import json
import os
import signal
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from hypothesis import HealthCheck, settings

from tests.support.examples import EXAMPLES
from tests.support.paths import SHARED
from tests.support.vaults import Vault

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
# A background job ignores Ctrl-C, and so would the servers that the tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    """No test sees the user's indexes or settings. The model cache is shared, so the model is fetched once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        for name in list(os.environ):
            if name.startswith(("ONTOVAULT_", "CLAWQL_", "DAGSTER_")) and name != "ONTOVAULT_MODEL_CACHE":
                patch.delenv(name)
        yield


@pytest.fixture
def vault(tmp_path):
    return Vault(tmp_path)


@pytest.fixture(scope="session")
def firm(tmp_path_factory):
    """The example vault, indexed. Tests only read it."""
    return Vault(tmp_path_factory.mktemp("firm"), EXAMPLES / "firm").publish()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public vaults and labelled sets are not beside the checkout")
    return SHARED / "data"


@pytest.fixture
def endpoint():
    """A scripted HTTP server on loopback. `reply` takes a request's JSON, and gives a status, JSON and any headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request | {"authorization": self.headers["Authorization"], "time": time.monotonic()})
            status, body, *headers = server.reply(request)
            with suppress(ConnectionError):
                self.send_response(status)
                for header in [("Content-Type", "application/json"), *headers]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def set_day(monkeypatch):
    """A function that sets the index's today, such as to "2030-01-31"."""

    def set_to(day):
        monkeypatch.setattr("index_store.generation.days.today", lambda: day)

    return set_to
