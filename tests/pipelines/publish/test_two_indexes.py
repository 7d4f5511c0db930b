"""Two indexes of one vault, updated at different moments, always equal one that has no past.

Beside them stands the truth: which document each file is, and which one each decision was made on.
"""

import os
import random
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from tests.support.notes import note
from tests.support.vaults import Vault

IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"
DAGSTER_RUNS = count()
MAX_DAGSTER_RUNS = 200 if IS_LONG else 1  # each takes seconds to start

FIELDS = {"cone": {"type": "number"}, "glaze": {"type": "text"}, "fired": {"type": "date", "learn": True}}
PACK = {
    "objectTypes": {
        "pot": {"members": [{"folder": "Pots"}], "attachments": True, "fields": FIELDS},
    }
}
FORM = [f"Step {number} of the firing log is to be filled in." for number in range(8)]
TAUGHT = {
    f"Pots/taught/{day}.md": note(
        f"It was thrown on 2020-01-{day:02}.\n\nIt came out of the kiln on 2021-03-{day:02}.", fired=f"2021-03-{day:02}"
    )
    for day in range(1, 25)
}
STEMS = st.sampled_from(["Pots/a", "Pots/b", "Pots/Current", "Pots/x/a", "Pots/x/scan"])
PICKS = st.integers(0, 99)
MACHINES = st.integers(0, 1)


@dataclass
class Document:
    own: list[str]  # the lines that were written into it, beside any form
    has_form: bool
    # Itself, and each document that it was ever a copy of or had the same text as. Files cannot tell those apart.
    kin: set[int] = field(default_factory=set)

    @property
    def text(self):
        return "\n\n".join([*(FORM if self.has_form else []), *self.own]) + "\n"


