"""One question to an OpenAI-compatible endpoint."""

import json
import re
from collections.abc import Iterator
from threading import Lock
from typing import Any, NamedTuple

import openai
from openai.types.chat import ChatCompletion

from extractors.llm.question import ModelQuestion
from ontology_packs.errors import shorten
from ontology_packs.openai_client import client_for, says_too_long

_BAD_REQUEST = (400, 422)
_NEVER_ABOUT_A_NOTE = (401, 404, 429)
# Servers share no codes for these, so their words decide.
_FILTERED = re.compile(
    r"content[ _](?:filter|policy|management)|filtered|flagged|moderation|safety|invalid_prompt", re.IGNORECASE
)
_ABOUT_THE_FORMAT = re.compile(r"response[ _]?format|json[ _](?:schema|object|mode)|structured output")
_NOT_TAKEN = re.compile(r"max_completion_tokens|unsupported|not (?:supported|permitted|allowed)|unknown|unrecogni")
_PLAINER_FORMAT = {"json_schema": "json_object", "json_object": None}
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_MESSAGE = 160  # characters of a server's own words


class NoAnswer(Exception):
    """Why a question got no answer that can be used."""

    def __init__(self, cause: str, *, endpoint_down: bool = False, too_long: bool = False) -> None:
        super().__init__(cause)
        self.endpoint_down = endpoint_down  # other questions would fail the same way
        self.too_long = too_long  # the question or the reply was, so a smaller question may do


class _Form(NamedTuple):
    """How questions are sent, as far as the server's refusals have shown."""

    response_format: str | None = "json_schema"
    # The older name comes first: a server that ignored the newer one would write without a limit.
    limit_name: str = "max_tokens"
    takes_temperature: bool = True

    def after(self, refusal: str) -> "_Form":
        """This form without what the server has refused."""
        form = self
        if "temperature" in refusal:
            form = form._replace(takes_temperature=False)
        if "max_tokens" in refusal and _NOT_TAKEN.search(refusal):
            form = form._replace(limit_name="max_completion_tokens")
        if self.response_format and _ABOUT_THE_FORMAT.search(refusal):
            form = form._replace(response_format=_PLAINER_FORMAT[self.response_format])
        return form


class Endpoint:
    """A model at a server. Several threads may ask at once, and share what they learn of the server's parameters."""

    def __init__(self, url: str, model: str, key: str | None, timeout: float, max_tokens: int) -> None:
        self._model = model
        self._key = key
        self._max_tokens = max_tokens
        self._client = client_for(url, key, timeout)
        self._form = _Form()
        self._learning = Lock()
        self._first_question = Lock()
        self._was_asked = False

    def ask(self, question: ModelQuestion) -> str:
        """The answer, which is a JSON object with at least one of the keys asked for. Raises `NoAnswer`."""
        try:
            reply = self._reply_to(question)
            asked_keys = question.schema["properties"].keys()
            answers = [found for found in _objects_in(reply) if found.keys() & asked_keys]
        except openai.APITimeoutError:
            raise NoAnswer("the endpoint timed out", endpoint_down=True) from None
        except openai.APIConnectionError:
            raise NoAnswer("the endpoint could not be reached", endpoint_down=True) from None
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except (openai.OpenAIError, ValueError, TypeError, AttributeError, IndexError, RecursionError):
            answers = []
        if not answers:
            raise NoAnswer("the reply was not the JSON that was asked for")
        return json.dumps(answers[-1])  # a model that corrects itself ends with what it means

    def _reply_to(self, question: ModelQuestion) -> str:
        """The model's whole reply, without its reasoning, which holds drafts."""
        choice = self._complete(question).choices[0]
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise NoAnswer("the model refused")
        if choice.finish_reason == "length":
            reasoning = "" if choice.message.content else ", all spent on reasoning"
            cause = f"the reply was cut off at {self._max_tokens} tokens{reasoning} (--llm-max-tokens)"
            raise NoAnswer(cause, too_long=True)
        _, _, after_reasoning = (choice.message.content or "").rpartition("</think>")
        return after_reasoning

    def _refusal(self, error: openai.APIStatusError) -> NoAnswer:
        """What a server's error means for us. Its message may repeat the key, which is left out."""
        said = error.message.replace(self._key, "…") if self._key else error.message
        cause = f"the endpoint answered {error.status_code} ({shorten(said, _MAX_MESSAGE)})"
        is_about_the_note = _is_about_the_note(error)
        too_long = is_about_the_note and says_too_long(error)
        return NoAnswer(cause, endpoint_down=not is_about_the_note, too_long=too_long)

    def _complete(self, question: ModelQuestion) -> ChatCompletion:
        """Sends a question. The first goes alone, so that the others are sent in the form that it found."""
        with self._first_question:
            if not self._was_asked:
                self._was_asked = True
                return self._send(question)
        return self._send(question)

    def _send(self, question: ModelQuestion) -> ChatCompletion:
        """Sends a question, and again without each parameter that the server refuses."""
        while True:  # each turn has given up a parameter
            sent = self._form
            try:
                reply: ChatCompletion = self._client.chat.completions.create(**self._request(question, sent))
                return reply
            except openai.APIStatusError as error:
                if error.status_code not in _BAD_REQUEST or _is_about_the_note(error):
                    raise
                with self._learning:
                    if self._form == sent:  # or another question has learned from the same refusal
                        self._form = sent.after(error.message.lower())
                if self._form == sent:
                    raise

    def _request(self, question: ModelQuestion, form: _Form) -> dict[str, Any]:
        request = {"model": self._model, "messages": question.messages, form.limit_name: self._max_tokens}
        if form.takes_temperature:
            request["temperature"] = 0
        if form.response_format == "json_schema":
            schema = {"name": "fields", "strict": True, "schema": question.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif form.response_format:
            request["response_format"] = {"type": form.response_format}
        return request


def _objects_in(reply: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in a reply. A server that ignores `response_format` puts prose or a fence around them."""
    decoder = json.JSONDecoder(strict=False)  # a quote may hold a bare line break
    position = 0
    while start := _OBJECT_START.search(reply, position):
        try:
            found, position = decoder.raw_decode(reply, start.start())
        except json.JSONDecodeError as error:
            position = max(error.pos, start.end())
        else:
            yield found


def _is_about_the_note(error: openai.APIStatusError) -> bool:
    """Whether the server refused this note's text, as too long or by a filter, and may take another's."""
    if error.status_code in _NEVER_ABOUT_A_NOTE:
        return False
    return says_too_long(error) or bool(_FILTERED.search(error.message))
