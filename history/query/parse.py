"""What was typed into the filter bar or after `search`: words, phrases and filters."""

import re

from msgspec import Struct
from msgspec.structs import replace

from ...analysis.session.outcome import RESULTS
from ...analysis.text.english import STOP_WORDS
from ..base.errors import BadInput
from ..index.summary import Session
from ..index.tokenizer import terms_of, unspaced_run
from ..sessions.scope import Scope, parse_agent, parse_day, parse_days

LONGEST_QUERY = 1000
MOST_WORDS = 32
_PIECE = re.compile(
    r'(?P<filter>[a-z]+):(?:"(?P<quoted>[^"]*)"?|(?P<value>\S*))'
    r'|(?P<minus>-(?=["“]|[^\W\d]\w\w))?(?:["“](?P<phrase>[^"”]*)["”]?|(?P<word>\S+))'  # -rf is a word
)
_HYPHENATED = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)+\W?")
_POSSESSIVE = re.compile(r"['’]s\W*$")
CHOICES = {
    "from": ("human", "agent", "thinking", "tool", "event"),
    "phase": ("brainstorm", "implement"),
    "is": ("failed", "refused", "flagged", "decision", "correction", "hot"),
    "outcome": RESULTS,
}
FILTERS = ("project", "session", "agent", "branch", "days", "since", "until", "tool", "file", *CHOICES)


class Word(Struct, frozen=True):
    text: str
    quoted: bool = False


class Query(Struct, frozen=True):
    words: tuple[Word, ...] = ()
    filters: tuple[tuple[str, str], ...] = ()
    excluded: tuple[Word, ...] = ()
    any_word: bool = False  # whether a turn with any of the words is counted
    all_words: bool = False  # whether one with only some of them is no hit
    unmasked: bool = False  # whether secrets are searched too

    @property
    def names_its_place(self) -> bool:
        return bool(self.values("project") or self.values("session"))

    def values(self, name: str) -> list[str]:
        return [value for each, value in self.filters if each == name]

    def has(self, name: str, value: str) -> bool:
        return (name, value) in self.filters

    @property
    def picks_turns(self) -> bool:
        """Whether it has hits, rather than only narrowing the sessions."""
        of_turns = ("tool", "file", "from", "phase", "is")
        return bool(self.words) or any(name in of_turns and value != "hot" for name, value in self.filters)

    def over_turns(self) -> "Query":
        """The same query, in which filters that only narrow the sessions pick all of their turns."""
        every_kind = tuple(("from", kind) for kind in CHOICES["from"])
        return self if self.picks_turns else replace(self, filters=self.filters + every_kind)

    def narrow(self, scope: Scope) -> Scope:
        since = [scope.since, *map(parse_day, self.values("since")), *map(parse_days, self.values("days"))]
        until = [scope.until, *(parse_day(day, days_later=1) for day in self.values("until"))]
        return replace(
            scope,
            agents=tuple(map(parse_agent, self.values("agent"))) or scope.agents,
            branch=next(reversed(self.values("branch")), scope.branch),
            project_names=tuple(self.values("project")) or scope.project_names,
            session_ids=tuple(self.values("session")) or scope.session_ids,
            since=max(filter(None, since), default=None),
            until=min(filter(None, until), default=None),
        )

    def admits(self, session: Session) -> bool:
        outcomes = self.values("outcome")
        return (session.is_hot or not self.has("is", "hot")) and (not outcomes or session.outcome.result in outcomes)


def parse_query(text: str, any_word: bool = False, all_words: bool = False) -> Query:
    """Any text is a query. Only a filter with a value that it cannot take is refused."""
    if len(text) > LONGEST_QUERY:
        raise BadInput(f"The query is longer than {LONGEST_QUERY} characters.")
    words, excluded, filters = list[Word](), list[Word](), []
    for piece in _PIECE.finditer(text.encode(errors="replace").decode()):
        name, value = piece["filter"], piece["quoted"] or piece["value"] or ""
        if name in FILTERS and not value.startswith(("//", ":")):  # file:// and tool::run are text
            filters += [(name, _checked(name, value))] if value else []
        elif piece["phrase"] is None or piece["phrase"].strip():
            word = Word(piece["phrase"].strip(), quoted=True) if piece["phrase"] else Word(piece["word"] or piece[0])
            (excluded if piece["minus"] else words).append(word)
    if excluded and not words and not filters:  # with nothing to take it from, `-race` is a word
        words, excluded = excluded, []
    if len(words) + len(excluded) > MOST_WORDS:
        raise BadInput(f"The query has more than {MOST_WORDS} words. Put a long passage in double quotes.")
    query = Query(tuple(dict.fromkeys(words)), tuple(filters), tuple(excluded), any_word, all_words)
    query.narrow(Scope())
    return query


def telling_words(words: tuple[Word, ...]) -> tuple[Word, ...]:
    """Without those that only make a question of it, unless there are no others. A run of CJK goes by pairs."""
    telling: list[Word] = []
    for word in words:
        runs = [] if word.quoted else unspaced_run().findall(word.text)
        if any(len(run) > 2 for run in runs):
            pairs = (run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1)))
            telling += map(Word, [*pairs, *terms_of(unspaced_run().sub(" ", word.text))])
        elif word.quoted:
            telling.append(word)
        elif _HYPHENATED.fullmatch(word.text):
            telling += telling_words(tuple(map(Word, word.text.split("-"))))
        elif not (terms := terms_of(word.text)) or not STOP_WORDS.issuperset(terms):
            telling.append(Word(_POSSESSIVE.sub("", word.text)))
    return tuple(dict.fromkeys(telling))[:MOST_WORDS] or words


def _checked(name: str, value: str) -> str:
    if name not in CHOICES:
        return value
    for choice in CHOICES[name]:
        if choice.startswith(value.lower()):
            return choice
    raise BadInput(f"{name}: takes {', '.join(CHOICES[name])}, not {value!r}. Put it in quotes to search for it.")
