"""All that decides an index beside the vault and its decisions: the code, the packs and the options."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from index_store.disk.settings import Settings
from ontology_packs.errors import BadUserInput
from ontology_packs.names import digest
from ontology_packs.sources import PackSource
from pipelines.stages.versions import ocr_is_installed, release_version

if TYPE_CHECKING:
    from ontology_packs.catalog import Catalog

LLM_SWITCH = "CLAWQL_ONTOLOGY_LLM_EXTRACTION"
LLM_URL_VARIABLE = "ONTOVAULT_LLM_URL"
LLM_MODEL_VARIABLE = "ONTOVAULT_LLM_MODEL"
LLM_KEY_VARIABLE = "ONTOVAULT_LLM_API_KEY"


@dataclass(frozen=True)
class LlmOptions:
    """The endpoint to ask, and the limits on asking it."""

    url: str
    model: str
    key: str | None = field(repr=False)
    max_calls: int
    concurrency: int
    timeout: float
    max_tokens: int
    whole: bool  # it reads all of a document for what the best passages did not give
    simple: bool  # it is asked the question for small models
    only: tuple[str, ...]  # the fields that it reads, as Type.field, unless it reads them all

    @property
    def variant(self) -> str:
        """All of these that decides a value."""
        return repr((self.model, self.whole, self.simple, self.only))

    def reads(self, type_name: str, field_name: str) -> bool:
        return not self.only or f"{type_name}.{field_name}" in self.only


@dataclass(frozen=True)
class Recipe:
    """An index's settings, with the packs as their files are now. Each part is worked out when first asked for."""

    settings: Settings
    llm_switch: bool | None = None  # for this process, over the settings and the environment
    llm_key: str | None = field(default=None, repr=False)

    @cached_property
    def packs(self) -> tuple[PackSource, ...]:
        return self.settings.pack_sources()

    @cached_property
    def catalog(self) -> "Catalog":
        from ontology_packs.loading import load_catalog

        return load_catalog(self.packs)

    @cached_property
    def llm(self) -> LlmOptions | None:
        """None while the LLM is off."""
        settings = self.settings
        switch = self._llm_switch()
        reads_all = settings.llm if switch is None else switch
        if switch is False or not (reads_all or settings.llm_fields):
            return None
        url = settings.llm_url or os.environ.get(LLM_URL_VARIABLE)
        model = settings.llm_model or os.environ.get(LLM_MODEL_VARIABLE)
        if not (url and model):
            raise BadUserInput(
                "LLM extraction needs an endpoint and a model, and has no default. Pass --llm-url and --llm-model "
                f"(or set {LLM_URL_VARIABLE} and {LLM_MODEL_VARIABLE}), or pass --no-llm."
            )
        if settings.llm_simple and settings.llm_whole:
            raise BadUserInput(
                "--llm-simple reads one passage for each field, and --llm-whole all of them. Both are remembered, so "
                "pass --no-llm-simple or --no-llm-whole."
            )
        return LlmOptions(
            url=url,
            model=model,
            key=self.llm_key or os.environ.get(LLM_KEY_VARIABLE),
            max_calls=settings.llm_max_calls,
            concurrency=settings.llm_concurrency,
            timeout=settings.llm_timeout,
            max_tokens=settings.llm_max_tokens,
            whole=settings.llm_whole,
            simple=settings.llm_simple,
            only=() if reads_all else tuple(settings.llm_fields),
        )

    @cached_property
    def version(self) -> str:
        packs = [part for source in self.packs for part in (source.name, source.text)]
        options = (self.settings.packs is None, self.llm and self.llm.variant, ocr_is_installed())
        return digest(release_version(), repr(options), *packs)

    def check(self) -> None:
        """Raises `BadUserInput` for a pack or an option that no run could use."""
        _ = self.version, self.catalog

    def _llm_switch(self) -> bool | None:
        if self.llm_switch is not None:
            return self.llm_switch
        if switch := os.environ.get(LLM_SWITCH, "").lower():
            return switch in ("1", "true", "yes", "on")
        return None
