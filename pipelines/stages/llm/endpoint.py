"""The LLM method, as an endpoint reads: questions about each file with empty fields, a few at once."""

import json
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import cached_property
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, NamedTuple

from extractors.evidence import Extraction
from extractors.llm.claims import ENDPOINT, Ungrounded, claims_in, evidence_for, not_found, prose_to_read
from extractors.llm.passages import Nearness, Passages
from extractors.llm.question import ModelQuestion, question_for
from extractors.llm.simple_question import can_be_asked_simply, passage_for, simple_question, with_quote
from extractors.machine_readable import NOTE_KEYS
from extractors.note import Problem
from index_store.reads.examples import published_quotes
from index_store.stores.llm_cache import LlmCache, open_llm_cache
from ontology_packs.fields import Field
from pipelines.stages.extracting.declaration import EntityFile, Filling, Save, UnfilledEntity
from pipelines.stages.llm.answers import RANKED, Answers, ModelAnswer
from pipelines.stages.llm.nearness import VectorNearness
from pipelines.stages.recipe import LlmOptions

if TYPE_CHECKING:
    from extractors.llm.endpoint import Endpoint, NoAnswer

CALL_CHARACTERS = 32_000  # of passages, which is about 7,000 tokens
PART_CHARACTERS = 12_000  # of a whole reading
_GIVE_UP_AFTER = 3  # failures of the endpoint itself, in a row
_CAUSES_SHOWN = 3
_STOP_CHECK_SECONDS = 0.5

Quotes = Mapping[tuple[str, str], Sequence[str]]  # of the examples, by type and field


class _Call(NamedTuple):
    """One question to the endpoint: some passages of a file, and the fields that they are shown for."""

    reading: "FileReading"
    portion: str
    shown: dict[Field, set[int]]  # the positions of each field's passages
    is_simple: bool = False  # it shows one passage for one field

    @property
    def positions(self) -> set[int]:
        """The positions of all the passages that it shows."""
        return set().union(*self.shown.values())

    def question(self) -> ModelQuestion:
        passages = self.reading.passages
        if self.is_simple:
            [(field, [position])] = self.shown.items()
            return simple_question(field, passages, position)
        texts = [passages.text_at(span) for span in passages.joined(self.positions)]
        return question_for(self.reading.unfilled.entity_type, list(self.shown), texts)

    def answer_for(self, field: Field, reply: dict[str, Any]) -> Any:
        """The part of the endpoint's reply that is about one field."""
        if self.is_simple:
            [position] = self.positions
            return with_quote(reply, field, self.reading.passages, position)
        return reply.get(field.name)

    def halves(self) -> list["_Call"]:
        """Two calls, each for half of its fields."""
        items = list(self.shown.items())
        middle = len(items) // 2
        return [self._replace(shown=dict(items[:middle])), self._replace(shown=dict(items[middle:]))]


