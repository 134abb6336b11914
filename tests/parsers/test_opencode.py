import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondage.parsers.core.model import LogError
from sondage.parsers.registry import FORMATS
from support.databases import assert_all_sound, run_sql, stamps_of, watch_queries
from support.line_logs import PRUNE, assert_is_the_sample, mutated, only_session, said, statuses, tokens
from support.opencode_log import OpenCodeLog, data_folder, sample, text, tool
from support.parsing import read_home

every_store = pytest.mark.parametrize("generation", [0, 1, 2])
REJECTED = "The user rejected permission to use this specific tool call"


def eventful():
    log = OpenCodeLog().prompt('"Plan the \\"late\\" harvest"', agent="plan")
    asked = tool("question", {"questions": [{"question": "Which rows?"}]}, metadata={"answers": [["north", "east"]]})
    log.reply({"type": "reasoning", "text": "Ask first."}, asked, agent="plan").prompt("Go on")
    log.reply(
        tool("task", {"description": "Count trees"}, metadata={"sessionId": "ses_child"}),
        tool("bash", {"command": "rm trees"}, error=f"{REJECTED} with the following feedback: Keep it"),
        tool("edit", {"filePath": PRUNE}, error="Could not find oldString"),
        tool("invalid", {"tool": "prune"}),
        tool("bash", {"command": "sleep 9"}, status="running"),
    )
    log.reply(error={"name": "APIError", "data": {"message": "Overloaded"}}, tokens={"input": 0, "output": 0})
    return log.reply(
        tool("bash", {"command": "make"}, error="Tool execution aborted"), error={"name": "MessageAbortedError"}
    )


@every_store
def test_every_store(home, generation):
    sample(generation).save(home, generation)
    out, turns = only_session(home, "opencode")
    assert_is_the_sample(turns)
    assert turns[3].call.output == "AssertionError: quince"
    assert tokens(out) == [(7, 6, 100, 3)] * 3 + [(7, 12, 100, 3)]
    assert (out.info.cwd, out.info.title, out.info.rank, turns[-1].model) == (
        "/src/orchard",
        "Pruning",
        generation,
        "gpt-5",
    )


@every_store
def test_who_said_what_and_how_each_call_ended(home, generation):
    eventful().save(home, generation)
    out, turns = only_session(home, "opencode")
    assert [each for each in said(turns) if each[0] != "tool"] == [
        ("prompt", 'Plan the "late" harvest'),
        ("thinking", "Ask first."),
        ("answer", "Which rows? → north, east"),
        ("prompt", "Go on"),
        ("reason", "Keep it"),
        ("error", "Overloaded"),
        ("interruption", "Interrupted"),
    ]
    assert statuses(turns) == ["ok", "ok", "refused", "failed", "failed", "unknown", "cancelled"]
    assert [number for number, turn in enumerate(turns, 1) if turn.planning] == [1, 2, 3, 4]
    assert (turns[5].call.child, len(out.replies)) == ("ses_child", 3)


def test_attachments_and_compaction_are_not_prompts(home):
    log = OpenCodeLog("New session - 2026-05-04").prompt(
        "Look", text("File text", synthetic=True), {"type": "file", "mime": "image/png"}
    )
    log.add("user", {"type": "compaction"}, summary={"diffs": []}).reply(text("So far: trees"), summary=True)
    log.reply({"type": "step-finish", "tokens": {"output": 9}}, {"type": "hologram"}).save(home, 1)
    out, turns = only_session(home, "opencode")
    assert said(turns) == [("prompt", "Look\n[image]"), ("injected", "File text"), ("compaction", "So far: trees")]
    assert (out.info.title, out.info.unknown_records) == (None, {"part hologram": 1})


def test_rows_that_only_the_second_generation_has(home):
    log = OpenCodeLog().prompt("[Attachment unavailable after migration: a.md (text/plain)]\n\nRead it")
    log.add("system", text="Tools changed").add("synthetic", text="File text").add(
        "shell", command="date", output="Monday"
    )
    log.add("compaction", summary="So far").add("idle", outcome="interrupted").add("hologram").reply()
    path = log.save(home, 2)
    run_sql(
        path,
        "INSERT INTO session_part VALUES (?, ?, 0, 'text', NULL, ?)",
        log.messages[-1][0],
        log.id,
        '{"text": "Done"}',
    )
    out, turns = only_session(home, "opencode")
    assert said(turns) == [
        ("prompt", "Read it"),
        ("injected", "File text"),
        ("command", "! date"),
        ("injected", "Monday"),
        ("compaction", "So far"),
        ("interruption", "Interrupted"),
        ("agent", "Done"),
    ]
    assert out.info.unknown_records == {"hologram": 1}


def test_plan_mode_starts_at_the_prompt_after_a_switch(home):
    log = OpenCodeLog().prompt("Fix it").reply(text("Fixed.")).add("agent-switched", agent="plan")
    log.add("synthetic", text="Planning is on").prompt("What next?").save(home, 2)
    assert [turn.planning for turn in only_session(home, "opencode")[1]] == [False, False, False, True]


