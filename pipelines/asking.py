"""The LLM stage: asks about the fields that no other extractor filled."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from extractors.evidence import Extraction
from extractors.llm.grounding import grounded
from extractors.llm.question import Question, askable, question_for
from extractors.machine_readable import NOTE_KEYS
from extractors.note import Note, Problem
from extractors.resolution import Claim, count_declared, counts_for_entity, roles
from index_store.llm_cache import LlmCache, open_llm_cache
from index_store.stages import PARSED, StagedFile
from ontology_packs.fields import Field
from ontology_packs.names import digest
from pipelines.batches import decode_membership, decode_note, encode
from pipelines.extracting import ensure_extracted, extractions
from pipelines.indexer import Step
from pipelines.options import LLM_KEY_VARIABLE, llm_endpoint
from pipelines.reports import LlmCounts

if TYPE_CHECKING:
    from extractors.llm.endpoint import Endpoint

_GIVE_UP_AFTER = 3  # failures of the endpoint itself, in a row


class _Ask(NamedTuple):
    file: StagedFile
    note: Note
    fields: list[Field]
    question: Question | None
    asked: str  # the version of the entity's notes and of the model


def ask_llm(step: Step) -> LlmCounts | None:
    if not step.settings.llm:
        step.stages.forget_llm_results()
        return None
    ensure_extracted(step)
    with open_llm_cache(step.indexer.place) as cache:
        asking = _Asking(step, cache)
        asking.run()
    counts = step.indexer.report.llm = asking.counts
    if counts.failed:
        causes = "; ".join(f"{cause}: {number}" for cause, number in asking.causes.most_common(3))
        step.indexer.warn(f"The LLM gave no answer for {counts.failed} notes ({causes}). The next run tries again.")
    if counts.deferred:
        cause = "the endpoint kept failing" if asking.gave_up else f"--llm-max-calls is {step.settings.llm_max_calls}"
        step.indexer.warn(f"{counts.deferred} notes were not put to the LLM, because {cause}. The next run goes on.")
    return counts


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


class _Asking:
    def __init__(self, step: Step, cache: LlmCache) -> None:
        self.counts, self.causes, self.gave_up = LlmCounts(), Counter[str](), False
        self._step, self._cache = step, cache
        self._url, self._model = llm_endpoint(step.settings)
        self._endpoint: Endpoint | None = None
        self._failures_in_a_row = 0
        self._running: dict[Future[str], _Ask] = {}

    def run(self) -> None:
        settings, entities = self._step.settings, list(self._due_entities())
        with self._step.indexer.progress.track("Asking the LLM", len(entities)) as advance:
            for asked, paths in entities:
                for ask in self._asks(asked, paths):
                    self._collect(leave=settings.llm_concurrency - 1)
                    self._start(ask)
                advance(1)
            self._collect(leave=0)

    def _due_entities(self) -> Iterator[tuple[str, list[str]]]:
        rows = self._step.stages.rows(
            """SELECT type_name, entity_id, path, signature, asked FROM files LEFT JOIN llm_values USING (path)
               WHERE type_name IS NOT NULL ORDER BY 1, 2, 3"""
        )
        for _, group in groupby(rows, lambda row: row[:2]):
            notes = list(group)
            asked = digest(self._model, *(row[2] + row[3] for row in notes))
            if any(row[4] != asked for row in notes):
                yield asked, [row[2] for row in notes]

    def _asks(self, asked: str, paths: list[str]) -> Iterator[_Ask]:
        stages = self._step.stages
        files = stages.files(paths)
        found = extractions(stages, files, with_llm=False)
        role = roles(
            [
                Claim(f.path, decode_membership(f.membership or b"").inferred, count_declared(found[f.path].evidence))
                for f in files
            ]
        )
        filled = {item.field for path in paths for item in found[path].evidence if counts_for_entity(item, role[path])}
        entity_type = self._step.catalog.types[files[0].type_name or ""]
        for file in files:
            [parsed] = stages.results(PARSED, [file.parsed_key]).values()
            note, is_primary = decode_note(parsed), role[file.path] == "primary"
            fields = [
                f for f in askable(entity_type) if f.name not in filled and (is_primary or f.name not in NOTE_KEYS)
            ]
            question = None if role[file.path] == "mention" else question_for(note, entity_type, fields)
            yield _Ask(file, note, fields, question, asked)

    def _start(self, ask: _Ask) -> None:
        if ask.question is None:
            self._save(ask, Extraction())
        elif (answer := self._cache.get(ask.question.key(self._model))) is not None:
            self.counts.cached += 1
            self._accept(ask, answer)
        elif self.gave_up or self.counts.calls >= self._step.settings.llm_max_calls:
            self.counts.deferred += 1
            self._leave_open(ask, "it has not been asked yet")
        else:
            self.counts.calls += 1
            self._running[_in_background(self._connected(), ask.question)] = ask

    def _connected(self) -> "Endpoint":
        from extractors.llm.endpoint import Endpoint

        if self._endpoint is None:
            key, settings = self._step.indexer.llm_key or os.environ.get(LLM_KEY_VARIABLE), self._step.settings
            self._endpoint = Endpoint(self._url, self._model, key, settings.llm_timeout, settings.llm_max_tokens)
        return self._endpoint

    def _collect(self, leave: int) -> None:
        while len(self._running) > leave:
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                self._finish(self._running.pop(future), future)

    def _finish(self, ask: _Ask, future: Future[str]) -> None:
        from extractors.llm.endpoint import NoAnswer

        assert ask.question
        try:
            answer = future.result()
        except NoAnswer as failure:
            self.counts.failed += 1
            self.causes[str(failure)] += 1
            self._failures_in_a_row = self._failures_in_a_row + 1 if failure.endpoint_down else 0
            self.gave_up |= self._failures_in_a_row >= _GIVE_UP_AFTER
            self._leave_open(ask, str(failure))
        else:
            self._failures_in_a_row = 0
            self._cache.put(ask.question.key(self._model), self._model, answer)
            self._accept(ask, answer)

    def _accept(self, ask: _Ask, answer: str) -> None:
        evidence, rejected = grounded(answer, ask.note, self._step.catalog.types[ask.file.type_name or ""], ask.fields)
        self.counts.accepted += len(evidence)
        self.counts.rejected += rejected
        self._save(ask, Extraction(evidence))

    def _leave_open(self, ask: _Ask, cause: str) -> None:
        problem = Problem("llm_failed", 1, f"The LLM has not read this note: {cause}. The next run tries again.")
        self._save(ask, Extraction(problems=[problem]), settled=False)

    def _save(self, ask: _Ask, extraction: Extraction, *, settled: bool = True) -> None:
        self._step.stages.save_llm_result(ask.file, ask.asked if settled else None, encode(extraction))
