"""BM25 over the keyword index, and a query's conditions on the words of a hit."""

import re
import unicodedata
from collections.abc import Iterable

from index_store.generation.snapshot import Snapshot
from index_store.search.keywords import COLUMN_WEIGHTS, UNSPACED_CHARACTER, searchable, without_accents
from ontology_packs.errors import BadUserInput, shorten
from ontology_packs.names import fold
from recall.search.scope import SearchMatch, SearchScope, best_per_subject
from recall.search.terms import Combined, Condition, SearchTerm, parse_query, wanted_terms

MAX_COMPLETIONS = 2000  # words that one prefix may stand for
# For a note whose title stands in the query. BM25 alone ranks a long note that repeats a name over that name's own.
_TITLE_BOOST = 1.5
_SCORED = f"""SELECT rowid AS id, -bm25(keyword_index, {", ".join(map(str, COLUMN_WEIGHTS))}) AS score
              FROM keyword_index WHERE keyword_index MATCH ?"""
_VOWEL_SIGN = "[\u0900-\u0963\u0966-\u0dff]"  # with the letters of Indic scripts
_ACCENTS = re.compile("[\u0300-\u036f]")


class KeywordSearch:
    """One query, put to one generation. All of the user's text reaches FTS5 in quotes."""

    def __init__(self, snapshot: Snapshot, text: str) -> None:
        self.query = parse_query(text)
        self._snapshot = snapshot
        self._text = text
        self._expressions: dict[SearchTerm, str] = {}
        self._paths: dict[SearchTerm, set[str]] = {}

    def expression(self, terms: Iterable[SearchTerm]) -> str:
        """An FTS5 query for any of the terms. It is empty if there are none."""
        return " OR ".join(map(self._expression_of, terms))

    def narrowed(self, scope: SearchScope, *, by_exclusions_alone: bool = False) -> SearchScope:
        """The part of a scope that meets the conditions. An entity holds the words of all its files."""
        required = [] if by_exclusions_alone else self.query.required
        conditions = (*required, *self.query.excluded)
        if not conditions:
            return scope
        if scope.subjects is None:
            paths = [path for (path,) in self._snapshot.rows("SELECT path FROM notes")]
        else:
            paths = list(scope.subjects)
        everything = {subject for path in paths for subject in scope.subjects_of(path)}
        passing = self._subjects_meeting(Combined("AND", conditions), scope, everything)
        pairs = [(path, subject) for path in paths for subject in scope.subjects_of(path) if subject in passing]
        # An entity is shown by a file that holds what was required, where it has one.
        terms = [term for condition in required for term in wanted_terms(condition)]
        with_terms = {path for term in terms for path in self._paths_with(term)}
        has_such_file = {subject for path, subject in pairs if path in with_terms}
        return SearchScope.of(
            (path, subject) for path, subject in pairs if path in with_terms or subject not in has_such_file
        )

    def matches(self, scope: SearchScope, window: int | None = None) -> list[SearchMatch]:
        """The matches in a scope that is already narrowed, best first. A `window` says how many suffice."""
        rows = []
        if expression := self.expression(self.query.ranking):
            best = f"ORDER BY score DESC LIMIT {window}" if window and scope.subjects is None else ""
            sql = f"SELECT path, title, score FROM ({_SCORED} {best}) CROSS JOIN notes USING (id)"
            rows = self._snapshot.rows(sql, [expression])
        words = fold(self._text).replace("?", " ").split()
        asked = f" {' '.join(words)} "
        # What meets an exact query's conditions is a match, even without a word to rank it by.
        scores = dict.fromkeys(scope.subjects or (), 0.0) if self.query.is_exact else {}
        for path, title, score in rows:
            scores[path] = score * _TITLE_BOOST if f" {fold(title)} " in asked else score
        return best_per_subject(
            SearchMatch(subject, path, score) for path, score in scores.items() for subject in scope.subjects_of(path)
        )

    def _subjects_meeting(self, condition: Condition, scope: SearchScope, everything: set[str]) -> set[str]:
        if isinstance(condition, SearchTerm):
            return {subject for path in self._paths_with(condition) for subject in scope.subjects_of(path)}
        first, *others = (self._subjects_meeting(part, scope, everything) for part in condition.parts)
        if condition.operator == "NOT":
            return everything - first
        return first.intersection(*others) if condition.operator == "AND" else first.union(*others)

    def _paths_with(self, term: SearchTerm) -> set[str]:
        if term not in self._paths:
            sql = "SELECT path FROM keyword_index k CROSS JOIN notes n ON n.id = k.rowid WHERE keyword_index MATCH ?"
            self._paths[term] = {path for (path,) in self._snapshot.rows(sql, [self._expression_of(term)])}
        return self._paths[term]

    def _expression_of(self, term: SearchTerm) -> str:
        """The FTS5 query for one term. A prefix stands for each word that starts with it."""
        if term not in self._expressions:
            is_prefix = term.kind == "prefix" and not UNSPACED_CHARACTER.match(term.text[-1])
            texts = self._completions(term.text) if is_prefix else [term.text]
            self._expressions[term] = " OR ".join(map(_quoted, texts or [""]))
        return self._expressions[term]

    def _completions(self, prefix: str) -> list[str]:
        """The vault's words that start so. FTS5's own `*` sees only stems, so `terminat*` would miss "terminate"."""
        start = bare(prefix)
        # The look-behind comes second, so that the pattern starts with plain letters and is found quickly.
        pattern = re.compile(rf"{re.escape(start)}(?<![^\W_].{{{len(start)}}})(?:[^\W_]|{_VOWEL_SIGN})*")
        words: set[str] = set()
        for columns in self._snapshot.connection.execute("SELECT * FROM keyword_index"):
            words.update(pattern.findall(bare(" ".join(columns))))
            if len(words) > MAX_COMPLETIONS:
                raise BadUserInput(f"query: over {MAX_COMPLETIONS:,} words start with {shorten(prefix)!r}. Type more.")
        return sorted(words)


def bare(text: str) -> str:
    """The text in lower case, and without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", without_accents(fold(text)))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def _quoted(text: str) -> str:
    """The text as an FTS5 string, in which no sign is an operator."""
    return '"' + searchable(text).replace('"', " ").replace("\0", " ") + '"'
