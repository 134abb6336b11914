"""Tells the files that an owner would call the project's from those that only lie in its folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Set

from ...parsers.registry import FORMATS
from .exchanges import PLAN_FILE

_FETCHED_OR_MADE = """node_modules bower_components site-packages __pycache__ .venv venv .tox .git .next .nuxt .turbo
    .svelte-kit .vercel .gradle .cache .terraform .direnv Pods DerivedData"""
_FOR_AGENTS = """.agent .agents .aider .beads .cline .conductor .context .continue .entire .kiro .planning .roo .serena
    .specify .specstory .taskmaster .trellis .windsurf _bmad _bmad-output memory-bank thoughts"""
_NEVER = frozenset([*_FETCHED_OR_MADE.split(), *_FOR_AGENTS.split(), *(f".{agent}" for agent in FORMATS)])
# Some projects keep their own code under these names. Then they edit it.
_UNLESS_EDITED = re.compile(
    r"(?:^|/)(?:vendor|third[_-]?party|deps|dist|build|out|target|obj|coverage|logs|te?mp|[^/]*[0-9a-f]{16}[^/]*)/"
)
_EDITED_SHARE = 0.2  # of the files touched there


def own_paths(touched: Collection[str], edited: Set[str]) -> dict[str, str]:
    """The project's own files. One in a worktree within the repository gives the path that it has outside it."""
    copies = _copies_of_the_repository(touched)
    paths = {path: path.partition("/")[2] if path.partition("/")[0] in copies else path for path in touched}
    paths = {
        path: own
        for path, own in paths.items()
        if _NEVER.isdisjoint(own.split("/")[:-1]) and not PLAN_FILE.search(f"/{own.lower()}")
    }
    doubtful = defaultdict(list)
    for path, own in paths.items():
        if found := _UNLESS_EDITED.search(own):
            doubtful[own[: found.end()]].append(path)
    foreign = {
        path for some in doubtful.values() if len(edited & set(some)) < _EDITED_SHARE * len(some) for path in some
    }
    return {path: own for path, own in paths.items() if path not in foreign}


def _copies_of_the_repository(touched: Collection[str]) -> set[str]:
    """The top folders of which most files also lie at the same path from the root."""
    inside = [(top, rest) for top, _, rest in (path.partition("/") for path in touched) if "/" in rest]
    sizes, repeats = Counter(top for top, _ in inside), Counter(top for top, rest in inside if rest in touched)
    return {top for top, count in repeats.items() if count >= 2 and 2 * count >= sizes[top] and top != "src"}