def test_reasoning_that_the_output_already_holds_counts_once(home):
    OpenCodeLog().reply(text("Hm"), tokens={"total": 30, "input": 10, "output": 20, "reasoning": 5}).save(home, 1)
    assert tokens(only_session(home, "opencode")[0]) == [(10, 20, None, None)]


def test_an_upgrade_keeps_one_copy_and_the_ids_of_its_turns(home):
    log = sample(1)
    log.save(home, 1)
    _, before = only_session(home, "opencode")
    log.prompt("One more thing").save(home, 2)
    _, after = only_session(home, "opencode")
    assert [turn.uid for turn in after[:-1]] == [turn.uid for turn in before]
    assert after[-1].text == "One more thing"


def test_a_fork_shares_replies_with_its_original_and_nothing_else_does(home):
    original, stranger = sample(1), sample(1)
    for log in (original, original.fork().reply(text("Another way")), stranger):
        log.save(home, 1)
    replies = {out.info.id: set(out.replies) for out, _ in read_home(home, "opencode")}
    first, other, [fork] = replies.pop(original.id), replies.pop(stranger.id), replies.values()
    assert (len(first), len(fork - first), first & other) == (4, 1, set())


@every_store
def test_a_subagent_is_briefed_by_its_parent(home, generation):
    OpenCodeLog(parent="ses_parent").prompt("Count them").save(home, generation)
    OpenCodeLog("Weigh the crop", parent="ses_parent").save(home, generation)
    sessions = [(out.info.parent, said(turns)) for out, turns in read_home(home, "opencode")]
    assert sessions == [("ses_parent", [("brief", "Count them")]), ("ses_parent", [("brief", "Weigh the crop")])]


@every_store
def test_undone_messages_are_marked(home, generation):
    log = sample(generation).prompt("Now break it").reply(text("Broken."))
    log.revert = {"messageID": log.messages[-2][0]}
    log.save(home, generation)
    assert only_session(home, "opencode")[0].info.abandoned == [(6, 7)]


@pytest.mark.parametrize("change", ["UPDATE part SET time_updated = time_updated + 1", "DELETE FROM part"])
def test_a_change_to_one_session_leaves_the_other_stamps(home, change):
    quiet, busy = sample(1), sample(1)
    quiet.save(home, 1)
    path, before = busy.save(home, 1), stamps_of(home, "opencode")
    run_sql(path, f"{change} WHERE message_id = ?", busy.messages[1][0])
    assert [key for key, stamp in stamps_of(home, "opencode").items() if stamp != before[key]] == [busy.id]


def test_a_rewritten_part_changes_the_stamp_of_a_tree(home):
    log = sample(0)
    log.save(home, 0)
    before = stamps_of(home, "opencode")
    (data_folder(home) / "storage/part" / log.messages[-1][0] / "prt_000.json").write_text(
        json.dumps(text("Longer now"))
    )
    assert stamps_of(home, "opencode") != before


def test_only_conversation_tables_are_read(home, monkeypatch):
    sample(1).save(home, 1), sample(2).save(home, 2)
    tables, _ = watch_queries(monkeypatch)
    assert len(read_home(home, "opencode")) == 2
    assert tables == {"sqlite_master", "session", "message", "part", "session_v2", "session_message", "session_part"}


def test_where_databases_are_found(home):
    sample(1).save(home / "moved", 1, "opencode-beta.db")
    chosen = sample(2).save(home, 2, "../../../chosen.sqlite").resolve()
    assert read_home(home, "opencode") == []
    env = {"XDG_DATA_HOME": str(home / "moved/.local/share"), "OPENCODE_DB": str(chosen)}
    assert [out.info.rank for out, _ in read_home(home, "opencode", env)] == [2, 1]
    assert FORMATS["opencode"].resume_command("ses_1", "/src", "") == ["opencode", "/src", "--session", "ses_1"]


def test_damage_is_shown_and_a_foreign_database_refused(home):
    log = sample(1)
    path = log.save(home, 1)
    run_sql(path, "UPDATE part SET data = x'ff00' WHERE message_id = ?", log.messages[1][0])
    out, turns = only_session(home, "opencode")
    assert (out.info.damaged_lines, turns[1].role, len(turns)) == (1, "damage", 5)
    run_sql(path, "ALTER TABLE session RENAME TO session_v9")
    with pytest.raises(LogError, match="no session or session_v2 table"):
        read_home(home, "opencode")


@given(st.data(), st.sampled_from([0, 1, 2]))
def test_mutated_records(data, generation):
    with tempfile.TemporaryDirectory() as folder:
        log = eventful()
        path = log.save(Path(folder), generation)
        if generation:
            table = "session_message" if generation == 2 else data.draw(st.sampled_from(["message", "part"]))
            rows = run_sql(path, f"SELECT id, data FROM {table}")
            for (row_id, _), record in zip(rows, mutated(data, [json.loads(each) for _, each in rows]), strict=True):
                run_sql(path, f"UPDATE {table} SET data = ? WHERE id = ?", json.dumps(record), row_id)
        else:
            files = sorted(data_folder(Path(folder)).rglob("*.json"))
            for file, record in zip(
                files, mutated(data, [json.loads(each.read_text()) for each in files]), strict=True
            ):
                file.write_text(json.dumps(record))
        assert_all_sound([only_session(Path(folder), "opencode")])
