import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondage.parsers.core.model import LogError
from sondage.parsers.registry import FORMATS
from support.line_logs import (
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
from support.pi_log import SAMPLES, PiLog


@pytest.mark.parametrize("version", SAMPLES)
def test_each_version_reads_alike(home, version):
    SAMPLES[version](home)
    out, turns = only_session(home, "pi")
    assert_is_the_sample(turns)
    assert turns[1].call.kind == "read"
    assert tokens(out) == [(4, 5, 100, 7)] * 3 + [(4, 15, 100, 7)]
    assert (out.info.cwd, out.info.abandoned, out.info.unknown_records) == ("/src/orchard", [], {})


def test_every_sessions_folder_is_read_once(home):
    logs = [PiLog(home, folder=folder).prompt("hi") for folder in ("agent/sessions/a", "set/in", "given")]
    (home / "agent/settings.json").write_text(json.dumps({"sessionDir": "~/set"}), "utf-8-sig")
    env = {"PI_CODING_AGENT_DIR": str(home / "agent"), "PI_CODING_AGENT_SESSION_DIR": str(home / "given")}
    assert {out.info.id for out, _ in read_home(home, "pi", env)} == {log.id for log in logs}
    assert len(read_home(home, "pi", env | {"PI_CODING_AGENT_SESSION_DIR": str(home / "set/in")})) == 2
    (home / "agent/settings.json").write_text("{broken")
    assert len(read_home(home, "pi", env)) == 2
    assert FORMATS["pi"].resume_command("id", None, "/logs/a.jsonl") == ["pi", "--session", "/logs/a.jsonl"]


def test_the_live_branch_is_the_last_entrys(home):
    log = PiLog(home).prompt("one").reply("1")
    fork = log.leaf
    first_branch = log.prompt("two").entry("label").reply("2").leaf
    log.leaf = fork
    log.prompt("three").reply("3")
    assert only_session(home, "pi")[0].info.abandoned == [(3, 4)]
    log.leaf = first_branch
    log.prompt("four")
    assert only_session(home, "pi")[0].info.abandoned == [(5, 6)]
    log.leaf = None
    log.prompt("afresh")
    out, _ = only_session(home, "pi")
    assert (out.info.abandoned, len(out.replies)) == ([(1, 7)], 3)
    assert_reads_alike_as_it_grows(home, "pi")


def test_a_damaged_line_does_not_abandon_what_came_before(home):
    log = PiLog(home).prompt("one").write(b"{torn\n")
    log.leaf = "lost"
    log.prompt("two")
    out, _ = only_session(home, "pi")
    assert (out.info.abandoned, out.info.damaged_lines) == ([], 1)


def test_a_fork_shares_the_ids_of_copied_replies_only(home):
    parent = PiLog(home, version=1).prompt("one").reply("same")
    fork = PiLog(home, parentSession=str(parent.path))
    for position, record in enumerate(parent.records[1:]):
        fork.write(record | {"id": f"copy{position}"})
    fork.reply("same")
    (first, _), (second, _) = read_home(home, "pi")
    assert len(second.replies) == 2
    assert first.replies.keys() < second.replies.keys()


def eventful(home):
    log = PiLog(home).message("system", content="rules").entry("custom", customType="plan-mode", data={"enabled": True})
    log.prompt('<skill name="graft" location="/s">\nlong\n</skill>\n\nthe pear')
    log.entry("custom", customType="plan-mode", data={"enabled": False})
    log.prompt('<file name="a.md">\nfig\n</file>\nsum it up').message("bashExecution", command="ls", output="a.md")
    log.tool("bash", {"command": "sleep 9"}, "\nCommand aborted", True, usage={"output": 1})
    log.tool("bash", {"command": "rm a"}, "Blocked by user", True).call("bash", {"command": "ls"}, stop="aborted")
    log.reply([], stop="error", errorMessage="overloaded").entry("compaction", summary="So far", usage={"output": 2})
    log.entry("branch_summary", summary="Tried").entry("custom_message", content="note").entry("sapling")
    return log.entry("usage", usage={"output": 3}).entry("session_info", name="Old").entry("session_info", name="Pears")


def test_who_said_what_and_how_calls_ended(home):
    eventful(home)
    out, turns = only_session(home, "pi")
    assert [each for each in said(turns) if each[0] != "tool"] == [
        ("command", "/skill:graft"),
        ("prompt", "the pear"),
        ("injected", "a.md\nfig"),
        ("prompt", "sum it up"),
        ("command", "! ls"),
        ("injected", "a.md"),
        ("interruption", "Interrupted"),
        ("error", "overloaded"),
        ("compaction", "So far"),
        ("injected", "Tried"),
        ("injected", "note"),
    ]
    assert statuses(turns) == ["cancelled", "refused", "cancelled"]
    assert [turn.planning for turn in turns[:3]] == [True, True, False]
    assert [reply.output for reply in out.replies.values()] == [5, 1, 5, 5, 10, 2, 3]
    assert (out.info.title, out.info.unknown_records) == ("Pears", {"sapling": 1})
    assert_reads_alike_as_it_grows(home, "pi")


def test_another_format_is_refused(home):
    PiLog(home).path.write_text("plain words\n")
    with pytest.raises(LogError, match="not a pi session"):
        only_session(home, "pi")


@given(st.data())
def test_mutated_records(tmp_path_factory, data):
    home = tmp_path_factory.mktemp("pi")
    log = eventful(home).tool("edit", {"path": "a", "edits": [{"oldText": "b", "newText": "c"}]})
    rewrite(log.path, mutated(data, log.records))
    assert_reads_soundly(home, "pi")
