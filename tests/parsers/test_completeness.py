"""Nothing in a log or its side files goes missing, and nothing is shown twice."""

import json
import shutil
import sqlite3

import pytest
import zstandard

from sondage.analysis.turns.extract import update_entries
from sondage.parsers.core import jsonl
from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.core.model import Turn
from sondage.parsers.registry import FORMATS
from support import cursor_log
from support.claude_log import ClaudeLog
from support.codex_log import CodexLog
from support.command import json_of
from support.copilot_log import CopilotLog
from support.gemini_log import GeminiLog
from support.line_logs import assert_reads_alike_as_it_grows, only_session, said, statuses
from support.opencode_log import OpenCodeLog, data_folder
from support.parsing import entries_of, read_whole
from support.pi_log import PiLog

SUMMARY = "<state_snapshot>Pears</state_snapshot>"


def found(home, agent):
    return list(FORMATS[agent].find(Home(home), LogFinder()))


def hits(word):
    return len(json_of("search", f'"{word}"', "--global")["hits"])


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def put_last_line_earlier(log, by=1):
    lines = log.path.read_bytes().splitlines(keepends=True)
    lines.insert(-by, lines.pop())
    log.path.write_bytes(b"".join(lines))


@pytest.mark.parametrize("agent", ["claude", "codex", "pi", "copilot"])
def test_a_result_before_its_call_pairs_with_it(home, agent):
    if agent == "claude":
        put_last_line_earlier(ClaudeLog(home).shell("make", "quince", failed=True))
    elif agent == "codex":
        put_last_line_earlier(CodexLog(home).shell("make", "quince", code=2))
    elif agent == "pi":
        put_last_line_earlier(PiLog(home).tool("bash", {"command": "make"}, "quince", failed=True))
    else:
        log = CopilotLog(home).call("bash", {"command": "make"})
        put_last_line_earlier(log.result("quince", shellExecution={"exitCode": 2}), by=2)
    [turn] = only_session(home, agent)[1]
    assert (turn.call.subject, turn.call.status, turn.call.output.endswith("quince")) == ("make", "failed", True)
    assert turn.call.output_line < turn.line
    assert_reads_alike_as_it_grows(home, agent)


def test_an_early_refusal_keeps_its_reason(home):
    put_last_line_earlier(ClaudeLog(home).refuse("rm a", "Keep it"))
    assert said(only_session(home, "claude")[1]) == [("tool", "rm a"), ("reason", "Keep it")]


def test_a_changed_turn_updates_the_identities_that_rest_on_it():
    turns = [Turn("event", text, time=5.0) for text in "abc"]
    entries = entries_of(turns)
    turns[0] = Turn("event", "changed", time=5.0)
    update_entries(entries, {1: turns[0]}, lambda number: turns[number - 1], "")
    assert entries == entries_of(turns)


def test_tools_that_the_provider_runs(home):
    log = ClaudeLog(home)
    contents = [
        {"type": "advisor_result", "text": "Graft in spring"},
        {"type": "advisor_redacted_result", "encrypted_content": "AAAA"},
        {"type": "advisor_tool_result_error", "error_code": "overloaded"},
    ]
    for number, content in enumerate(contents):
        log.reply([{"type": "server_tool_use", "id": f"srvtoolu_{number}", "name": "advisor", "input": {}}])
        log.reply([{"type": "advisor_tool_result", "tool_use_id": f"srvtoolu_{number}", "content": content}])
    calls = [(turn.call.status, turn.call.output) for turn in only_session(home, "claude")[1]]
    assert calls == [("ok", "Graft in spring"), ("ok", ""), ("failed", "error_code: overloaded")]


def preview(path):
    return f"<persisted-output>\nOutput too large (9KB). Full output saved to: {path}\n\nPreview\n</persisted-output>"


