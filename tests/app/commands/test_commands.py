"""The command line's contract: JSON keys, scope, exit codes, files written, and its manners in a shell."""

import os
import pty
from contextlib import suppress

import pytest

from sondage.app.cli import COMMANDS
from support.asking import flag, hits
from support.claude_log import ClaudeLog
from support.command import json_of, sondage, text_of
from support.faults import finish, start

SESSION = """id agent path cwd project title started ended parent turns prompts tool_calls tool_status tokens confusion
    corrections score damaged_lines"""
TURN = "turn kind line time phase text"
LISTS = [
    ("projects", "projects", "path name sessions last_active"),
    ("list", "sessions", SESSION),
    ("search cider", "hits", "session turn kind path line snippet"),
    ("search cider --fields summary", "hits", "session turn snippet"),
    ("search cider --aggregate agent", "buckets", "key count"),
    ("extract abc1", "turns", TURN),
    ("context abc1 --grep cider", "turns", f"{TURN} is_hit"),
    ("expand abc1:2", "turns", TURN),
    ("signals", "signals", "session turn path line kind reason"),
    ("signals abc1", "signals", "session turn path line kind reason"),
    ("scan", "subsystems", "subsystem score confusion corrections mentions examples"),
    ("scan", "session_hotspots", "session_id date branch score confusion corrections"),
    ("flags", "flags", "session turn text note"),
    ("doctor", "folders", "agent path exists logs sessions"),
]


@pytest.fixture
def log(home):
    ClaudeLog(home, "abc2", cwd="/src/shed", start="2026-04-01T09:00:00", branch="paint").prompt("paint it")
    log = ClaudeLog(home, "abc1").prompt("press the cider").edit("/src/orchard/press/a.py")
    return log.reply("Pressed.").prompt("no, that's wrong")


def ids(*options):
    return [each["id"] for each in json_of("list", *options)["sessions"]]


def test_json_keys(log):
    flag(log, 1)
    for command, name, keys in LISTS:
        assert set(keys.split()) <= json_of(*command.split())[name][0].keys(), command


def test_no_results_is_no_failure():
    for command, name, _ in LISTS:
        if "abc1" not in command and command != "doctor":
            assert json_of(*command.split())[name] == [] and text_of(*command.split()).strip(), command
    assert "--demo" in text_of("doctor")


def test_options_work_before_and_after_the_command(log, home, scratch, monkeypatch):
    ClaudeLog(scratch / "second", "def").prompt("hello")
    monkeypatch.setenv("HOME", str(scratch / "work"))
    before = text_of("--json", "--home", home, "--limit", 0, "list", "--home", scratch / "second")
    assert before == text_of("list", "--home", scratch / "second", "--home", home, "--json") and '"total":3' in before
    assert ids() == []


def test_scope_options(log):
    assert ids() == ids("--agent", "claude_code") == ids("--agent", "codex,claude") == ["abc1", "abc2"]
    assert ids("--limit", 1) == ids("--since", "2026-05-04") == ids("--min-size", 1000) == ["abc1"]
    assert ids("--branch", "paint") == ids("--until", "2026-04-01") == ids("--cwd", "/src/shed/") == ["abc2"]
    assert ids("--cwd", "/src/shed/deep") == ["abc2"]
    assert ids("--agent", "codex") == ids("--cwd", "/src/sh") == ids("--until", "1969-12-31") == []
    assert "--global" in text_of("list", "--cwd", "/nowhere")


def test_the_current_folder_picks_its_repository_with_its_worktrees(log, home, scratch, monkeypatch):
    repository, worktree = scratch / "repository", scratch / "elsewhere"
    for folder in (repository / ".git/worktrees/fix", repository / "deep", worktree):
        folder.mkdir(parents=True)
    (worktree / ".git").write_text(f"gitdir: {repository}/.git/worktrees/fix\n")
    (repository / ".git/worktrees/fix/commondir").write_text("../..\n")
    (scratch / "link").symlink_to(repository)
    for number, folder in enumerate((repository, repository / "deep", worktree, repository / ".worktrees/gone")):
        ClaudeLog(home, f"own{number}", cwd=str(folder)).prompt("hello")
    for folder in (repository / "deep", worktree):
        monkeypatch.chdir(folder)
        assert sorted(ids()) == ["own0", "own1", "own2", "own3"] and f"in {repository}." in text_of("list")
    assert ids("--cwd", scratch / "link") == ids() and len(ids("--global")) == 6
    assert {each["name"]: each["sessions"] for each in json_of("projects")["projects"]}["repository"] == 4


def test_a_home_folder_never_takes_in_what_lies_below_it(home, monkeypatch):
    ClaudeLog(home, "top", cwd=str(home)).prompt("hello")
    ClaudeLog(home, "below", cwd=str(home / "orchard")).prompt("hello")
    monkeypatch.chdir(home)
    assert ids() == ["top"] and json_of("projects")["total"] == 2


def test_no_refresh_answers_from_the_index_as_it_is(log):
    text_of("index")
    log.prompt("perry")
    assert not hits("perry", "--no-refresh") and hits("perry")


