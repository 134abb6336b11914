import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondage.parsers.core.model import Edit, LogError
from sondage.parsers.registry import FORMATS
from support.command import json_of
from support.cursor_log import (
    BUBBLES,
    MESSAGES,
    SAMPLES,
    START,
    TRANSCRIPT,
    composer_rows,
    exchange,
    id_of,
    line,
    query,
    text,
    tool_bubble,
    write_ide,
    write_keys,
    write_store,
    write_transcript,
)
from support.databases import assert_all_sound, run_sql, stamps_of, watch_queries
from support.line_logs import PROMPT, PRUNE, REPLY, assert_is_the_sample, mutated, only_session, said, statuses
from support.parsing import read_home


@pytest.mark.parametrize("store", SAMPLES)
def test_every_store(home, store):
    SAMPLES[store](home)
    out, turns = only_session(home, "cursor")
    has_results = "transcript" not in store
    assert_is_the_sample(turns, has_results=has_results)
    assert (out.info.cwd, out.replies) == ("/src/orchard", {})
    assert (out.info.records_results, out.info.rank) == (has_results, int(has_results))


def test_all_stores_reach_the_index_and_a_database_outranks_a_longer_transcript(home):
    for write in SAMPLES.values():
        write(home)
    write_transcript(home, f"{id_of('store')}.jsonl", TRANSCRIPT * 2)
    sessions = {each["id"]: each for each in json_of("list", "--global")["sessions"]}
    assert [each["turns"] for each in sessions.values()] == [5] * len(SAMPLES)
    assert sessions[id_of("store")]["path"].endswith("store.db")


def test_a_transcript_with_context_times_and_endings(home):
    context = "<timestamp>Monday, May 4, 2026, 2:30 PM (UTC+5:30)</timestamp>\n"
    context += "<system_reminder>Plan mode is active.</system_reminder>"
    records = [
        line("user", text("<user_info>Shell: zsh</user_info>\n<git_status>clean</git_status>")),
        line("user", query("Plan it", context)),
        {"type": "turn_ended", "status": "error", "error": "User aborted request"},
        line("user", text("No wrapper round <b>this</b>")),
        {"type": "turn_ended", "status": "error", "error": "Model overloaded"},
        {"type": "hologram"},
    ]
    write_transcript(home, "a.jsonl", records, "c-Users-kim-my-app")
    out, turns = only_session(home, "cursor")
    assert said(turns) == [
        ("prompt", "Plan it"),
        ("interruption", "User aborted request"),
        ("prompt", "No wrapper round <b>this</b>"),
        ("error", "Model overloaded"),
    ]
    assert (turns[0].time, [turn.planning for turn in turns]) == (START / 1000, [True, True, False, False])
    assert (out.info.cwd, out.info.cwd_clue) == (None, FORMATS["cursor"].clue_for("C:\\Users\\kim\\my_app"))
    assert out.info.unknown_records == {"hologram": 1}


def test_a_subagents_transcript(home):
    write_transcript(home, "parent/subagents/child.jsonl", TRANSCRIPT)
    out, turns = only_session(home, "cursor")
    assert (out.info.id, out.info.parent, turns[0].role) == ("child", "parent", "brief")


def test_plain_text_as_windows_saves_it(home):
    lines = [
        "\ufeffuser:",
        "<user_query>",
        "It printed:",
        "assistant:",
        "</user_query>",
        "assistant:",
        "[Thinking] Write it.",
    ]
    lines += [
        "On it.",
        "[Tool call] Write",
        "  path: a.py",
        "  contents: if x:",
        "      y: 1",
        "[Tool result] Write",
        "Done.",
    ]
    write_transcript(home, "a.txt", "\r\n".join(lines))
    _, turns = only_session(home, "cursor")
    assert said(turns) == [
        ("prompt", "It printed:\nassistant:"),
        ("thinking", "Write it."),
        ("agent", "On it."),
        ("tool", "a.py"),
        ("agent", "Done."),
    ]
    assert ([turn.line for turn in turns], turns[3].call.edits[0].new) == ([2, 7, 8, 9, 14], "if x:\n    y: 1")


