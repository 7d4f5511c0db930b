"""The stages that come before publishing, and what each is given. Every kind of run goes through this list."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from index_store.disk.locks import Lock, locked
from index_store.stores.cache import Cache, StageKey, open_cache
from index_store.vault.listing import read_note_file
from pipelines.stages import jobs
from pipelines.stages.extracting.declaration import Filling, Method, QuickMethod, SlowMethod, slow_among, stronger_than
from pipelines.stages.extracting.quick import extract_from_attachments, extract_from_notes, forget_time_outs
from pipelines.stages.extracting.slow import fill_empty_fields, has_little_to_fill
from pipelines.stages.learning.models import MODELS, train_models
from pipelines.stages.methods import DECIDED, active_methods, quick_methods, ranked_methods
from pipelines.stages.outcome import Metadata, Outcome
from pipelines.stages.reading.attachments import read_attachments
from pipelines.stages.reading.decisions import stage_decisions
from pipelines.stages.reading.notes import read_notes
from pipelines.stages.reading.parsed import ATTACHMENTS, NOTES, ReadFile
from pipelines.stages.run import Run

VAULT = "vault"


class Step(NamedTuple):
    """A part of a stage's work, and the lock that it is done under."""

    work: Callable[[Run, Cache], Metadata]
    lock: Lock | None = None
    is_slow: bool = False  # so the job that publishes the notes leaves it to the next job


class Stage(NamedTuple):
    key: StageKey
    steps: list[Step]
    inputs: list[str]  # the assets that it reads
    description: str
    kinds: tuple[str, ...]

    def run(self, run: Run) -> Outcome:
        metadata: Metadata = {}
        with open_cache(run.locations) as cache:
            for step in self.steps:
                if step.is_slow and run.job == jobs.FACTS:
                    continue
                with ExitStack() as stack:
                    if step.lock:
                        stack.enter_context(locked(run.locations, step.lock, run.runner.progress.say))
                    metadata |= step.work(run, cache)
            return Outcome(cache.data_version(self.key), metadata)


def stages() -> list[Stage]:
    notes = Stage(NOTES, [Step(_notes, Lock.INDEXING)], [VAULT], read_notes.__doc__ or "", ("python", "markdown"))
    attachments = Stage(
        ATTACHMENTS,
        [Step(_attachments, Lock.READING_ATTACHMENTS, is_slow=True)],
        [VAULT, NOTES.name],
        read_attachments.__doc__ or "",
        ("python", "pdf"),
    )
    decisions = _stage_of(DECIDED, [Step(_decisions, Lock.INDEXING)], [VAULT])
    quick = [_quick_stage(method) for method in quick_methods()]
    models = Stage(
        MODELS,
        [Step(_models, Lock.TRAINING, is_slow=True)],
        [stage.key.name for stage in (decisions, *quick)],
        train_models.__doc__ or "",
        ("scikitlearn",),
    )
    slow = [_slow_stage(method) for method in slow_among(ranked_methods())]
    return [notes, attachments, decisions, *quick, models, *slow]


def _stage_of(method: Method, steps: list[Step], inputs: list[str]) -> Stage:
    description = f"{method.description} They are {method.confidence.name}."
    return Stage(method.stage, steps, inputs, description, method.kinds)


def _quick_stage(method: QuickMethod) -> Stage:
    def from_notes(run: Run, cache: Cache) -> Metadata:
        if run.retry:
            forget_time_outs(method, run.locations, cache)
        return extract_from_notes(method, cache, run.recipe.catalog, run.runner)

    def from_attachments(run: Run, cache: Cache) -> Metadata:
        return extract_from_attachments(method, cache, run.recipe.catalog, run.runner)

    return _stage_of(method, [Step(from_notes), Step(from_attachments, is_slow=True)], [NOTES.name, ATTACHMENTS.name])


def _slow_stage(method: SlowMethod) -> Stage:
    def filling(run: Run, cache: Cache) -> Filling:
        stronger = stronger_than(method, active_methods(run.recipe))
        return Filling(run.locations, run.recipe, cache, run.runner, stronger)

    def fill(run: Run, cache: Cache) -> Metadata:
        return fill_empty_fields(method, filling(run, cache))

    def fill_if_little(run: Run, cache: Cache) -> Metadata:
        """Spares an edit a second generation. It takes no lock: at worst, two runs save the same result."""
        if run.job == jobs.FACTS and has_little_to_fill(method, filling(run, cache)):
            return fill(run, cache)
        return {}

    steps = [Step(fill, Lock.FILLING, is_slow=True)]
    if method.can_fill_early:
        steps.append(Step(fill_if_little))
    upstream = [other.stage.name for other in stronger_than(method, ranked_methods()) if other is not DECIDED]
    return _stage_of(method, steps, [*upstream, *method.needs])


def _notes(run: Run, cache: Cache) -> Metadata:
    return read_notes(cache, run.listing, _file_reader(run), run.recipe.catalog, run.runner, verify=run.verify)


def _attachments(run: Run, cache: Cache) -> Metadata:
    return read_attachments(run.locations, cache, _file_reader(run), run.runner, verify=run.verify)


def _decisions(run: Run, cache: Cache) -> Metadata:
    return stage_decisions(run.locations, run.recipe.settings, cache)


def _models(run: Run, cache: Cache) -> Metadata:
    return train_models(run.locations, cache, run.recipe.catalog, quick_methods(), run.runner)


def _file_reader(run: Run) -> ReadFile:
    return partial(read_note_file, run.locations.vault, follow_symlinks=run.recipe.settings.follow_symlinks)