def test_a_whole_id_wins_over_a_longer_one(log, home):
    ClaudeLog(home, "abc10").prompt("hello")
    assert json_of("extract", "abc1")["session"] == json_of("extract", log.path)["session"] == "abc1"


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("lsit", "Did you mean list?"),
        ("list --agent hal", "Choose from: claude"),
        ("list --since 04/05/2026", "YYYY-MM-DD"),
        ("list --until 2026-02-30", "YYYY-MM-DD"),
        ("list --since 2026-05-02 --until 2026-05-01", "no day"),
        ("list --days -3", "whole number"),
        ("list --limit -1", "--limit"),
        ("list --global --cwd .", "one of them"),
        ("list --branch caf\udce9", "not UTF-8"),
        ("search", "QUERY"),
        ("search a --aggregate colour", "workspace"),
        ("extract", "--out-dir"),
        ("extract abc1 --clean", "--out-dir"),
        ("extract abc", "abc2"),
        ("extract zzz", "sondage list"),
        ("signals zzz", "No session"),
        ("archive --forget zzz", "No session"),
        ("open abc1:9", "1 to 4"),
        ("expand abc1:0", "1 to 4"),
        ("expand abc1:1 --line 2", "not both"),
        ("completion tcsh", "bash"),
    ],
)
def test_bad_input_names_the_cause(log, command, advice):
    outcome = sondage(*command.split(), "--json")
    assert (outcome.code, outcome.out) == (2, "") and advice in outcome.err


def test_a_wrong_home_is_explained(log, home):
    assert f"did you mean {home}?" in sondage("list", "--home", home / ".claude").err
    assert "no folder" in sondage("list", "--home", home / "typo").err
    assert sondage("list", "--home", log.path).code == 2


def test_logs_are_only_read(log, home, scratch):
    def state():
        return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in home.rglob("*")}

    before = state()
    for command in ("index --rebuild", "scan", "archive", "archive --forget abc1", "extract --global --out-dir out"):
        text_of(*command.split())
    assert state() == before


def test_extract_writes_a_file_a_session_and_touches_only_its_own(log, home, scratch):
    out = scratch / "out"
    ClaudeLog(home, "abc3", cwd="/src/shed").prompt("long " * 100)
    assert len(json_of("extract", "--global", "--out-dir", out, "--max-msg-len", 50)["written"]) == 3
    assert "characters cut" in (out / "2026-05-04_claude_abc3.md").read_text()
    edited = out / "2026-04-01_claude_abc2.md"
    edited.write_text("my remark\n" + edited.read_text())
    (out / "mine.md").write_text("mine")
    assert json_of("extract", "--global", "--out-dir", out)["left_alone"] == [str(edited)]
    text_of("extract", "--out-dir", out, "--clean", "--cwd", "/src/orchard")
    assert sorted(os.listdir(out)) == [edited.name, "2026-05-04_claude_abc1.md", "2026-05-04_claude_abc3.md", "mine.md"]
    assert edited.read_text().startswith("my remark")


def test_extract_writes_no_file_for_a_session_with_nothing_to_show(log):
    assert json_of("extract", "--global", "--out-dir", "out", "--phase", "implement")["written"] == [
        "out/2026-05-04_claude_abc1.md"
    ]


def test_a_closed_output_is_no_failure(log):
    assert finish(start("index", preexec_fn=lambda: os.close(1))) == (0, "", "")


@pytest.mark.parametrize("arguments", [("extract", "abc1"), ("extract", "abc1", "--json"), ("list",)])
def test_a_closed_pipe_ends_quietly(log, arguments):
    log.reply("pomace " * 2500)
    reading, writing = os.pipe()
    os.close(reading)
    process = start(*arguments, stdout=writing)
    os.close(writing)
    assert finish(process)[::2] == (0, "")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_no_color_is_set(log, monkeypatch, no_color):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    screen, terminal = pty.openpty()
    assert finish(start("search", "cider", stdout=terminal))[0] == 0
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as file:
        while data := file.read(4096):
            shown += data
    assert b"cider" in shown and (b"\x1b[" in shown) == (not no_color)


@pytest.mark.parametrize(
    ("typed", "offered"), [("sea", ["search"]), ("extract --phase b", ["brainstorm"]), ("x y", [])]
)
def test_completion(monkeypatch, typed, offered):
    monkeypatch.setenv("_SONDAGE_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"sondage {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    code, out, errors = finish(start())
    assert (code, errors, [line.removeprefix("plain,") for line in out.split()]) == (0, "", offered)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_completion_script(shell):
    assert f"_SONDAGE_COMPLETE={shell}_complete" in text_of("completion", shell)


def test_every_command_is_in_the_help_and_has_an_example():
    overview = text_of("--help")
    for name in " ".join(names for section in COMMANDS.values() for names in section.values()).split():
        assert f"\n  {name} " in overview and f"sondage {name}" in text_of(name, "--help").partition("Example:")[2], (
            name
        )
