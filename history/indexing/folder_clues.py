"""What a session shows about which repository it ran in. `sessions/grouping.py` weighs it."""

import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from ...analysis.text.hashing import stable_hash
from ...analysis.turns.facts import TurnFacts
from ...parsers.core.model import SessionInfo, Turn
from ..base.repositories import birthmark, joined, relative_to_checkout, remote_name, spelled
from ..index.summary import FolderClues

_MOST_COMMANDS = 400  # a growing log's are read again at each refresh
_MOST_COMMITS, _MOST_FILES, _MOST_WORKTREES = 48, 24, 40
_WORD = r"""("[^"\n]+"|'[^'\n]+'|[^\s;&|()]+)"""
_CHANGE_OF_FOLDER = re.compile(rf"(?:^|[;&|(\n\"'])\s*(?:cd|pushd|Set-Location)\s+{_WORD}")
_GIVEN_FOLDER = re.compile(rf"""(?:\bgit -C\s+|\b(?:workdir|cwd|dir_path|\w*directory)"?\s*:\s*){_WORD}""")
_OTHER_REPOSITORY = re.compile(
    r"\bgit (?:clone|submodule|ls-remote|subtree)\b|--git-dir|GIT_DIR|--recurse-submodules"
    r"|\b(?:ssh|docker|gh) \w.*\bgit "
    r"|\bgit (?:push|pull|fetch)(?: +-\S+)* +(?!origin\b|2>)[\w\"'$]|\bgit (?:pull|fetch) .*--all"
)
_REMOTE = re.compile(r"^(?:origin\s+(\S+) \(fetch\)|(?:To|From) (\S+)|(\S+\.git))\r?$", re.M)
_ASKS_REMOTE = re.compile(r"\bgit (?:push|pull|fetch|remote -v|remote get-url origin|config .*remote\.origin\.url)")
_ASKS_COMMITS = re.compile(r"\bgit (?:--no-pager )?(?:log|show|commit|rev-parse)\b")
_COMMIT = re.compile(r"^(?:commit |\[\S+ |\* )?(?=\d*[a-f])([0-9a-f]{7})[0-9a-f]{0,33}(?:[] \r]|$)", re.M)
_LISTED_WORKTREE = re.compile(r"^(?:worktree (\S.*)|((?:/|\w:).*?) +(?:[0-9a-f]{7,40} [\[(].*|\(bare\)))$", re.M)
_ADDED_WORKTREE = re.compile(rf"\bgit worktree add(?: +(?:-[bB] +\S+|-\S+))* +{_WORD}")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_NOT_ITS_OWN = re.compile(r"(?:^|/)(?:[._][^/]*|node_modules|vendor|site-packages|components/ui)/")
_ROUTINE_BRANCHES = ("dependabot/", "renovate/", "release", "changeset-release/")
# The words that unrelated projects have in their paths and branches.
_COMMONPLACE = frozenset(
    """action add admin agent android api app application asset auth base bin bug build button card changelog chore
    claude cli client cmd code codex com command common component config constant context contributing controller core
    create css dashboard data database default dev development doc docker env environment error example feat feature
    fix footer form frontend backend global handler header helper home hook html http index init internal ios java
    layout lib list log logger login main manager master middleware migration mod model module nav navbar new package
    page pkg plan prisma production profile project provider public readme resource route router runner schema script
    server service setting setup sidebar skill spec src state static store style supabase task template test theme
    tool type update url user util view web""".split()  # noqa: SIM905
)


def folder_clues(
    info: SessionInfo, project: str, checkout: str, entries: Sequence[TurnFacts], turn_at: Callable[[int], Turn]
) -> FolderClues:
    cwd = info.cwd or checkout
    remote, commits = remote_name(info.remote), re.findall(r"^[0-9a-f]{7}", info.commit)
    worktrees = {checkout: info.main_checkout} if info.main_checkout else {}
    shell_calls = (turn_at(number) for number, entry in enumerate(entries, 1) if entry.tool_kind == "shell")
    for command, output, is_here in _git_calls(islice(shell_calls, _MOST_COMMANDS), cwd, checkout):
        if command.count("git worktree list") == 1 and "for " not in command:
            listed = [long or short for long, short in _LISTED_WORKTREE.findall(output)]
            worktrees |= dict.fromkeys(listed[1:_MOST_WORKTREES], listed[0]) if listed else {}
        if not is_here:
            continue
        worktrees |= {joined(cwd, path.strip("\"'")): project for path in _ADDED_WORKTREE.findall(command)}
        if not info.remote and _ASKS_REMOTE.search(command):
            remote = next(filter(None, (remote_name("".join(url)) for url in _REMOTE.findall(output))), remote)
        if _ASKS_COMMITS.search(command):
            commits += _COMMIT.findall(output)[: _MOST_COMMITS // 2]
    touched = dict.fromkeys(path for entry in entries if entry.status != "failed" for path in entry.files)
    files = filter(None, (relative_to_checkout(path, cwd, checkout) for path in touched))
    telling = (path for path in files if "/" in path and not _NOT_ITS_OWN.search(path) and _is_telling(path))
    branch = info.branch or ""
    return FolderClues(
        remote,
        birthmark(project),
        _hashed(islice(dict.fromkeys(commits), _MOST_COMMITS)),
        _hashed(islice(telling, _MOST_FILES)),
        _hashed([branch] if _is_telling(branch) and not branch.startswith(_ROUTINE_BRANCHES) else []),
        tuple(item for item in worktrees.items() if item[0] != item[1]),
    )


def _git_calls(turns: Iterable[Turn], cwd: str, checkout: str) -> Iterator[tuple[str, str, bool]]:
    """Each with its output, and whether it surely ran in this repository: even a subfolder may hold another."""
    own, place = {spelled(cwd), spelled(checkout)}, cwd
    for turn in turns:
        if not (call := turn.call):
            continue
        visited = [] if call.subject.startswith("cd ") else [place]
        for folder in _CHANGE_OF_FOLDER.findall(call.subject):  # some agents' shells stay there
            visited.append(place := joined(place, folder.strip("\"'")))
        if "git " in call.subject:
            given = _GIVEN_FOLDER.findall(f"{call.subject}\n{turn.text}")
            visited += (joined(cwd, folder.strip("\"',")) for folder in given)
            is_here = own.issuperset(map(spelled, visited)) and not _OTHER_REPOSITORY.search(call.subject)
            yield call.subject, call.output, is_here


def _is_telling(name: str) -> bool:
    words = {word.lower() for word in _WORDS.findall(os.path.splitext(name)[0])}
    return sum(_COMMONPLACE.isdisjoint((word, word.removesuffix("s"))) for word in words) > 1


def _hashed(names: Iterable[str]) -> bytes:
    return array("I", (stable_hash(name) & 0xFFFFFFFF for name in names)).tobytes()
