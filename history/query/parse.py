"""What was typed into the filter bar or after `search`: words, phrases and filters."""

import re

from msgspec import Struct
from msgspec.structs import replace

from ...analysis.session.outcome import RESULTS
from ..base.errors import BadInput
from ..index.summary import Session
from ..sessions.scope import Scope, parse_agent, parse_day, parse_days

LONGEST_QUERY = 1000
MOST_WORDS = 32
_PIECE = re.compile(r'(?P<filter>[a-z]+):(?:"(?P<quoted>[^"]*)"?|(?P<value>\S*))|["“](?P<phrase>[^"”]*)["”]?|\S+')
CHOICES = {
    "from": ("human", "agent", "thinking", "tool", "event"),
    "phase": ("brainstorm", "implement"),
    "is": ("failed", "refused", "flagged", "hot"),
    "outcome": RESULTS,
}
FILTERS = ("agent", "branch", "days", "since", "until", "tool", "file", *CHOICES)


class Word(Struct, frozen=True):
    text: str
    quoted: bool = False


class Query(Struct, frozen=True):
    words: tuple[Word, ...] = ()
    filters: tuple[tuple[str, str], ...] = ()
    any_word: bool = False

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
            since=max(filter(None, since), default=None),
            until=min(filter(None, until), default=None),
        )

    def admits(self, session: Session) -> bool:
        outcomes = self.values("outcome")
        return (session.is_hot or not self.has("is", "hot")) and (not outcomes or session.outcome.result in outcomes)


def parse_query(text: str, any_word: bool = False) -> Query:
    """Any text is a query. Only a filter with a value that it cannot take is refused."""
    if len(text) > LONGEST_QUERY:
        raise BadInput(f"The query is longer than {LONGEST_QUERY} characters.")
    words, filters = [], []
    for piece in _PIECE.finditer(text.encode(errors="replace").decode()):
        name, value = piece["filter"], piece["quoted"] or piece["value"] or ""
        if name in FILTERS and not value.startswith(("//", ":")):  # file:// and tool::run are text
            filters += [(name, _checked(name, value))] if value else []
        elif piece["phrase"] is None:
            words.append(Word(piece[0]))
        elif piece["phrase"].strip():
            words.append(Word(piece["phrase"].strip(), quoted=True))
    if len(words) > MOST_WORDS:
        raise BadInput(f"The query has more than {MOST_WORDS} words. Put a long passage in double quotes.")
    query = Query(tuple(dict.fromkeys(words)), tuple(filters), any_word)
    query.narrow(Scope())
    return query


def _checked(name: str, value: str) -> str:
    if name not in CHOICES:
        return value
    for choice in CHOICES[name]:
        if choice.startswith(value.lower()):
            return choice
    raise BadInput(f"{name}: takes {', '.join(CHOICES[name])}, not {value!r}. Put it in quotes to search for it.")