class FileReading:
    """One file, the fields that it is read for, and the calls that this still takes."""

    def __init__(
        self, unfilled: UnfilledEntity, entry: EntityFile, options: LlmOptions, cache: LlmCache, nearness: Nearness
    ) -> None:
        self.unfilled = unfilled
        self.entry = entry
        self.passages = Passages(entry.note, prose_to_read(entry.note), nearness)
        # The two questions keep their answers apart, or one's "not found" would stand for the other's.
        model = f"{options.model} (simple)" if options.simple else options.model
        self.answers = Answers(cache, model, unfilled, entry, self.passages.prose)
        self.open_calls = 0
        self.failure: str | None = None
        self._is_whole = options.whole
        self._is_simple = options.simple
        # Only the primary note gives the keys that any note might use for itself.
        wanted = [field for field in unfilled.fields if options.reads(unfilled.entity_type.name, field.name)]
        own = [field for field in wanted if entry.role == "primary" or field.name not in NOTE_KEYS]
        self.fields = own if entry.role != "mention" and self.passages.size else []

    def calls(self, quotes: Quotes) -> Iterator[_Call]:
        """The calls for the answers that the cache lacks."""
        self.answers.adopt_earlier(self.fields)
        if self._parts:
            yield from self._whole_calls()
            return
        simple = [field for field in self.fields if self._is_simple and can_be_asked_simply(field)]
        yield from self._simple_calls(simple, quotes)
        yield from self._ranked_calls([field for field in self.fields if field not in simple], quotes)

    def extraction(self) -> tuple[Extraction, int]:
        """What the answers give, and how many values they claimed that the text does not bear out."""
        extraction = Extraction()
        rejected = 0
        for field in self.fields:
            portions = [RANKED] if self._is_settled(field) else [RANKED, *self._parts]
            rejected += self._add(extraction, field, portions)
        if self.failure:
            message = f"The LLM has not read this note: {self.failure}. The next run tries again."
            extraction.problems.append(Problem("llm_failed", 1, message))
        return extraction, rejected

    def _whole_calls(self) -> Iterator[_Call]:
        """A call for each part of the file. It leaves out the fields that the best passages have answered."""
        unfound = [field for field in self.fields if not self._is_settled(field)]
        for portion, positions in self._parts.items():
            if lacking := [field for field in unfound if not self.answers.get(field, portion)]:
                yield _Call(self, portion, {field: set(positions) for field in lacking})

    def _ranked_calls(self, fields: list[Field], quotes: Quotes) -> Iterator[_Call]:
        """Calls that show each field's best passages, with as many fields in each as fit."""
        call = _Call(self, RANKED, {})
        for field in fields:
            if self.answers.get(field, RANKED):
                continue
            chosen = self.passages.chosen_for(field, self._examples(field, quotes))
            characters = self.passages.share_of(call.positions | chosen) * self.passages.size
            if call.shown and characters > CALL_CHARACTERS:
                yield call
                call = _Call(self, RANKED, {})
            call.shown[field] = chosen
        if call.shown:
            yield call

    def _simple_calls(self, fields: list[Field], quotes: Quotes) -> Iterator[_Call]:
        """A call for each field, with its one best passage. A field without any is stored as not found."""
        for field in fields:
            answer = self.answers.get(field, RANKED)
            if answer and answer.share:  # where nothing was shown, a new alias may find a passage
                continue
            position = passage_for(field, self.passages, self._examples(field, quotes))
            if position is not None:
                yield _Call(self, RANKED, {field: {position}}, is_simple=True)
            elif not answer:
                self.answers.put(field, RANKED, ModelAnswer(given=None, share=0.0))

    def _examples(self, field: Field, quotes: Quotes) -> Sequence[str]:
        return quotes.get((self.unfilled.entity_type.name, field.name), ())

    @cached_property
    def _parts(self) -> dict[str, list[int]]:
        """The positions of the passages in each part of a whole reading, by the part's name. Empty for any other."""
        if not self._is_whole:
            return {}
        ranked = (self.answers.get(field, RANKED) for field in self.fields)
        if self.passages.is_small and all(not answer or answer.share >= 1 for answer in ranked):
            return {}  # a small document is shown whole anyway
        return {f"part {number}": part for number, part in enumerate(self.passages.in_parts(PART_CHARACTERS))}

    def _is_settled(self, field: Field) -> bool:
        """Whether its best passages gave a value that more text would not add to."""
        found = Extraction()
        self._add(found, field, [RANKED])
        return not field.spec.is_list and any(item.quote for item in found.evidence)

    def _add(self, extraction: Extraction, field: Field, portions: list[str]) -> int:
        """Adds what the answers on these portions give for a field, and returns how many values it rejected."""
        answers = {portion: answer for portion in portions if (answer := self.answers.get(field, portion))}
        claims = [claim for answer in answers.values() for claim in claims_in(answer.given)]
        evidence = []
        for claim in filter(None, claims):
            with suppress(Ungrounded):
                evidence.append(evidence_for(field, claim, self.entry.note, self.passages.prose, ENDPOINT))
        rejected = len(claims) - len(evidence)
        quoted = []
        for item in evidence:
            if item.quote and item not in quoted:
                quoted.append(item)
        is_complete = all(portion in answers for portion in portions if portion != RANKED)
        if quoted:
            extraction.evidence += quoted
        elif answers and is_complete:
            if evidence and not rejected:  # it is a "no", which counts unless a "yes" may have been rejected
                extraction.evidence.append(evidence[0])
            was_read_whole = len(portions) > 1
            share = 1.0 if was_read_whole else answers[RANKED].share
            extraction.passed_over.append(not_found(field, ENDPOINT, share))
        return rejected


def ask_llm(filling: Filling, unfilled_entities: Iterable[UnfilledEntity], save: Save) -> dict[str, int]:
    """Asks the endpoint about each file of these entities, saves what it gives, and returns the run's counts."""
    options = filling.recipe.llm
    assert options
    nearness = VectorNearness(filling.locations, filling.recipe.settings, embeds_missing=True)
    with open_llm_cache(filling.locations) as cache:
        session = _Session(options, filling.runner.stop, published_quotes(filling.locations), save)
        for unfilled in unfilled_entities:
            for entry in unfilled.files:
                session.read(FileReading(unfilled, entry, options, cache, nearness))
        session.finish()
    counts = session.counts
    warn = filling.runner.progress.warn
    if counts["failed"]:
        causes = "; ".join(f"{cause}: {number}" for cause, number in session.causes.most_common(_CAUSES_SHOWN))
        warn(f"The LLM gave no answer for {counts['failed']} notes ({causes}). The next run tries again.")
    if counts["deferred"]:
        cause = "the endpoint kept failing" if session.gave_up else f"--llm-max-calls is {options.max_calls}"
        warn(f"{counts['deferred']} notes were not put to the LLM, because {cause}. The next run goes on.")
    return {f"LLM {name}": number for name, number in counts.items()}