class TwoIndexes(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.machines = [Vault(self.folder / name, self.folder / "vault") for name in ("one", "two")]
        self.root = self.machines[0].root
        self.packs = [Vault(self.folder).pack(PACK)]
        self.files = {}
        self.numbers = count(1)
        self.decided = {}  # by a value that is decided only once: its document
        self.blank_at = {}  # by such a value, the path at which a document with no text of its own was decided
        self.adopted = defaultdict(set)  # by such a value, the documents that were later decided at that path
        self.draw = random.Random(0)

    def sentence(self):
        words = ["".join(self.draw.choices("abcdefghiklmnoprstuvw", k=7)) for _ in range(6)]
        return " ".join(words).capitalize() + "."

    def new_document(self, has_form, lines):
        own = [self.sentence() for _ in range(lines)]
        if lines > 2:
            own.append(f"It came out of the kiln on 2022-05-{self.draw.randint(1, 28):02}.")
        return Document(own, has_form, {next(self.numbers)})

    def put(self, path, document):
        for other in self.files.values():
            if other.text == document.text:
                other.kin |= document.kin
                document.kin |= other.kin
        self.files[path] = document
        self.machines[0].write({path: document.text})

    def take(self, path):
        (self.root / path).unlink()
        return self.files.pop(path)

    def pick(self, number):
        return sorted(self.files)[number % len(self.files)]

    @initialize(learns=st.booleans())
    def start(self, learns):
        form = {"Templates/Pot.md": "\n\n".join(FORM), "Pots/form.txt": "\n\n".join([*FORM, "A specimen."])}
        self.machines[0].write(form | (TAUGHT if learns else {}))
        self.put("Pots/Current.md", self.new_document(has_form=True, lines=3))
        self.put("Pots/x/scan.txt", self.new_document(has_form=True, lines=3))
        self.put("Pots/a.md", self.new_document(has_form=True, lines=0))
        for machine in self.machines:
            machine.publish(packs=self.packs)
        for number in range(3):
            self.decide(number % 2, number)

    @rule(stem=STEMS, kind=st.sampled_from([".md", ".md", ".txt"]), has_form=st.booleans(), lines=st.integers(0, 4))
    def write(self, stem, kind, has_form, lines):
        """Also over another document, and as the attachment of a note of the same name."""
        self.put(stem + kind, self.new_document(has_form, lines))

    @precondition(lambda self: self.files)
    @rule(number=PICKS, dropped=st.integers(0, 2))
    def edit(self, number, dropped):
        path = self.pick(number)
        document = self.files[path]
        document.own = [*document.own[dropped:], self.sentence()]
        self.put(path, document)

    @precondition(lambda self: self.files)
    @rule(number=PICKS, stem=STEMS, is_name_reused=st.booleans())
    def rename(self, number, stem, is_name_reused):
        path = self.pick(number)
        document = self.take(path)
        if is_name_reused:
            self.put(path, self.new_document(document.has_form, lines=3))
        self.put(stem + Path(path).suffix, document)

    @precondition(lambda self: self.files)
    @rule(first=PICKS, second=PICKS)
    def swap(self, first, second):
        one = self.pick(first)
        other = self.pick(second)
        if one != other and Path(one).suffix == Path(other).suffix:
            documents = self.take(one), self.take(other)
            self.put(other, documents[0])
            self.put(one, documents[1])

    @precondition(lambda self: self.files)
    @rule(number=PICKS, stem=STEMS)
    def copy(self, number, stem):
        path = self.pick(number)
        document = self.files[path]
        self.put(stem + Path(path).suffix, Document(list(document.own), document.has_form, document.kin))

    @precondition(lambda self: self.files)
    @rule(number=PICKS)
    def delete(self, number):
        self.take(self.pick(number))

    @precondition(lambda self: self.files)
    @rule(machine=MACHINES, number=PICKS)
    def decide(self, machine, number):
        vault = self.machines[machine].publish()
        with vault.open() as memory:
            path = memory.explain(self.pick(number)).path
        value = next(self.numbers)
        vault.decide(path, "cone", value)
        assert vault.explain(path, "cone").value == value
        self.decided[value] = self.files[path]
        if not self.files[path].own:
            self.blank_at[value] = path

    @precondition(lambda self: self.files)
    @rule(machine=MACHINES, number=PICKS, kind=st.sampled_from(["none", "example", "undo"]))
    def decide_otherwise(self, machine, number, kind):
        vault = self.machines[machine].publish()
        path = self.pick(number)
        for value, blank_path in self.blank_at.items():
            if blank_path == path:
                self.adopted[value] |= self.files[path].kin
        if kind == "none":
            vault.decide(path, "glaze", none=True)
        elif kind == "example":
            vault.decide(path, "fired", "2022-05-01")
        elif any(made.standing != "undone" for made in vault.explain(path, "cone").decisions or ()):
            vault.decide(path, "cone", undo=True)

    @rule(machine=MACHINES)
    def update(self, machine):
        self.check([self.machines[machine].publish()])

    @rule(machine=MACHINES)
    def update_through_dagster(self, machine):
        if next(DAGSTER_RUNS) < MAX_DAGSTER_RUNS:
            self.machines[machine].run("index", "--verify")
            self.check([self.machines[machine]])

    def check(self, vaults):
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        fresh = Vault(self.folder / "fresh", self.root).publish(packs=self.packs)
        for vault in vaults:
            content = vault.content()
            for table, rows in fresh.content().items():
                assert content[table] == rows, table
        with fresh.open() as memory:
            for hit in memory.query({"schema": "pot", "limit": 200}).hits:
                if value := hit.fields.get("cone"):
                    entity = memory.explain(hit.entity_id)
                    paths = [*entity.paths, *(entity.attachments or ())]
                    assert any(self.may_be(value, path) for path in paths), f"{value} is served on {paths}"

    def may_be(self, value, path):
        """A blank note that was replaced looks just like one that was filled in."""
        if self.blank_at.get(value) == path:
            return True
        return path in self.files and bool(self.files[path].kin & (self.decided[value].kin | self.adopted[value]))

    def teardown(self):
        try:
            if self.decided:
                self.check([machine.publish() for machine in self.machines])
        finally:
            shutil.rmtree(self.folder)


TestTwoIndexes = TwoIndexes.TestCase
TestTwoIndexes.settings = settings(
    max_examples=150 if IS_LONG else 4,
    stateful_step_count=40 if IS_LONG else 20,
    phases=[Phase.generate, Phase.shrink] if IS_LONG else [Phase.generate],
)
