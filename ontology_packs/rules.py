"""The part of a pack that says how to find a field in prose."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, StringConstraints

from ontology_packs.errors import suggestion
from ontology_packs.validation import UserInput

VALUE_MARK = "{value}"
TYPES_WITH_OWN_SPELLING = ("number", "integer", "percent", "money", "duration", "date", "datetime", "enum", "boolean")

# spaCy's Matcher has no time limit, and these multiply its work.
_MAX_REPEATED_TOKENS = 2
_MAX_OPTIONAL_TOKENS = 6

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, max_length=80, pattern=r"\w")]
RuleName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


def _joined(source: Any) -> Any:
    """A regex as one text. A pack may give it as a list of parts, so that rules can share one by a YAML anchor."""
    return "".join(source) if isinstance(source, list) and all(isinstance(part, str) for part in source) else source


class WordSet(UserInput):
    among: tuple[str, ...] | None = Field(None, alias="IN")
    not_among: tuple[str, ...] | None = Field(None, alias="NOT_IN")


class TokenSpec(UserInput):
    """One token of a spaCy Matcher pattern. `VALUE` stands for the field's value, however many words spell it."""

    value: StrictBool = Field(False, alias="VALUE")
    lower: str | WordSet | None = Field(None, alias="LOWER")
    orth: str | WordSet | None = Field(None, alias="ORTH")
    is_alpha: StrictBool | None = Field(None, alias="IS_ALPHA")
    is_lower: StrictBool | None = Field(None, alias="IS_LOWER")
    is_title: StrictBool | None = Field(None, alias="IS_TITLE")
    is_upper: StrictBool | None = Field(None, alias="IS_UPPER")
    is_punct: StrictBool | None = Field(None, alias="IS_PUNCT")
    is_stop: StrictBool | None = Field(None, alias="IS_STOP")
    op: Literal["?", "*", "+", "!"] | None = Field(None, alias="OP")

    def for_spacy(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"value"})

    def lower_words(self) -> tuple[str, ...]:
        """Every word that `LOWER` names."""
        if isinstance(self.lower, WordSet):
            return (*(self.lower.among or ()), *(self.lower.not_among or ()))
        return () if self.lower is None else (self.lower,)

    def required_words(self) -> tuple[str, ...]:
        """The words of which this token must be one. Empty if it may be any other, or absent."""
        words = self.lower or self.orth
        if words is None or self.op not in (None, "+"):
            return ()
        return (words,) if isinstance(words, str) else words.among or ()


class TokenRule(UserInput):
    name: RuleName
    tokens: Annotated[tuple[TokenSpec, ...], Field(max_length=20)]

    def keywords(self) -> tuple[str, ...]:
        """The words of which a sentence must have one to match. Empty if no token requires any."""
        for token in self.tokens:
            if words := token.required_words():
                return words
        return ()


class RegexRule(UserInput):
    name: RuleName
    regex: Annotated[str, BeforeValidator(_joined)]
    within: Annotated[int, Field(gt=0)] | None = None  # characters from the start of the prose
    unless_after: str | None = None  # a regex that must not match earlier in the value's sentence
    keep: Literal["all", "first", "largest"] = "all"
    means: str | None = None  # the value, where the marked words imply one that they do not spell
    fallback: StrictBool = False  # tried only while the field has no value


class DerivedRule(UserInput):
    name: RuleName
    start: str = Field(alias="from")  # a date field of the same type
    plus: str | None = None  # a duration field


class ProseRules(UserInput):
    anchors: tuple[Phrase, ...] = ()
    bare_anchors: tuple[Phrase, ...] = ()  # anchors only where no unknown word qualifies them
    forbids: tuple[Phrase, ...] = ()  # a duration is how long a promise not to do one of these lasts
    share_of: tuple[Phrase, ...] = ()  # what a percentage may be "of"
    choices: tuple[Phrase, ...] = ()
    synonyms: dict[str, tuple[Phrase, ...]] = Field(default_factory=dict)
    token_rules: tuple[TokenRule, ...] = ()
    regex_rules: tuple[RegexRule, ...] = ()
    derived_rules: tuple[DerivedRule, ...] = ()  # tried in turn, while the field has no value
    # These describe the domain, so the fields of a type pool them.
    rivals: tuple[Phrase, ...] = ()  # other things that have numbers
    fillers: tuple[Phrase, ...] = ()  # words that may stand between an anchor and its value
    hedges: tuple[Phrase, ...] = ()  # words that keep a statement from being a fact
    peers: tuple[Phrase, ...] = ()  # what an entity of this type is called, to notice talk of another one
    drafts: tuple[Phrase, ...] = ()  # what an early version of the facts is called
    read_indented: StrictBool = False  # text from a PDF indents its paragraphs, which Markdown takes for code


