"""One question to an OpenAI-compatible endpoint."""

import json

import openai

from extractors.llm.question import Question
from ontology_packs.errors import shorten

RETRIES = 2  # the client backs off between them, and honours Retry-After


class NoAnswer(Exception):
    def __init__(self, cause: str, *, endpoint_down: bool = False) -> None:
        super().__init__(cause)
        self.endpoint_down = endpoint_down  # other questions would fail the same way


class Endpoint:
    def __init__(self, url: str, model: str, key: str | None, timeout: float, max_tokens: int) -> None:
        self._model, self._key, self._max_tokens = model, key, max_tokens
        # Without a key of its own, the client would send OPENAI_API_KEY to whatever this address is.
        self._client = openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=RETRIES)

    def ask(self, question: Question) -> str:
        """The answer, which is a JSON object. Raises `NoAnswer`."""
        try:
            choice = self._client.chat.completions.create(
                model=self._model,
                messages=question.messages,
                temperature=0,
                max_tokens=self._max_tokens,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "fields", "strict": True, "schema": question.schema},
                },
            ).choices[0]
            if choice.message.refusal or choice.finish_reason == "content_filter":
                raise NoAnswer("the model refused")
            if choice.finish_reason == "length":
                raise NoAnswer(f"the reply was cut off at {self._max_tokens} tokens (--llm-max-tokens)")
            answer = json.loads((choice.message.content or "").strip().removeprefix("```json").strip("`"))
        except openai.APITimeoutError:
            raise NoAnswer("the endpoint timed out", endpoint_down=True) from None
        except openai.APIConnectionError:
            raise NoAnswer("the endpoint could not be reached", endpoint_down=True) from None
        except openai.APIStatusError as error:
            said = error.message.replace(self._key, "…") if self._key else error.message
            cause = f"the endpoint answered {error.status_code} ({shorten(said, 160)})"
            raise NoAnswer(cause, endpoint_down=error.status_code not in (400, 413, 422)) from None
        except (openai.OpenAIError, ValueError, TypeError, AttributeError, IndexError, RecursionError):
            answer = None
        if not isinstance(answer, dict) or (answer and answer.keys().isdisjoint(question.schema["properties"])):
            raise NoAnswer("the reply was not the JSON that was asked for")
        return json.dumps(answer)
