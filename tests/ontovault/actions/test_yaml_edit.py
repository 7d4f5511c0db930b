"""Setting a key of a note's frontmatter changes no other byte."""

import shutil

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.parsing.parser import parse_note
from ontology_packs.fields import as_typed
from ontovault.actions.editing.yaml_edit import NoteText
from recall import BadUserInput


def edited(text, **values):
    note_text = NoteText(text)
    note_text.set(values, str.__eq__)
    return str(note_text)


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("k:   1  # why", 2, "k:   2  # why"),
        ("k: 'a'", "it's", "k: 'it''s'"),
        ("k:  # why", "NO", "k: 'NO'  # why"),
        ("k:\n  - a\n  - b\n# next", ["c", "[[D]]"], 'k:\n  - c\n  - "[[D]]"\n# next'),
        ("k: # why\n- a", 1, "k: 1 # why"),
        ("k: |\n  one\n  two\n", "a\nb", 'k: "a\\nb"\n'),
        ("k: [[Home]]", "2031-03-09", "k: 2031-03-09"),
        ("k:\n  a: 1\n  b: [2]\n# next", None, "# next"),
        ("k: 1\nk: 2", 3, "k: 3"),
        ("k: 1", ["089", "1e3", "0o17", 89], "k: ['089', '1e3', '0o17', 89]"),
        ("k:\n- a # one\n# between\n- 'b' # two", ["a", "b", "c"], "k:\n- a # one\n# between\n- 'b' # two\n- c"),
        ("k:\n  - a # one\n  - '1' # two", [1, "a"], "k:\n  - 1\n  - a # one"),
    ],
)
def test_an_update_touches_only_its_key(before, value, after):
    around = "---\nzip: 0123\n{}\nnorway: NO\n---\n\nBody  \n"
    assert edited(around.format(before), k=value) == around.format(after)


OLD_ENTRIES = st.sampled_from(
    [
        " 0123",
        " NO  # é",
        " 'q'",
        ' "🏺"',
        "",
        " [a,   b]",
        "\n  - x\n  -  y",
        "\n- [[L]]",
        " >\n  folded",
        "\n  a: {b: 1}",
        " two\n  lines",
    ]
)
SCALARS = (
    st.text(min_size=1).filter(str.strip)
    | st.integers()
    | st.booleans()
    | st.sampled_from(["[[A]]", "no", "010", "---", "a: b"])
)


@settings(max_examples=max(300, settings.default.max_examples))
@given(
    st.lists(st.tuples(OLD_ENTRIES, st.sampled_from(["", "# comment\n", "\n"])), min_size=1, max_size=5),
    st.integers(0, 5),
    SCALARS | st.lists(SCALARS, min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "\n", "\n---\nk0: body\n"]),
)
def test_every_other_byte_stays(entries, at, value, line_end, bom, body):
    blocks = [f"k{number}:{entry}\n{after}" for number, (entry, after) in enumerate(entries)]
    head = bom + "---\n" + "".join(blocks[:at])
    tail = ("\n" + entries[at][1] if at < len(entries) else "\n") + "".join(blocks[at + 1 :]) + "---" + body
    before = (bom + "---\n" + "".join(blocks) + "---" + body).replace("\n", line_end)
    after = edited(before, **{f"k{at}": value})
    assert after.startswith(f"{head}k{at}:".replace("\n", line_end))
    assert after.endswith(tail.replace("\n", line_end))
    old = {entry.key: entry.value for entry in parse_note(before.encode()).properties}
    new = {entry.key: entry.value for entry in parse_note(after.encode()).properties}
    assert new == old | {f"k{at}": list(map(as_typed, value)) if isinstance(value, list) else as_typed(value)}


@pytest.mark.parametrize("name", ["kepano", "jzhao"])
def test_every_key_of_a_public_vault_can_be_set_alone(shared, tmp_path, name):
    keys = 0
    for file in shutil.copytree(shared / "vaults" / name, tmp_path / name).rglob("*.md"):
        before = file.read_bytes().decode()
        parsed = parse_note(file.read_bytes())
        if parsed.problems:
            with pytest.raises(BadUserInput, match="not valid YAML"):
                edited(before, added=1)
            continue
        added = edited(before, added=1)
        assert added.replace("added: 1\n", "", 1) == (before if parsed.body_start else f"---\n---\n{before}")
        block = yaml.load(before[: parsed.body_start].strip("-\n"), yaml.BaseLoader) or {}
        for entry in (entry for entry in parsed.properties if entry.source == "frontmatter"):
            lines = before.split("\n")
            changed = edited(before, **{entry.key: "new"}).split("\n")
            assert changed[: entry.line - 1] == lines[: entry.line - 1]
            assert changed[entry.line :] == lines[len(lines) - len(changed[entry.line :]) :]
            frontmatter = "\n".join(changed[1 : changed.index("---", 1)])
            assert yaml.load(frontmatter, yaml.BaseLoader) == block | {entry.key: "new"}
            keys += 1
    assert keys > 100
