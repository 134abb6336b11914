"""Each repository is one project, and no two are."""

import shutil

import pytest

from sondage.history.base.repositories import locate, relative_to_checkout, remote_name
from support.asking import flag
from support.claude_log import ClaudeLog
from support.codex_log import CodexLog
from support.command import fresh_cache, json_of, text_of

ORIGIN, OTHER_ORIGIN = "https://example.org/growers/orchard.git", "git@example.org:brewers/cidery.git"
HISTORY = "a1b2c3d Prune harder\n4e5f6a7 Plant the quinces"
OWN_FILES = [f"grafting/{name}_stock.py" for name in ("pear", "plum", "quince", "medlar", "sloe", "damson")]


def projects():
    return {each["path"]: each["sessions"] for each in json_of("projects")["projects"]}


def found_from(folder):
    return len(json_of("list", "--cwd", folder)["sessions"])


def claude(home, cwd, day=4, files=(), **more):
    log = ClaudeLog(home, cwd=str(cwd), start=f"2026-05-{day:02}T09:00:00", **more).prompt("hello")
    for path in files:
        log.read(f"{cwd}/{path}")
    return log


def codex(home, cwd, origin=None):
    return CodexLog(home, cwd=str(cwd), git={"branch": "main", "repository_url": origin}).prompt("hello")


def repository(folder, origin=None):
    (folder / ".git").mkdir(parents=True)
    if origin:
        (folder / ".git/config").write_text(f'[core]\r\n\tbare = false\r\n[remote "origin"]\r\n\turl = {origin}')
    return folder


def lessons_at(folder):
    return [each["title"] for each in json_of("lessons", "recall", "--cwd", folder)["lessons"]]


def learn(folder):
    text_of("lessons", "add", "--title", "Prune late", "--content", "After the frost.", "--cwd", folder)


def test_windows_spellings_of_a_folder(home):
    spellings = (
        "C:\\Farm\\orchard",
        "c:\\farm\\orchard\\",
        "C:/Farm/orchard",
        "/mnt/c/Farm/orchard",
        "/c/Farm/orchard",
    )
    for cwd in (*spellings, "\\\\?\\C:\\Farm\\orchard", "D:\\Farm\\orchard", "/src/farm", "/src/Farm"):
        claude(home, cwd)
    assert sorted(projects().values()) == [1, 1, 1, 6]
    assert set(map(found_from, spellings)) == {6}


def test_a_folder_reached_by_a_link(home, scratch):
    real = repository(scratch / "disk" / "orchard")
    (real / "jobs").mkdir()
    (scratch / "short").symlink_to(real)
    (scratch / "inner").symlink_to(real / "jobs")
    folders = (real, scratch / "short", scratch / "inner", scratch / "short/.worktrees/gone")
    for cwd in folders:
        claude(home, cwd)
    assert projects() == {str(real): 4} and set(map(found_from, folders)) == {4}
    for cwd, path in (("short", "short/jobs"), ("short", "disk/orchard/jobs"), ("inner", "inner")):
        cwd = str(scratch / cwd)
        assert relative_to_checkout(f"{scratch}/{path}/a.py", cwd, locate(cwd)[1]) == "jobs/a.py"


@pytest.mark.parametrize(
    "tree",
    [
        "/home/ann/.codex/worktrees/7c1d/orchard",
        "/home/ann/.cursor/worktrees/orchard/xkq",
        "/home/ann/conductor/workspaces/orchard/lisbon",
        "/home/ann/.claude-worktrees/orchard/calm-heron",
        "/home/ann/src/orchard/.claude/worktrees/calm-heron",
        "/home/ann/src/orchard/.worktrees/ann/frost",
        "/home/ann/src/orchard.worktrees/frost",
        "/home/ann/src/orchard-worktrees/frost",
    ],
)
def test_deleted_managed_worktrees(home, tree):
    main = "/home/ann/src/orchard"
    claude(home, main), claude(home, f"{tree}/jobs", branch="ann/frost")
    log = claude(home, tree, 9, ["jobs/prune.py"], branch="ann/frost").read(f"{main}/jobs/water.py")
    assert projects() == {main: 3} and found_from(main) == 3
    assert found_from(tree) == 3
    cache = fresh_cache()
    session = cache.catalog.find(log.id)
    assert (session.cwd, session.subfolder) == (tree, "")
    assert [each.files for each in cache.session_map(session).stretches] == [("jobs/prune.py",), ("jobs/water.py",)]


def test_a_worktree_with_two_namesakes_goes_by_its_remote_or_stays_apart(home):
    codex(home, "/work/api", ORIGIN), codex(home, "/play/api", OTHER_ORIGIN)
    codex(home, "/home/ann/.codex/worktrees/1111/api", "ssh://git@example.org:22/Growers/orchard")
    codex(home, "/home/ann/.codex/worktrees/2222/api")
    assert projects() == {"/work/api": 2, "/play/api": 1, "/home/ann/.codex/worktrees/2222/api": 1}


def test_a_worktree_of_another_remote_or_user_is_not_its_namesakes(home):
    codex(home, "/home/ann/api", ORIGIN), codex(home, "/home/ann/.codex/worktrees/1111/api", OTHER_ORIGIN)
    claude(home, "/home/ann/web"), claude(home, "/home/bob/.cursor/worktrees/web/xkq")
    claude(home, "/home/ann/git-worktrees/one"), claude(home, "/home/ann/git-worktrees/two")
    assert set(projects().values()) == {1}