def test_a_store_gives_times_model_and_title(home):
    path = write_store(home, "a", MESSAGES, timed=(PROMPT, "tool_Read_success", REPLY))
    before = stamps_of(home, "cursor")
    path.with_name("meta.json").write_text('{"title": "Renamed"}')
    out, turns = only_session(home, "cursor")
    assert [turn.time and turn.time - START / 1000 for turn in turns] == [1, 2, None, None, 3]
    assert (out.info.title, turns[-1].model, turns[-1].line) == ("Renamed", "composer-2", None)
    assert stamps_of(home, "cursor") != before


def test_a_store_tells_endings_apart_and_finds_its_folder_by_hash(home):
    outcomes = ("success", "error", "failure", "rejected", "permissionDenied")
    write_store(
        home, "a", [each for outcome in outcomes for each in exchange("Read", {"path": PRUNE}, "", outcome)], uri=""
    )
    out, turns = only_session(home, "cursor")
    assert (statuses(turns), out.info.cwd) == (["ok", "failed", "failed", "refused", "cancelled"], "/src/orchard")


def test_a_stores_plan_mode_reaches_back_to_the_last_edit(home):
    again = {"role": "user", "content": [query("What next?")]}
    write_store(home, "a", [*MESSAGES, again, again], uri="file:///c%3A/my%20app", mode="plan")
    out, turns = only_session(home, "cursor")
    assert ([turn.planning for turn in turns], out.info.cwd) == ([False] * 5 + [True] * 2, "C:\\my app")


def test_a_damaged_store_says_so(home):
    path = write_store(home, "a", MESSAGES, tail=b"\x0a\x7fcut")
    run_sql(path, 'DELETE FROM blobs WHERE CAST(data AS TEXT) LIKE \'%"text": "The limit%\'')
    assert [turn.role for turn in only_session(home, "cursor")[1][-2:]] == ["damage", "damage"]
    run_sql(path, "DELETE FROM blobs")
    with pytest.raises(LogError, match="list of messages is missing"):
        read_home(home, "cursor")
    run_sql(path, "DROP TABLE blobs")
    with pytest.raises(LogError, match="lacks the meta or blobs table"):
        read_home(home, "cursor")


def test_the_editors_modes_endings_and_subagents(home):
    bubbles = [
        {"type": 1, "text": "Plan it", "unifiedMode": 5, "modelInfo": {"modelName": "gpt-5"}},
        {"type": 2, "thinking": {"text": "Hm"}, "toolFormerData": {"additionalData": {"status": "error"}}},
        {"type": 1, "text": "Do it", "unifiedMode": 2},
        tool_bubble("run_terminal_cmd", {"command": "rm x"}, userDecision="rejected"),
        tool_bubble("run_terminal_cmd", {"command": "sleep 9"}, status="cancelled"),
        tool_bubble(
            "search_replace",
            {},
            status="error",
            rawArgs=json.dumps({"file_path": "a", "old_string": "b", "new_string": "c"}),
        ),
        {"type": 2, "errorDetails": {"message": "Rate limited"}},
        {"type": 2, "capabilityType": 22},
    ]
    write_ide(
        home,
        composer_rows("a", bubbles, subagentComposerIds=["b"])
        | composer_rows("b", BUBBLES)
        | composer_rows("draft", []),
    )
    (_, turns), (child, child_turns) = read_home(home, "cursor")
    assert [turn.role or turn.kind for turn in turns] == [
        "prompt",
        "thinking",
        "prompt",
        "tool",
        "tool",
        "tool",
        "error",
        "compaction",
    ]
    assert (statuses(turns), turns[5].call.edits) == (["refused", "cancelled", "failed"], (Edit("a", "b", "c"),))
    assert ([turn.planning for turn in turns[:3]], turns[1].model) == ([True, True, False], "gpt-5")
    assert (child.info.id, child.info.parent, child_turns[0].role) == ("b", "a", "brief")