def _in_background(endpoint: "Endpoint", question: ModelQuestion) -> Future[str]:
    """Asks a question in a daemon thread. A pool's threads would hold up Ctrl-C until the endpoint answers."""
    answer = Future[str]()

    def ask() -> None:
        try:
            answer.set_result(endpoint.ask(question))
        except Exception as error:  # whoever takes the result raises it
            answer.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return answer


class _Session:
    """One run's calls, within its limits."""

    def __init__(self, options: LlmOptions, stop: Event, quotes: Quotes, save: Save) -> None:
        self.counts = dict.fromkeys(("calls", "cached", "accepted", "rejected", "failed", "deferred"), 0)
        self.causes = Counter[str]()
        self.gave_up = False
        self._options = options
        self._stop = stop
        self._quotes = quotes
        self._save = save
        self._failures_in_a_row = 0
        self._waiting = deque[_Call]()
        self._running: dict[Future[str], _Call] = {}

    def read(self, reading: FileReading) -> None:
        """Starts a file's calls, and returns when the last has started. A file that needs none is saved at once."""
        calls = list(reading.calls(self._quotes))
        reading.open_calls = len(calls)
        if not calls:
            if reading.fields:
                self.counts["cached"] += 1
            self._conclude(reading)
        self._waiting += calls
        while self._waiting and not self._stop.is_set():
            self._step()

    def finish(self) -> None:
        """Waits for all calls, unless the run is stopped."""
        while (self._waiting or self._running) and not self._stop.is_set():
            self._step()

    def _step(self) -> None:
        """Starts a waiting call if there is room for it, or else takes the answers that have come."""
        if self._waiting and len(self._running) < self._options.concurrency:
            self._start(self._waiting.popleft())
            return
        for future in wait(self._running, timeout=_STOP_CHECK_SECONDS, return_when=FIRST_COMPLETED).done:
            self._take(self._running.pop(future), future)

    def _start(self, call: _Call) -> None:
        if self.gave_up or self.counts["calls"] >= self._options.max_calls:
            self._end(call, "deferred", "it has not been asked yet")
        else:
            self.counts["calls"] += 1
            self._running[_in_background(self._endpoint, call.question())] = call

    @cached_property
    def _endpoint(self) -> "Endpoint":
        from extractors.llm.endpoint import Endpoint

        options = self._options
        return Endpoint(options.url, options.model, options.key, options.timeout, options.max_tokens)

    def _take(self, call: _Call, future: Future[str]) -> None:
        """Stores the answers of a call that has ended."""
        from extractors.llm.endpoint import NoAnswer

        try:
            answer = json.loads(future.result())
        except NoAnswer as failure:
            self._take_failure(call, failure)
            return
        self._failures_in_a_row = 0
        share = call.reading.passages.share_of(call.positions)
        for field in call.shown:
            call.reading.answers.put(field, call.portion, ModelAnswer(call.answer_for(field, answer), share))
        self._end(call)

    def _take_failure(self, call: _Call, failure: "NoAnswer") -> None:
        """Splits a call that was too long, if each half would show less. Any other has failed."""
        halves = call.halves()
        if failure.too_long and all(half.shown and half.positions < call.positions for half in halves):
            call.reading.open_calls += 1  # two take the place of one
            self._waiting += halves
            return
        self.causes[str(failure)] += 1
        if failure.endpoint_down:
            self._failures_in_a_row += 1
        else:
            self._failures_in_a_row = 0
        if self._failures_in_a_row >= _GIVE_UP_AFTER:
            self.gave_up = True
        self._end(call, "failed", str(failure))

    def _end(self, call: _Call, count: str | None = None, failure: str | None = None) -> None:
        """Closes a call, and saves its file after the last. A file's first `failure` is counted under `count`."""
        reading = call.reading
        if count and not reading.failure:
            self.counts[count] += 1
            reading.failure = failure
        reading.open_calls -= 1
        if not reading.open_calls:
            self._conclude(reading)

    def _conclude(self, reading: FileReading) -> None:
        """Saves what a file's answers give."""
        extraction, rejected = reading.extraction()
        self.counts["accepted"] += len(extraction.evidence)
        self.counts["rejected"] += rejected
        self._save(reading.unfilled, reading.entry, extraction)
