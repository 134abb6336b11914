"""Which repository a folder belongs to. Logs come from any system, so slashes may lean either way."""

import os
import re
from functools import lru_cache

_WORKTREE = re.compile(r"[/\\](?:\.claude[/\\]worktrees|\.worktrees)(?:[/\\][^/\\]+|$)")
_HOME_OR_ABOVE = re.compile(
    r"(?:[A-Za-z]:|/mnt/[a-z])?(?:/root|/tmp|/private/tmp|(?:/var)?/(?:home|Users)(?:/[^/]+)?)?/?", re.IGNORECASE
)


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def folder_name(path: str) -> str:
    return slashed(path).rstrip("/").rpartition("/")[2] or path


def is_within(path: str, folder: str) -> bool:
    return (slashed(path) + "/").startswith(slashed(folder).rstrip("/") + "/")


def is_home_or_above(folder: str) -> bool:
    """Such a folder never takes in what lies below it."""
    return bool(_HOME_OR_ABOVE.fullmatch(slashed(folder))) or is_within(os.path.expanduser("~"), folder)


@lru_cache(maxsize=4096)
def locate(cwd: str) -> tuple[str, str]:
    """The project that a folder is part of, and the top of its checkout: for a worktree the two differ."""
    cwd = cwd.rstrip("/\\") or cwd
    exists = os.path.isabs(cwd) and os.path.isdir(cwd)
    if exists and (found := _ask_git(cwd)):
        return found
    if worktree := _WORKTREE.search(cwd):
        project = cwd[: worktree.start()]
        if not is_home_or_above(project):
            return project, cwd[: worktree.end()]
    return cwd, cwd


def _ask_git(folder: str) -> tuple[str, str] | None:
    """Reads git's own pointers rather than running git, which may be missing, slow or distrustful of the folder."""
    while not is_home_or_above(folder) and folder != os.path.dirname(folder):
        marker = os.path.join(folder, ".git")
        if os.path.isdir(marker):
            return folder, folder
        if os.path.isfile(marker):
            return _main_checkout(marker) or folder, folder
        folder = os.path.dirname(folder)
    return None


def _main_checkout(marker: str) -> str | None:
    try:
        with open(marker, encoding="utf-8") as file:
            own = os.path.join(os.path.dirname(marker), file.readline(4096).removeprefix("gitdir:").strip())
        with open(os.path.join(own, "commondir"), encoding="utf-8") as file:
            common = os.path.normpath(os.path.join(own, file.readline(4096).strip()))
    except (OSError, ValueError):
        return None  # a submodule, or a worktree that git has pruned
    return os.path.dirname(common) if os.path.basename(common).startswith(".") else common


def relative_to_checkout(path: str, cwd: str, checkout: str) -> str | None:
    """A touched file's path within its repository, or None if it lies outside."""
    path, checkout = slashed(path), slashed(checkout).rstrip("/")
    if not path.startswith(("/", "~")) and path[1:2] != ":":
        path = slashed(os.path.normpath(f"{slashed(cwd)}/{path}"))
    if worktree := _WORKTREE.search(path):
        return path[worktree.end() + 1 :] or None
    if path.startswith(checkout + "/"):
        inner = path[len(checkout) + 1 :]
    else:  # the same checkout by another route: a link, a mount, a move
        inner = path.partition(f"/{folder_name(checkout)}/")[2]
    return None if not inner or inner.startswith((".claude/plans/", ".claude/projects/")) else inner
