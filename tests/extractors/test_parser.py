"""A note's properties, links, tags and chunks."""

import pytest

from extractors.parsing.chunking import MAX_CHUNK
from extractors.parsing.parser import parse_note


def parse(text):
    return parse_note(text.encode())


def properties(text):
    return [(entry.key, entry.value, entry.line) for entry in parse(text).properties]


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_those_of_the_file(start, end):
    text = start + end.join(["---", "", "é: 6", "---", "", "", "größe:: 7", "KEY=8"])
    assert properties(text) == [("é", "6", 3), ("größe", "7", 7), ("KEY", "8", 8)]


def test_scalars_stay_as_typed():
    text = "---\na: no\nb: 12:30\nc: 010\nd: [[Home]]\ne: 2024-02-30\nf:\na: 1.10\n2024: on\n---\n"
    assert [value for _, value, _ in properties(text)] == [
        "no",
        "12:30",
        "010",
        "[[Home]]",
        "2024-02-30",
        None,
        "1.10",
        "on",
    ]


@pytest.mark.parametrize(
    "line", ["opened: {{time}}", "topic: Glaze: batch two", "by: @me", 'a: "open', "a: " + "[" * 9999]
)
def test_invalid_yaml_gives_its_line_and_keeps_the_body(line):
    note = parse(f"---\nfine: 1\n{line}\n---\nkiln log\ncone:: 6\n")
    assert [(problem.kind, problem.line) for problem in note.problems] == [("invalid_frontmatter", 3)]
    assert [entry.key for entry in note.properties] == ["cone"]


def test_an_alias_bomb_is_refused_and_a_plain_alias_is_read():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    assert "aliases" in parse(f"---\n{bomb}---\n").problems[0].message
    assert properties("---\na: &x 1\nb: *x\n---\n") == [("a", "1", 2), ("b", "1", 3)]


def test_an_unclosed_fence_is_reported_and_prose_between_rules_is_kept():
    assert "closes" in parse("---\ncone: 6\n\nbody").problems[0].message
    note = parse("---\nJust a thought.\n---\nmore")
    assert not note.problems
    assert "Just a thought" in "".join(chunk.heading + chunk.text for chunk in note.chunks)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("- **Cone**:: 6", {"Cone": "6"}),
        ("Fired [cone:: 6] in (kiln:: [[Big (old)]]).", {"cone": "6", "kiln": "[[Big (old)]]"}),
        ("whole:: line with [part:: 1]", {"part": "1"}),
        ("- [ ] glaze [due:: 2031-01-01]", {}),
        ("- [ ] ask for\n  [cone:: 9]\n- kiln:: big", {"kiln": "big"}),
        ("cone:: %% was 9 %% 6\nby:: A <!-- x --> B", {"cone": "6", "by": "A B"}),
        ("$$\nE = mc^2\n$$\n\nWe use std::vector here.", {}),
        ("price:: 1,200", {"price": "1,200"}),
        ("```\n[cone:: 9]\n```\n`a:: 1`\n\ncone:: 6", {"cone": "6"}),
        ("%% cone:: 6 %% and <!-- KILN=big -->", {"cone": "6", "KILN": "big"}),
        ("> [!tip] Hot\n> cone:: 6 ^ab12", {"cone": "6"}),
        ("~~cone:: 9~~", {}),
        ("lower=1\nsaid KEY=2", {}),
    ],
)
def test_inline_fields(text, fields):
    assert {key: value for key, value, _ in properties(text)} == fields


def test_links():
    note = parse(
        '---\nkiln: "[[Front]]"\n---\n[[A#head|text]] ![[b.png]] [c](c%20d.md#x) [web](https://example.org) [[#own]]\n\n'
        "| x |\n|---|\n| [[Kiln\\|oven]] |\n\n```\n[[Sample]]\n```\n%% [[Hidden]] %% $5 [[Priced]] 6$"
    )
    assert [link.target for link in note.links] == ["Front", "A", "b.png", "c d.md", "Kiln", "Hidden", "Priced"]


def test_tags_and_aliases():
    note = parse(
        "---\ntag: One, two\nalias: A, B\naliases: [C, null]\n---\n#Three/x #123 a#b `#code` $x #math$ #🏺\n# Head"
    )
    assert note.tags == ["one", "three/x", "two", "🏺"]
    assert note.aliases == ["A", "B", "C"]


def test_chunks_lose_no_words_and_leave_out_comments_and_base64():
    words = [f"w{number}" for number in range(3000)]
    note = parse(
        f"intro %% secret %%\n\n# A\n\n## B\n\n{' '.join(words)}\n\n![](data:image/png;base64,{'QUJD' * 500})\n\n## Last"
    )
    text = " ".join(chunk.text for chunk in note.chunks)
    assert [word for word in text.split() if word[0] == "w"] == words
    assert "secret" not in text
    assert "QUJD" not in text
    assert max(len(chunk.text) for chunk in note.chunks) <= MAX_CHUNK
    assert [(chunk.heading, chunk.line) for chunk in note.chunks[:2]] == [("", 1), ("A > B", 7)]
    assert note.chunks[-1].heading == "A > Last"
