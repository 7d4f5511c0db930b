"""A cached result is keyed on its own code, its libraries, and the stages before it."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import packages_distributions

import grimp
import pytest

from extractors.patterns import extract_patterns, independent_parts
from extractors.readers import read_attachment
from ontology_packs.loading import load_catalog
from ontology_packs.sources import read_pack
from pipelines.stages import versions
from pipelines.stages.methods import METHODS
from pipelines.stages.order import stages
from pipelines.stages.run import Run
from tests.support.examples import EXAMPLES
from tests.support.notes import note
from tests.support.paths import ROOT

CODES = {name: code for name, code in vars(versions).items() if isinstance(code, versions.Code) and name[0] != "_"}
NOT_OF_EXTRACTORS = {"DECISION_LOG", "PUBLISHER", "EMBEDDER"}
DECIDE_NO_RESULT = {"openai", "threadpoolctl"}


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("extractors", "ontology_packs", include_external_packages=True, cache_dir=None)


@pytest.fixture(scope="module")
def distributions():
    return packages_distributions()


@pytest.mark.parametrize("name", sorted(CODES.keys() - NOT_OF_EXTRACTORS))
def test_a_list_holds_all_that_its_extractors_import(graph, distributions, name):
    code = CODES[name]

    def is_listed(module):
        return any(f"{module}.".startswith(f"{listed}.") for listed in code.modules)

    own = [module for module in graph.modules if module.startswith("extractors") and is_listed(module)]
    reached = set().union(*map(graph.find_upstream_modules, own)) - set(sys.stdlib_module_names) - DECIDE_NO_RESULT
    ours = {module for module in reached if module.startswith(("extractors", "ontology_packs"))}
    libraries = {distributions[module][0].lower().replace("-", "_") for module in reached - ours}
    assert [module for module in ours if not is_listed(module)] == []
    assert libraries - set(code.libraries) == set()


def changed_by(folder, change):
    """The names of the versions that differ in a copy of the source, once it is changed."""
    for package in ("extractors", "index_store", "ontology_packs", "pipelines"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    change(folder)
    script = f"from pipelines.stages import versions; print(*(getattr(versions, n).version for n in {list(CODES)}))"
    environment = os.environ | {"PYTHONPATH": str(folder)}
    found = subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment, text=True).split()
    return {name for name, version in zip(CODES, found, strict=True) if version != CODES[name].version}


@pytest.mark.parametrize(
    ("file", "changed"),
    [
        ("pipelines/runtime/progress.py", set()),
        ("extractors/patterns/english.yaml", {"PATTERNS", "LLM"}),
        ("extractors/learned/matrix.py", {"LEARNER"}),
        ("extractors/readers/pdf/document.py", {"READERS"}),
    ],
)
def test_an_edit_changes_only_the_versions_of_its_own_code(tmp_path, file, changed):
    def edit(root):
        (root / file).write_text((root / file).read_text(encoding="utf-8") + "\n# edited", encoding="utf-8")

    assert changed_by(tmp_path, edit) == changed


def test_a_librarys_upgrade_changes_the_versions_of_its_users(tmp_path):
    assert changed_by(tmp_path, lambda root: (root / "pypdfium2-99.0.dist-info").mkdir()) == {"READERS"}


def pots(**fields):
    cone = {"type": "integer", "learn": True}
    glaze = {"type": "text", "prose": {"regexRules": [{"name": "glazed", "regex": r"glazed (?P<value>\w+)"}]}}
    pot = {"members": [{"folder": "Pots"}], "attachments": True, "fields": {"cone": cone, "glaze": glaze} | fields}
    return {"objectTypes": {"pot": pot}}


@pytest.fixture
def studio(vault):
    notes = {f"Pots/{n}.md": note(f"Fired to cone {n}, and glazed blue.", cone=n) for n in range(4)}
    return vault.publish(notes | {"Pots/jug.txt": "A jug, glazed red, from Stoke."}, packs=[vault.pack(pots())])


def work_of(vault):
    run = Run(vault.locations)
    return {(stage.key.name, name): count for stage in stages() for name, count in stage.run(run).metadata.items()}


def test_new_rules_retrain_the_models_that_they_feed(studio, monkeypatch):
    changed = [replace(method, version="next") if method.feeds_learner else method for method in METHODS]
    monkeypatch.setattr("pipelines.stages.methods.METHODS", changed)
    assert work_of(studio)["field_models", "models trained"] == 1


def test_a_field_without_rules_runs_no_rule_again(studio):
    studio.pack(pots(height={"type": "number", "learn": True}))
    work = work_of(studio)
    assert work["pattern_values", "notes extracted"] == 0
    assert work["pattern_values", "attachments extracted"] == 0


def test_a_new_learned_field_trains_its_own_model_and_no_other(studio):
    studio.publish(packs=[studio.pack(pots(height={"type": "number", "learn": True}))])
    assert studio.report["modelsTrained"] == 1


def test_a_field_with_regex_rules_runs_its_own_rules_and_no_others(studio, monkeypatch):
    read = set()

    def extract(document, entity_type):
        read.update(entity_type.fields)
        return extract_patterns(document, entity_type)

    changed = [replace(method, extract=extract) if method.name == "pattern" else method for method in METHODS]
    monkeypatch.setattr("pipelines.stages.methods.METHODS", changed)
    town = {"type": "text", "prose": {"regexRules": [{"name": "from", "regex": r"from (?P<value>\w+)"}]}}
    studio.publish(packs=[studio.pack(pots(town=town))])
    assert read == {"town"}
    assert studio.explain("Pots/jug.txt", "town").value == "Stoke"


def test_rules_give_the_same_values_in_parts_as_together():
    [contract] = load_catalog((read_pack("contracts"),))
    for file in (EXAMPLES / "contracts").rglob("*.pdf"):
        document = read_attachment(file.name, file.read_bytes(), ocr=False)
        apart = [item for part in independent_parts(contract) for item in extract_patterns(document, part).evidence]
        together = extract_patterns(document, contract).evidence
        assert together
        assert sorted(apart, key=repr) == sorted(together, key=repr)