def test_saved_output_is_read_beside_the_log_wherever_that_is(home, scratch):
    log = ClaudeLog(home).shell("make", preview("C:\\Users\\old home\\tool-results\\a.txt"))
    child = log.subagent("x").shell("make", preview("/gone/tool-results/b.json"))
    folder = log.path.with_suffix("") / "tool-results"
    files = put(folder / "a.txt", "medlar"), put(folder / "b.json", json.dumps([{"type": "text", "text": "sloe"}]))
    assert FORMATS["claude"].companions(str(log.path)) == list(map(str, files))
    moved = shutil.copytree(log.path.parent, scratch / "moved")
    for each, output in ((log, "medlar"), (child, "sloe")):
        copy = moved / f"{each.path.relative_to(log.path.parent)}.zst"
        copy.write_bytes(zstandard.compress(each.path.read_bytes()))
        assert read_whole(next(LogFinder().logs("claude", [str(copy)])))[1][0].call.output == output


def test_a_log_cannot_name_any_other_file(home, scratch):
    secret, log = put(scratch / "tool-results" / "secret.txt", "medlar"), ClaudeLog(home)
    folder = put(log.path.with_suffix("") / "tool-results" / "a.txt", "").parent
    put(folder.parent / "up.txt", "medlar")
    (folder / "link.txt").symlink_to(secret)
    for path in (secret, folder / "link.txt", folder / "../up.txt", f"{folder}/{secret}", f"{folder}/a\0"):
        log.shell("make", preview(path))
    assert ["Preview" in turn.call.output for turn in only_session(home, "claude")[1]] == [True] * 5


def test_the_index_follows_saved_output(home, monkeypatch):
    monkeypatch.setattr(jsonl, "CHECKPOINT_SIZE", 0)
    log = ClaudeLog(home).prompt("Build").shell("make", preview("/x/tool-results/a.txt"))
    saved = put(log.path.with_suffix("") / "tool-results" / "a.txt", "medlar")
    assert hits("medlar") == 1
    reader = FORMATS["claude"].reader(found(home, "claude")[0], "")
    assert not reader.read() and reader.make_checkpoint()
    saved.unlink()
    assert hits("medlar") == 0
    log.reply("Built.")
    assert not reader.can_resume(found(home, "claude")[0])


def test_geminis_saved_output(home):
    log = GeminiLog(home)
    saved = put(log.project / "tool-outputs" / f"session-{log.id[-8:]}-1" / "a.txt", "Output: medlar\nExit Code: 2")
    log.tool("run_shell_command", {}, "Output too large. Showing some. For full output see: /old/a.txt\nOutput: me")
    [turn] = only_session(home, "gemini")[1]
    assert (turn.call.status, turn.call.output) == ("failed", "Exit code 2\nmedlar")
    assert FORMATS["gemini"].companions(str(log.path)) == [str(saved)]


def test_an_edit_anywhere_in_what_was_read_spoils_the_checkpoint(home):
    log = ClaudeLog(home).prompt("Graft").write(b" " * (20 << 20) + b"\n")
    reader = FORMATS["claude"].reader(found(home, "claude")[0], "")
    for _ in range(2):
        assert not reader.read() and reader.make_checkpoint()
        log.reply("More.")
        assert reader.can_resume(found(home, "claude")[0])
    with log.path.open("r+b") as file:
        file.seek(70_000)
        file.write(b"\t")
    assert not reader.can_resume(found(home, "claude")[0])


def test_a_log_that_was_set_aside(home):
    log = ClaudeLog(home).prompt("Graft the medlar").reply("Done.")
    aside = shutil.copy(log.path, log.path.with_name(f"{log.id}.orphaned-17-ab.jsonl"))

    def listed(*options):
        return sorted(each["path"] for each in json_of("list", "--global", *options)["sessions"])

    assert (listed("--subagents"), hits("medlar")) == ([str(log.path)], 1)
    log.path.unlink()
    assert listed() == [str(aside)]
    log.prompt("Start afresh")
    assert (listed(), hits("medlar")) == ([str(log.path)], 1)


@pytest.mark.parametrize(
    "base",
    [".config", "Library/Application Support", "AppData/Roaming", "AppData/Local/Packages/Claude_x/LocalCache/Roaming"],
)
def test_cowork_sessions(home, base):
    folder = home / base / "Claude" / "local-agent-mode-sessions" / "account" / "team" / "local_1"
    log = ClaudeLog(folder, cwd="/sessions/vm").prompt("Sort the seeds")
    put(folder / "audit.jsonl", log.path.read_text())
    put(folder.with_suffix(".json"), json.dumps({"title": "Seeds", "userSelectedFolders": ["/src/orchard"]}))
    info = only_session(home, "claude")[0].info
    assert (info.id, info.title, info.cwd) == (log.id, "Seeds", "/src/orchard")
    assert FORMATS["claude"].resume_command(log.id, None, str(log.path)) is None


