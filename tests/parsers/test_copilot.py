import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.core.model import LogError
from sondage.parsers.registry import FORMATS
from support.copilot_log import SAMPLES, CopilotLog
from support.line_logs import (
    PRUNE,
    assert_is_the_sample,
    assert_reads_alike_as_it_grows,
    assert_reads_soundly,
    mutated,
    only_session,
    rewrite,
    said,
    statuses,
    tokens,
)
from support.parsing import read_home


def eventful(home):
    log = CopilotLog(home).event("session.mode_changed", newMode="plan").prompt("Plan the harvest")
    log.call("ask_user", {"question": "Which row?"}).result("User selected: north")
    log.event("session.mode_changed", newMode="interactive")
    log.call("task", {"description": "Count trees", "prompt": "Count them"})
    task, log.agent = log.last_call, {"agentId": "helper"}
    log.prompt("Count them", source="agent-1").event("session.mode_changed", newMode="plan")
    log.call("bash", '{"command": "wc -l trees"}').result("12").reply("Twelve.", outputTokens=4)
    log.last_call, log.agent = task, {}
    log.result("Twelve.").call("bash", {"command": "rm trees"})
    log.event("permission.requested", requestId="r", permissionRequest={"toolCallId": log.last_call})
    log.event(
        "permission.completed", requestId="r", result={"kind": "denied-interactively-by-user", "feedback": "Keep it"}
    )
    log.error("The user rejected this tool call. User feedback: Keep it", "rejected")
    log.call("bash", {"command": "sudo ls"}).error("No rule allows this.", "denied")
    log.call("edit", {"path": PRUNE}).error("No match found")
    log.call("bash", {"command": "sleep 99"}).event("abort", reason="user_initiated")
    log.event("tool.user_requested", toolCallId="own", toolName="local_shell", arguments={"command": "date"})
    log.result("Monday", toolCallId="own").prompt("", isAutopilotContinuation=True).prompt("Rules", source="skill-tidy")
    log.event("session.error", errorType="quota", message="Out of requests")
    log.event("session.compaction_complete", success=True, summaryContent="So far: trees")
    return log.shutdown(500, 4).event("session.resume", context={"cwd": "/elsewhere"}).usage(9)


@pytest.mark.parametrize("generation", SAMPLES)
def test_every_generation(home, generation):
    SAMPLES[generation](home)
    out, turns = only_session(home, "copilot")
    assert_is_the_sample(turns)
    assert [sum(filter(None, column)) for column in zip(*tokens(out), strict=True)] == [30, 30, 60, 10]
    assert (out.info.cwd, out.info.branch, turns[0].line) == ("/src/orchard", "main", 3)


def test_who_said_what_and_how_each_call_ended(home):
    eventful(home)
    out, turns = only_session(home, "copilot")
    assert [each for each in said(turns) if each[0] != "tool"] == [
        ("prompt", "Plan the harvest"),
        ("answer", "Which row? → north"),
        ("brief", "Count them"),
        ("agent", "Twelve."),
        ("reason", "Keep it"),
        ("interruption", "Interrupted: user initiated"),
        ("command", "! date"),
        ("injected", "Monday"),
        ("injected", "Rules"),
        ("error", "Out of requests"),
        ("compaction", "So far: trees"),
    ]
    assert statuses(turns) == ["ok", "ok", "ok", "refused", "cancelled", "failed", "cancelled"]
    assert said(turn for turn in turns if turn.aside) == [
        ("brief", "Count them"),
        ("tool", "wc -l trees"),
        ("agent", "Twelve."),
    ]
    assert [number for number, turn in enumerate(turns, 1) if turn.planning] == [1, 2, 3]
    assert out.info.cwd == "/src/orchard"


def test_a_file_that_mentions_an_exit_code_has_not_failed(home):
    CopilotLog(home).call("view", {"path": "log.txt"}).result("<exited with exit code 1>")
    assert statuses(only_session(home, "copilot")[1]) == ["ok"]


def test_usage_records_replace_other_counts_of_the_same_run_only(home):
    log = CopilotLog(home).reply("Before the upgrade", outputTokens=5).event("session.resume")
    log.reply("One", outputTokens=7).usage(7).reply("Two", outputTokens=9).usage(9).shutdown(999, 21)
    assert [each[:2] for each in tokens(only_session(home, "copilot")[0])] == [(None, 5), (30, 7), (30, 9)]


@pytest.mark.parametrize(
    "entry",
    [
        "name: Fix: the job",
        "name: 'Fix: the job'",
        'name: "Fix:\\x20the job"',
        "name: >-\r\n  Fix:\r\n  the job",
        "summary: Fix: the job",
    ],
)
def test_the_workspace_file_gives_the_title_and_a_missing_folder(home, entry):
    log = CopilotLog(home, context=False).prompt("Hello")
    [before] = FORMATS["copilot"].find(Home(home), LogFinder())
    log.path.with_name("workspace.yaml").write_bytes(f"\ufeffcwd: C:\\src\r\n{entry}\r\nuser_named: true\r\n".encode())
    [after] = FORMATS["copilot"].find(Home(home), LogFinder())
    info = only_session(home, "copilot")[0].info
    assert (info.title, info.cwd) == ("Fix: the job", "C:\\src")
    assert before.stamp != after.stamp


def test_where_logs_are_found(home):
    log = CopilotLog(home, root="moved").prompt("In the folder")
    state = log.path.parent.parent
    rewrite(state / f"{log.id}.jsonl", log.records[:1])
    for folder in (".hidden", "empty"):
        (state / folder).mkdir()
    rewrite(state / ".hidden" / "events.jsonl", log.records)
    assert read_home(home, "copilot") == []
    out, turns = only_session(home, "copilot", {"COPILOT_HOME": str(home / "moved")})
    assert (out.info.id, said(turns)) == (log.id, [("prompt", "In the folder")])
    assert FORMATS["copilot"].resume_command(log.id, None, "") == ["copilot", f"--resume={log.id}"]


def test_only_a_new_family_of_events_is_drift(home):
    CopilotLog(home).event("session.new_thing").event("telepathy.message")
    assert only_session(home, "copilot")[0].info.unknown_records == {"telepathy.message": 1}


def test_another_programs_log_is_refused(home):
    rewrite(CopilotLog(home).path, [{"type": "user", "message": "Hello"}])
    with pytest.raises(LogError, match="not a Copilot CLI log"):
        read_home(home, "copilot")


def test_reading_as_it_grows(home):
    eventful(home)
    assert_reads_alike_as_it_grows(home, "copilot")


@given(st.data())
def test_mutated_records(data):
    with tempfile.TemporaryDirectory() as folder:
        log = eventful(Path(folder))
        rewrite(log.path, mutated(data, log.records))
        assert_reads_soundly(Path(folder), "copilot")