def rule_problems(rules: ProseRules, field_type: str) -> list[str]:
    """What is wrong with rules that fit the format, each as `place: message`. Runs when a pack is loaded."""
    problems = []
    if rules.choices and field_type not in ("text", "name", "reference"):
        problems.append("choices: belongs only to text, name and reference fields")
    if rules.share_of and field_type != "percent":
        problems.append("shareOf: belongs only to percent fields")
    if rules.forbids and field_type != "duration":
        problems.append("forbids: belongs only to duration fields")
    if rules.derived_rules and field_type != "date":
        problems.append("derivedRules: belongs only to date fields")
    problems += [
        f"synonyms: {name!r} is not among `choices`. {suggestion(name, rules.choices)}"
        for name in rules.synonyms
        if name not in rules.choices
    ]
    has_spelling = field_type in TYPES_WITH_OWN_SPELLING or bool(rules.choices)
    for number, token_rule in enumerate(rules.token_rules):
        problems += [f"tokenRules.{number}.tokens: {problem}" for problem in _token_problems(token_rule, has_spelling)]
    for number, regex_rule in enumerate(rules.regex_rules):
        problems += [f"regexRules.{number}.{problem}" for problem in _regex_problems(regex_rule, has_spelling)]
    return problems


def derivation_problems(rules: ProseRules, types_in_prose: Mapping[str, str]) -> Iterator[str]:
    """What is wrong with a field's derived rules. `types_in_prose` has the type of each field with prose rules."""
    for number, rule in enumerate(rules.derived_rules):
        for key, name, needed in (("from", rule.start, "date"), ("plus", rule.plus, "duration")):
            if name is not None and types_in_prose.get(name) != needed:
                fitting = [other for other, kind in types_in_prose.items() if kind == needed]
                yield (
                    f"derivedRules.{number}.{key}: {name!r} is no {needed} field with prose rules. "
                    f"{suggestion(name, fitting)}"
                )


def _token_problems(rule: TokenRule, has_spelling: bool) -> Iterator[str]:
    """What is wrong with a token rule. `has_spelling` says that the field's values can be told from other words."""
    values = [token for token in rule.tokens if token.value]
    if not has_spelling:
        yield "a token rule on a text field needs `choices`"
    if len(values) != 1 or values[0].for_spacy():
        yield "exactly one token must be {VALUE: true}, with no other key"
    if not rule.keywords():
        yield "one token must name a word that is always there, with LOWER or ORTH"
    for token in rule.tokens:
        for word in token.lower_words():
            if word != word.lower() or " " in word or "-" in word[1:]:
                yield f"LOWER takes one word in lower case, so {word!r} never matches. A hyphen parts words"
    operators = [token.op for token in rule.tokens]
    if operators.count("*") + operators.count("+") > _MAX_REPEATED_TOKENS:
        yield f"at most {_MAX_REPEATED_TOKENS} tokens may repeat"
    if operators.count("?") > _MAX_OPTIONAL_TOKENS:
        yield f"at most {_MAX_OPTIONAL_TOKENS} tokens may be optional"


def _regex_problems(rule: RegexRule, has_spelling: bool) -> Iterator[str]:
    from ontology_packs.regexes import BadRegex, compile_regex

    if VALUE_MARK in rule.regex and not has_spelling:
        yield f"regex: {VALUE_MARK} on a text field needs `choices`. Or mark the value with (?P<value>...)"
    for key, source in (("regex", rule.regex), ("unlessAfter", rule.unless_after or "")):
        try:
            compiled = compile_regex(source.replace(VALUE_MARK, "(?P<value>.)"))
        except BadRegex as error:
            yield f"{key}: not a regular expression: {error}"
        else:
            if key == "regex" and "value" not in compiled.groupindex:
                yield f"regex: it must mark the value, with {VALUE_MARK} or (?P<value>...)"
