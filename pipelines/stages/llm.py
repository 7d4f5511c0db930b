"""The LLM method: one question for each note with empty fields, a few at once, and each answer kept."""

import json
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cached_property
from itertools import combinations
from threading import Event, Thread
from typing import TYPE_CHECKING, NamedTuple

from extractors.evidence import Extraction
from extractors.llm.grounding import grounded
from extractors.llm.question import Question, askable, question_for
from extractors.machine_readable import NOTE_KEYS
from extractors.note import Problem
from index_store.llm_cache import LlmCache, open_llm_cache
from ontology_packs.confidence import DECLARED
from ontology_packs.fields import Field
from pipelines.stages.method import EntityFile, Filling, Gap, Save
from pipelines.stages.recipe import LlmOptions

if TYPE_CHECKING:
    from extractors.llm.endpoint import Endpoint

_FILLED_SINCE = 2
_GIVE_UP_AFTER = 3  # failures of the endpoint itself, in a row


class _Ask(NamedTuple):
    gap: Gap
    entry: EntityFile

    @property
    def fields(self) -> list[Field]:
        """Only the primary note gives the keys that any note might use for itself."""
        role = self.entry.role
        return [f for f in self.gap.fields if role == "primary" or (role == "member" and f.name not in NOTE_KEYS)]


def ask_llm(filling: Filling, gaps: Iterable[Gap], save: Save) -> dict[str, int]:
    options = filling.recipe.llm
    assert options
    with open_llm_cache(filling.locations) as cache:
        session = _Session(options, filling.runner.stop, cache, save)
        for gap in gaps:
            for entry in gap.files:
                session.collect(leave=options.concurrency - 1)
                session.start(_Ask(gap, entry))
        session.collect(leave=0)
    counts, warn = session.counts, filling.runner.progress.warn
    if counts["failed"]:
        causes = "; ".join(f"{cause}: {number}" for cause, number in session.causes.most_common(3))
        warn(f"The LLM gave no answer for {counts['failed']} notes ({causes}). The next run tries again.")
    if counts["deferred"]:
        cause = "the endpoint kept failing" if session.gave_up else f"--llm-max-calls is {options.max_calls}"
        warn(f"{counts['deferred']} notes were not put to the LLM, because {cause}. The next run goes on.")
    return {f"LLM {name}": number for name, number in counts.items()}


def _in_background(endpoint: "Endpoint", question: Question) -> Future[str]:
    """In a daemon thread: a pool's threads would hold up Ctrl-C until the endpoint answers."""
    answer = Future[str]()

    def ask() -> None:
        try:
            answer.set_result(endpoint.ask(question))
        except Exception as error:  # whoever takes the result raises it
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return answer


class _Session:
    def __init__(self, options: LlmOptions, stop: Event, cache: LlmCache, save: Save) -> None:
        self.counts = dict.fromkeys(("calls", "cached", "accepted", "rejected", "failed", "deferred"), 0)
        self.causes, self.gave_up = Counter[str](), False
        self._options = options
        self._model = options.model
        self._stop = stop
        self._cache = cache
        self._save = save
        self._failures_in_a_row = 0
        self._running: dict[Future[str], tuple[_Ask, Question]] = {}

    def start(self, ask: _Ask) -> None:
        question = question_for(ask.entry.note, ask.gap.entity_type, ask.fields)
        if question is None:
            self._save(*ask, Extraction())
        elif (answer := self._earlier_answer(ask, question)) is not None:
            self.counts["cached"] += 1
            self._accept(ask, answer)
        elif self.gave_up or self.counts["calls"] >= self._options.max_calls:
            self.counts["deferred"] += 1
            self._leave_open(ask, "it has not been asked yet")
        else:
            self.counts["calls"] += 1
            self._running[_in_background(self._endpoint, question)] = ask, question

    def _earlier_answer(self, ask: _Ask, question: Question) -> str | None:
        """One that also covers fields which a rule or a model has filled since will do."""
        if (answer := self._cache.get(question.key(self._model))) is not None:
            return answer
        entity_type, names = ask.gap.entity_type, {field.name for field in ask.fields}
        found = [item for entry in ask.gap.files for item in entry.evidence]
        inferred = sorted({item.field for item in found} - {item.field for item in found if item.method == DECLARED})
        for more in (more for count in range(1, _FILLED_SINCE + 1) for more in combinations(inferred, count)):
            wider = question_for(
                ask.entry.note, entity_type, [f for f in askable(entity_type) if f.name in {*names, *more}]
            )
            if wider and (answer := self._cache.get(wider.key(self._model))) is not None:
                return json.dumps({name: claim for name, claim in json.loads(answer).items() if name not in more})
        return None

    def collect(self, leave: int) -> None:
        while len(self._running) > leave and not self._stop.is_set():
            for future in wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                self._finish(*self._running.pop(future), future)

    @cached_property
    def _endpoint(self) -> "Endpoint":
        from extractors.llm.endpoint import Endpoint

        options = self._options
        return Endpoint(options.url, options.model, options.key, options.timeout, options.max_tokens)

    def _finish(self, ask: _Ask, question: Question, future: Future[str]) -> None:
        from extractors.llm.endpoint import NoAnswer

        try:
            answer = future.result()
        except NoAnswer as failure:
            self.counts["failed"] += 1
            self.causes[str(failure)] += 1
            self._failures_in_a_row = self._failures_in_a_row + 1 if failure.endpoint_down else 0
            self.gave_up |= self._failures_in_a_row >= _GIVE_UP_AFTER
            self._leave_open(ask, str(failure))
        else:
            self._failures_in_a_row = 0
            self._cache.put(question.key(self._model), self._model, answer)
            self._accept(ask, answer)

    def _accept(self, ask: _Ask, answer: str) -> None:
        evidence, rejected = grounded(answer, ask.entry.note, ask.gap.entity_type, ask.fields)
        self.counts["accepted"] += len(evidence)
        self.counts["rejected"] += rejected
        self._save(*ask, Extraction(evidence))

    def _leave_open(self, ask: _Ask, cause: str) -> None:
        problem = Problem("llm_failed", 1, f"The LLM has not read this note: {cause}. The next run tries again.")
        self._save(*ask, Extraction(problems=[problem]))