def test_namesakes_with_ordinary_files_and_branches_stay_apart(home):
    files = ["README.md", "src/App.tsx", "src/main.tsx", "src/components/Header.tsx", "src/components/ui/drop-menu.tsx"]
    for cwd in ("/work/web", "/play/web"):
        claude(home, cwd, files=files, branch="feature/dark-mode")
    assert len(projects()) == 2


def test_worktrees_that_the_logs_name(home):
    listing = "/src/orchard  a1b2c3d [main]\n/trees/one two  4e5f6a7 (detached HEAD)"
    claude(home, "/src/orchard").shell("git worktree list", listing).shell("git worktree add -b frost ../frost main")
    claude(home, "/trees/one two", 9), claude(home, "/src/frost", 9)
    claude(home, "/src/cidery").shell("git worktree list", "fatal: not a git repository", failed=True)
    state = {"originalCwd": "/src/orchard", "worktreePath": "/hooked/thaw"}
    claude(home, "/hooked/thaw", 9).write({"type": "worktree-state", "worktreeSession": state})
    assert projects() == {"/src/orchard": 4, "/src/cidery": 1}


def test_clones_go_by_their_origin(home, scratch):
    first, second = repository(scratch / "a", ORIGIN), repository(scratch / "b", "git@example.org:growers/orchard")
    claude(home, first), claude(home, "/gone/c", 9).shell("git push -u origin main", f"To {ORIGIN}\n * [new branch]")
    assert projects() == {str(first): 2} and found_from(second) == found_from("/gone/c") == 2
    assert remote_name("https://ann:hunter2@example.org/growers/orchard/") == "example.org/growers/orchard"


@pytest.mark.parametrize(
    "commands",
    [
        ["cd ../orchard && git push && git log"],
        ["cd vendored", "git push && git log"],
        ["git -C /src/orchard status; git push && git log"],
        ["git fetch upstream && git log upstream/main"],
    ],
)
def test_git_run_in_another_repository_says_nothing_of_this_one(home, commands):
    claude(home, "/src/orchard").shell("git push && git log", f"To {ORIGIN}\n{HISTORY}")
    log = claude(home, "/src/cidery")
    for command in commands:
        log.shell(command, f"To {ORIGIN}\n{HISTORY}")
    assert len(projects()) == 2


def test_a_renamed_folder_is_known_by_its_commits_or_its_files(home):
    claude(home, "/src/plot", 1).shell("git log --oneline", HISTORY)
    claude(home, "/src/grove", 2, OWN_FILES).shell("git log --oneline", HISTORY)
    claude(home, "/src/orchard", 3, OWN_FILES)
    assert projects() == {"/src/orchard": 3} and found_from("/src/plot") == 3


def test_repositories_from_one_template_stay_apart(home, scratch):
    for cwd in (repository(scratch / "one"), repository(scratch / "two")):
        claude(home, cwd, files=OWN_FILES).shell("git log", HISTORY)
    for day, cwd, origin in ((5, "/gone/one", ORIGIN), (6, "/gone/two", OTHER_ORIGIN)):
        claude(home, cwd, day).shell("git push; git log", f"To {origin}\nbbbbbb1 Start\nbbbbbb2 Scaffold")
    assert len(projects()) == 4


def test_a_nested_repository_that_is_gone_keeps_to_itself(home):
    codex(home, "/src/orchard", ORIGIN), codex(home, "/src/orchard/cidery", OTHER_ORIGIN)
    log = claude(home, "/src/orchard/jobs/night")
    assert projects() == {"/src/orchard": 2, "/src/orchard/cidery": 1}
    assert fresh_cache().catalog.find(log.id).subfolder == "jobs/night"


@pytest.mark.parametrize("keeps_log", [True, False])
def test_lessons_and_flags_follow_a_renamed_project(home, scratch, keeps_log):
    old, other = repository(scratch / "plot"), repository(scratch / "cidery")
    log = claude(home, old)
    claude(home, other), learn(old), flag(log, 1)
    new = old.rename(scratch / "orchard")
    if not keeps_log:
        log.path.unlink()
    assert lessons_at(new) == ["Prune late"]
    claude(home, new, 9)
    assert projects() == {str(new): 1 + keeps_log, str(other): 1}
    assert "Prune late" in text_of("lessons", "export", "--cwd", new)
    assert [len(json_of("flags", "--cwd", each)["flags"]) for each in (new, other)] == [1, 0]
    assert lessons_at(other) == []


def test_a_new_repository_inherits_nothing_from_a_deleted_one(home, scratch):
    old = repository(scratch / "plot")
    claude(home, old), learn(old)
    shutil.rmtree(old)
    claude(home, new := repository(scratch / "cidery"))
    assert lessons_at(new) == [] and len(projects()) == 2


def test_what_was_saved_in_a_worktree_shows_once_its_repository_is_known(home):
    tree = "/home/ann/conductor/workspaces/orchard/lisbon"
    log = claude(home, tree)
    learn(tree), flag(log, 1)
    log.path.unlink()
    claude(home, "/home/ann/conductor/workspaces/orchard/porto"), claude(home, "/home/ann/orchard")
    assert lessons_at("/home/ann/orchard") == ["Prune late"]
    assert len(json_of("flags", "--cwd", "/home/ann/orchard")["flags"]) == 1
