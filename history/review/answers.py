"""Checked answers, one file each, so that no question is paid for twice."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from ...analysis.text.hashing import stable_hash
from ..base.app_dirs import AppDirs, private_folder, replacing
from ..index.summary import Session
from .prompts import Prompt
from .validate import Analysis, Synthesis


class CachedAnswer(Struct, frozen=True, omit_defaults=True):
    reviewer: str
    created: float = msgspec.field(default_factory=time.time)
    analysis: Analysis | None = None
    synthesis: Synthesis | None = None


class AnswerCache:
    def __init__(self, places: AppDirs) -> None:
        self._folder = places.cache / "reviews"

    def load(self, sessions: Iterable[Session], reviewer: str, prompt: Prompt) -> CachedAnswer | None:
        return _read(self._path(sessions, reviewer, prompt))

    def store(self, sessions: Iterable[Session], prompt: Prompt, answer: CachedAnswer) -> None:
        private_folder(self._folder)
        with replacing(self._path(sessions, answer.reviewer, prompt)) as file:
            file.write(msgspec.json.encode(answer))

    def about(self, sessions: Iterable[Session]) -> Iterator[tuple[Session, list[CachedAnswer]]]:
        """Each session that has answers, from whichever model, with the newest first."""
        paths: dict[str, list[Path]] = defaultdict(list)
        for path in self._folder.glob("*.json"):
            paths[path.name.partition("-")[0]].append(path)
        for session in sessions if paths else ():
            if answers := list(filter(None, map(_read, paths.get(_subject([session]), ())))):
                yield session, sorted(answers, key=lambda answer: -answer.created)

    def _path(self, sessions: Iterable[Session], reviewer: str, prompt: Prompt) -> Path:
        return self._folder / f"{_subject(sessions)}-{stable_hash(f'{reviewer} {prompt.text}'):016x}.json"


def _subject(sessions: Iterable[Session]) -> str:
    return f"{stable_hash(repr([session.key for session in sessions])):016x}"


def _read(path: Path) -> CachedAnswer | None:
    """A damaged file is only a question to ask again."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=CachedAnswer)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
