"""One use of the program: the options that every command shares, and what they lead to."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from msgspec.structs import replace

from ...analysis.text.formatting import count_of
from ...history.base.app_dirs import AppDirs
from ...history.base.errors import BadInput, IndexDamaged
from ...history.index.sqlite_store import current_build
from ...history.index.summary import Session
from ...history.indexing.progress import Progress
from ...history.indexing.refresh import refresh
from ...history.sessions.cache import SessionCache
from ...history.sessions.scope import Scope, parse_agent, parse_day, parse_days
from ...history.sources.homes import Homes, Survey, is_agent_folder
from .config import Config
from .output import Output, show_progress, warn

if TYPE_CHECKING:
    from ...history.search.lexical import Search

T = TypeVar("T")
Mode = Literal["lexical", "semantic", "hybrid"]
_TRIES = 4  # against other processes that keep replacing the index


class Run:
    def __init__(self) -> None:
        self.home_folders: list[Path] = []
        self.demo = False
        self.json = False
        self.no_refresh = False
        self.no_redact = False
        self.anonymize = False
        self.notes: Path | None = None
        self.everywhere = False
        self.cwd: str | None = None
        self.agents: list[str] = []
        self.branch: str | None = None
        self.days: str | None = None
        self.since: str | None = None
        self.until: str | None = None
        self.min_size = 0
        self.limit: int | None = None
        self.survey: Survey | None = None
        self._cache: SessionCache | None = None

    @property
    def mask(self) -> bool:
        return not self.no_redact

    @cached_property
    def config(self) -> Config:
        return Config(AppDirs.of_user().config)

    @cached_property
    def homes(self) -> Homes:
        dirs, config = AppDirs.of_user(), self.config
        if self.demo:
            from ..demo.install import demo_homes

            if self.home_folders:
                warn("--demo reads only the invented history, so --home is not read.")
            return demo_homes(dirs)
        home_folders = self.home_folders or [config.resolve(home) for home in config.settings.homes]
        homes = Homes.of_homes(dirs, home_folders) if self.home_folders else Homes.of_user(dirs, home_folders)
        for home in home_folders:
            if not home.exists():
                warn(
                    f"There is no folder {home}."
                    + (f" {config.path} names it as a home." if not self.home_folders else "")
                )
            elif is_agent_folder(home):
                warn(f"A home is the folder that holds {home.name}: did you mean {home.parent}?")
        return homes

    @property
    def notes_path(self) -> Path:
        """The demo keeps its notes apart, like its flags."""
        default = "sondage-demo-notes.md" if self.demo else self.config.settings.notes
        return Path(os.path.expanduser(self.notes or default)).absolute()

    @property
    def cache(self) -> SessionCache:
        """Refreshed on first use, so that a command that needs no logs reads none."""
        return self._cache or self.refresh()

    def refresh(self, rebuild: bool = False, report: Callable[[Progress], None] | None = None) -> SessionCache:
        if self.no_refresh and not rebuild and current_build(self.homes.index_folder):
            return self.cache_as_it_is()
        for again in range(_TRIES):
            self.survey = refresh(self.homes, rebuild and not again, report or _report)
            show_progress("", 1, 1)
            cache = self.cache_as_it_is()
            # Another process may have begun a rebuild this very moment: its empty index is no answer.
            if cache.store and cache.generation and not cache.store.is_dirty():
                break
        return cache

    def cache_as_it_is(self) -> SessionCache:
        cache = self._cache = self._cache or SessionCache(self.homes)
        cache.reload()
        return cache

    def attempt(self, work: Callable[[], T]) -> T:
        """Do some work. If the index turns out to be damaged, build it again and start over."""
        for _ in range(_TRIES):
            try:
                return work()
            except IndexDamaged as damage:
                store, build = self._cache and self._cache.store, current_build(self.homes.index_folder)
                self._cache, self.no_refresh = None, False
                if build and (not store or store.build == build):  # else another process has replaced it already
                    warn(f"Rebuilding: {damage}.")
                    self.refresh(rebuild=True)
                    break
        return work()

    def warn_of_problems(self) -> None:
        """Nothing vanishes silently: say so when the answer may be incomplete."""
        if self._cache and self._cache.store:
            if problems := self._cache.store.problems() | (self.survey.problems if self.survey else {}):
                warn(f"{count_of(len(problems), 'log')} could not be read. `sondage doctor` says why.")
            if self._cache.data_problem:
                warn(self._cache.data_problem)

    @cached_property
    def out(self) -> Output:
        return Output(self.scrub if self.anonymize else None)

    @cached_property
    def scrub(self) -> Callable[[str], str]:
        """What --anonymize does to a text; without it, nothing."""
        return self.anonymiser(self.cache) if self.anonymize else str

    def anonymiser(self, cache: SessionCache | None = None) -> Callable[[str], str]:
        """Without `cache` it knows the names of the sessions loaded so far, so that a message never starts indexing."""
        from ...analysis.text.anonymise import Anonymiser

        cache = cache or self._cache
        folders = {session.cwd for session in cache.catalog.sessions if session.cwd} if cache else set()
        return Anonymiser(
            [*folders, *map(str, (Path.home(), *self.home_folders))], filter(None, [os.environ.get("USER")])
        )

    @property
    def folder(self) -> str:
        """Where handoffs and the subsystems file are looked for."""
        if self.demo and not self.cwd:
            from ..demo.install import demo_folder

            return str(demo_folder(self.homes))
        try:
            return self.cwd or os.getcwd()
        except FileNotFoundError:  # the shell stands in a worktree that has been removed
            return os.environ.get("PWD", os.sep)

    def filters(self) -> Scope:
        """What the scope options ask for, apart from the project."""
        if self.everywhere and self.cwd:
            raise BadInput("--global and --cwd ask for different things. Give one of them.")
        since = [*([parse_day(self.since)] if self.since else []), *([parse_days(self.days)] if self.days else [])]
        until = parse_day(self.until, days_later=1) if self.until else None
        if since and until and max(since) >= until:
            raise BadInput("The dates leave no day: the start lies after --until.")
        agents = tuple(parse_agent(name) for names in self.agents for name in names.split(","))
        start = max(since, default=None)
        return Scope(agents=agents, branch=self.branch, since=start, until=until, min_size=self.min_size)

    def scope(self, widen: bool = True) -> Scope:
        """The current folder's project. If it has none: everything when `widen`, unless --cwd named the folder."""
        filters = self.filters()
        place = Scope() if self.everywhere else self.cache.catalog.scope_at(self.folder, widen and not self.cwd)
        return replace(filters, project=place.project, folder=place.folder)

    def limited(self, items: list[T], default: int) -> list[T]:
        return items[: (default if self.limit is None else self.limit) or None]

    def place(self, address: str, find: Callable[[str], Session] | None = None) -> tuple[Session, int | None]:
        """A session, and the turn if the address names one as SESSION:TURN."""
        find = find or self.cache.catalog.find
        name, colon, number = address.rpartition(":")
        if not (colon and number.isascii() and number.isdigit() and len(number) < 12):
            return find(address), None
        session = find(name)
        if not 1 <= int(number) <= session.turns:
            raise BadInput(f"There is no turn {number} in {session.id}. Its turns are 1 to {session.turns}.")
        return session, int(number)

    def address(self, session: Session, turn: int | None = None) -> str:
        short = self.cache.catalog.short_id(session)
        return f"{short}:{turn}" if turn else short

    def search(self, text: str, scope: Scope, mode: Mode = "lexical", any_word: bool = False) -> "Search":
        from ...history.query.parse import parse_query
        from ...history.search.lexical import Search

        query = parse_query(text, any_word)
        if not query.words and not query.filters:
            raise BadInput("The query is empty. Give some words, or a filter such as is:failed.")
        search = Search(self.cache, query.over_turns(), scope)
        if mode != "lexical":
            from ...history.semantic.search import search_by_meaning

            model = self.config.settings.semantic_model
            search_by_meaning(search, mode, model, lambda done, total: show_progress("Embedding", done, total))
        return search


def _report(progress: Progress) -> None:
    if progress.waiting:
        warn("Waiting for another Sondage to finish indexing.")
    else:
        show_progress("Indexing", progress.done, progress.total)