def test_headers_without_rows_and_rows_without_headers(home):
    rows = composer_rows("a", [BUBBLES[0], None, None, BUBBLES[-1]])
    write_ide(home, rows | {"bubbleId:a:undone": {"type": 1, "text": "Undone", "createdAt": "2026-05-04T09:02:30Z"}})
    out, turns = only_session(home, "cursor")
    assert [turn.role or turn.kind for turn in turns] == ["prompt", "damage", "prompt", "agent"]
    assert (out.info.damaged_lines, out.info.abandoned) == (2, [(3, 3)])


def test_folders_from_elsewhere_with_no_login_token_read(home, monkeypatch):
    write_ide(
        home,
        composer_rows("a", BUBBLES, workspaceIdentifier=None) | composer_rows("b", BUBBLES, workspaceIdentifier=None),
    )
    header = {"composerId": "a", "workspaceIdentifier": {"uri": {"fsPath": "/src/listed"}}}
    path = write_ide(
        home, {"composer.composerHeaders": {"allComposers": [header]}, "cursorAuth/accessToken": "x"}, "ItemTable"
    )
    workspace = path.parent.parent / "workspaceStorage" / "0a1b"
    write_keys(
        workspace / "state.vscdb", "ItemTable", {"composer.composerData": {"allComposers": [{"composerId": "b"}]}}
    )
    (workspace / "workspace.json").write_text('{"folder": "file:///src/old%20one"}')
    _, statements = watch_queries(monkeypatch)
    assert [out.info.cwd for out, _ in read_home(home, "cursor")] == ["/src/listed", "/src/old one"]
    asked = {each.partition(" WHERE ")[2] for each in statements if "ItemTable" in each}
    assert asked == {"key = 'composer.composerHeaders'", "key = 'composer.composerData'"}
    assert all("'composerData" in each or "'bubbleId:" in each for each in statements if "cursorDiskKV" in each)


def test_a_change_to_one_session_leaves_the_other_stamps(home):
    path = write_ide(home, composer_rows("a", BUBBLES) | composer_rows("b", BUBBLES))
    before = stamps_of(home, "cursor")
    run_sql(path, "UPDATE cursorDiskKV SET value = replace(value, 'too low', 'too big') WHERE key LIKE 'bubbleId:b:%'")
    assert [key for key, stamp in stamps_of(home, "cursor").items() if stamp != before[key]] == ["b"]


def test_where_stores_are_found(home):
    for name, root in {"s1": ".cursor", "s2": "chosen", "s3": "xdg/cursor"}.items():
        write_store(home, name, MESSAGES, root)
    for name, base in {"i1": "Library/Application Support", "i2": "AppData/Roaming", "i3": "xdg"}.items():
        write_ide(home, composer_rows(name, BUBBLES), base=base)
    env = {"CURSOR_CONFIG_DIR": str(home / "chosen"), "XDG_CONFIG_HOME": str(home / "xdg")}
    assert {out.info.id for out, _ in read_home(home, "cursor")} == {"s1", "i1", "i2"}
    assert len(read_home(home, "cursor", env)) == 6
    assert FORMATS["cursor"].resume_command("s1", None, "/a/store.db") == ["agent", "--resume", "s1"]
    assert FORMATS["cursor"].resume_command("i1", None, "/a/state.vscdb") is None


@given(
    st.data(),
    st.binary(max_size=30),
    st.lists(
        st.sampled_from(
            ["user:", "assistant:", "[Tool call]", "[Tool result]", "[Thinking]", "  a: b", "<user_query>", "x"]
        )
    ),
)
def test_mutated_records(data, tail, lines):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        write_transcript(home, "a.jsonl", [TRANSCRIPT[0], *mutated(data, TRANSCRIPT)])
        write_transcript(home, "b.txt", "\n".join(["user:", *lines]))
        write_store(home, "c", mutated(data, MESSAGES), timed=(PROMPT, "tool", REPLY), tail=tail)
        write_ide(home, mutated(data, composer_rows("d", BUBBLES) | composer_rows("e", BUBBLES, inline=True)))
        assert_all_sound(read_home(home, "cursor"))
