"""Starting a door's server on loopback, and sending it requests without a browser."""

import html
import json
import re
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

from tests.support.processes import COMMAND, eventually, free_port


@contextmanager
def started(vault, *arguments):
    """The address of the server that this command starts. It runs until the block ends."""
    port = free_port()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*COMMAND, *arguments, "--port", str(port), *vault.places]) as process:
        try:
            eventually(is_listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()


def fetch(address, form=None, **headers):
    """The status and text of a page. With a form, it is a POST."""
    body = urlencode(form).encode() if form else None
    request = urllib.request.Request(address, body, headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def serving(vault, *flags):
    """The same for `ontovault serve --http`."""
    return started(vault, "serve", "--http", *flags)


def post(url, body, **headers):
    """The status and JSON that a POST of this JSON gets."""
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


def graphql(address, query, **variables):
    _, answer = post(f"{address}/graphql", {"query": query, "variables": variables})
    return answer


def form_in(page, start):
    """The address and the hidden values of the first form from there on."""
    form = page[page.index(start) :].partition("</form>")[0]
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
    return html.unescape(re.search(r'action="([^"]*)"', form)[1]), {name: html.unescape(text) for name, text in hidden}