def test_a_moved_session_and_new_bookkeeping(home):
    log = ClaudeLog(home).prompt("Graft").write({"type": "relocated", "relocatedCwd": "/src/nursery"}).reply("Done.")
    log.write({"type": "cost-state"}).write({"type": "memory-mode"})
    CodexLog(home).prompt("Graft").record("retained_context", {}).item("additional_tools")
    claude, codex = (only_session(home, agent)[0].info for agent in ("claude", "codex"))
    assert (claude.cwd, claude.unknown_records, codex.unknown_records) == ("/src/nursery", {}, {})


def test_a_cursor_chat_with_no_workspace(home):
    line = cursor_log.line("user", cursor_log.query("Count the pears"))
    put(home / ".cursor/projects/agent-transcripts/a/a.jsonl", json.dumps(line))
    out, turns = only_session(home, "cursor")
    assert (said(turns), out.info.cwd_clue) == ([("prompt", "Count the pears")], None)


def test_a_change_in_place_is_seen_in_any_cursor_session(home):
    rows = {}
    for number in range(30):
        rows |= cursor_log.composer_rows(f"c{number}", [{"type": 1, "text": "pear"}], lastUpdatedAt=10**12 + number)
    cursor_log.write_ide(home, rows)
    [log] = found(home, "cursor")
    before = FORMATS["cursor"].sessions_in(log)
    database = sqlite3.connect(log.path, isolation_level=None)
    database.execute("UPDATE cursorDiskKV SET value = replace(value, 'pear', 'plum') WHERE key LIKE 'bubbleId:c0:%'")
    database.close()
    assert [key for key, stamp in FORMATS["cursor"].sessions_in(log).items() if stamp != before[key]] == ["c0"]


@pytest.mark.parametrize("worktree, cwd", [("/src/nursery", "/src/nursery"), ("/", None)])
def test_opencodes_project_names_a_missing_folder(home, worktree, cwd):
    OpenCodeLog().prompt("Graft").save(home, 0).write_text('{"title": "Grafting"}')
    put(data_folder(home) / "storage/project/orchard.json", json.dumps({"worktree": worktree}))
    assert only_session(home, "opencode")[0].info.cwd == cwd


@pytest.mark.parametrize("ending", ["list", "removeIds", "orderIds"])
@pytest.mark.parametrize("compacts", [False, True])
def test_geminis_copies_of_its_history(home, ending, compacts):
    log = GeminiLog(home).prompt("go").reply("One").shell("ls").prompt("go").reply("Two").prompt("go")
    before = only_session(home, "gemini")[1]
    old = [record["id"] for record in log.records if "id" in record]
    start = [("user", SUMMARY), ("gemini", "Noted.")] if compacts else [("user", "go"), ("gemini", "One")]
    texts = [*start, ("user", [{"functionResponse": {}}]), ("user", "go"), ("gemini", "Two, reworded"), ("user", "go")]
    copies = [log.message(*each).last for each in texts]
    ids = old if ending == "removeIds" else [each["id"] for each in copies]
    log.write({"$set": {"messages": copies}} if ending == "list" else {"$patch": {ending: ids}})
    out, turns = only_session(home, "gemini")
    assert ([turn for turn in turns if turn.role != "compaction"], out.info.unknown_records) == (before, {})
    assert (len(turns) - len(before), statuses(turns)) == (compacts, ["ok"])


def test_a_repeated_gemini_prompt_is_no_copy(home, monkeypatch):
    monkeypatch.setattr(jsonl, "CHECKPOINT_SIZE", 0)
    log = GeminiLog(home).prompt("go").reply("One").prompt("go")
    reader = FORMATS["gemini"].reader(found(home, "gemini")[0], "")
    assert not reader.read() and reader.out.count == 3
    assert not reader.make_checkpoint()  # the next line could still have made it a copy
    log.context(*(record for record in log.records if "id" in record), log.listed("user", "Only listed"))
    assert [turn.text for turn in only_session(home, "gemini")[1]] == ["go", "One", "go", "Only listed"]
