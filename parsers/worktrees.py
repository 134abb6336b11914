"""Where agents, and the programs that run them, put the worktrees that they make and later delete."""

import re

from msgspec import Struct

# In or beside the repository, whose path comes before.
_BESIDE = re.compile(
    r"(?:/\.(?:claude|gemini)/worktrees|/\.conductor|/\.worktrees|(?<=[^/])(?:\.|__)worktrees)"
    r"(?:/(?P<own>[^/]+)|$)"
)
# In a folder of the program's own, which knows the repository only by a name.
_APART = re.compile(
    r"/(?:\.codex|vibe-kanban)/worktrees/[^/]+/(?P<last>[^/]+)"
    r"|/(?:\.(?:cursor|windsurf|superset)/worktrees|\.claude-worktrees|copilot-worktrees)/(?P<first>[^/]+)/[^/]+"
    r"|/(?:conductor/workspaces|opencode/worktree)/(?P<sole>[^/]+)/[^/]+"  # these give no two repositories one name
    r"|/(?P<guess>[^/.][^/]*)-worktrees/[^/]+"
)


class Worktree(Struct, frozen=True):
    top: str
    repository: str  # its path; else the folder that holds its worktrees and no others; else `top`
    name: str = ""  # of the repository's folder, where the path does not say where that is
    is_guess: bool = False  # the name may be no repository's, as in `git-worktrees`


def managed_worktree(path: str, branch: str | None = None) -> Worktree | None:
    """The worktree that a path lies in, going by the path alone."""
    if "worktree" not in path and "conductor" not in path:
        return None
    slashed = path.replace("\\", "/")
    if found := _APART.search(slashed):
        repository = path[: found.end("sole") if found["sole"] else found.end()]
        return Worktree(path[: found.end()], repository, "".join(found.groups("")), bool(found["guess"]))
    if not (found := _BESIDE.search(slashed)):
        return None
    end = found.end()
    if branch and branch.startswith(f"{found['own']}/"):  # named after a branch, slashes and all
        end = found.start("own") + len("/".join(slashed[found.start("own") :].split("/")[: branch.count("/") + 1]))
    return Worktree(path[:end], path[: found.start()])
