"""The Claude Code parser."""

import json

import pytest

from support.asking import hits, sessions, signals
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, text_of
from support.parsing import read_home, read_log


@pytest.fixture
def log(home):
    return ClaudeLog(home)


def said(log):
    return [(turn.kind, turn.role, turn.text) for turn in read_log(log)[1]]


def text(words):
    return {"type": "text", "text": words}


def queued(prompt, mode="prompt"):
    return {"type": "queued_command", "commandMode": mode, "prompt": prompt}


def queue(log, operation, content=None):
    return log.write({"type": "queue-operation", "operation": operation, "content": content})


def test_blocks_become_turns_in_file_order(log):
    log.prompt("sow").reply(
        [{"type": "thinking", "thinking": "Hm."}, {"type": "thinking", "thinking": ""}, text("Yes.")]
    )
    log.shell("ls", "a.py<system-reminder>be brief</system-reminder>")
    turns = read_log(log)[1]
    assert [(turn.kind, turn.line) for turn in turns] == [("human", 1), ("thinking", 2), ("agent", 2), ("tool", 3)]
    assert (turns[3].call.output, turns[3].call.output_line, turns[3].call.status) == ("a.py", 4, "ok")


@pytest.mark.parametrize(
    ("content", "fields", "role"),
    [
        ("<task-notification>no, that's wrong</task-notification>", {}, "injected"),
        ("<local-command-stdout>no, that's wrong</local-command-stdout>", {}, "injected"),
        ("<bash-stdout>no, that's wrong</bash-stdout>", {}, "injected"),
        ("<teammate-message id='a'>no, that's wrong</teammate-message>", {}, "injected"),
        ("no, that's wrong", {"isMeta": True}, "injected"),
        ("no, that's wrong", {"origin": {"kind": "scheduler"}}, "injected"),
        ("no, that's wrong", {"isCompactSummary": True}, "compaction"),
        ("no, that's wrong", {"isSidechain": True}, "brief"),
        ("Implement the following plan:\nno, that's wrong", {}, "plan"),
        ("<bash-input>echo no, that's wrong</bash-input>", {}, "command"),
        ("<command-message>clear</command-message><command-name>/clear</command-name>", {}, "command"),
    ],
)
def test_machine_text_is_not_the_human(log, content, fields, role):
    log.prompt("sow").reply("Done.").prompt(content, **fields).reply("Noted.")
    assert said(log)[2][:2] == ("event", role)
    assert sessions()[0]["prompts"] == 1 and not signals()


@pytest.mark.parametrize(
    "content",
    [
        [text("sow"), text("<system-reminder>no, that's wrong</system-reminder>")],
        "<system-reminder>no</system-reminder>\nsow",
        "sow\n<system-reminder>no</system-reminder>\n<system-reminder>wrong</system-reminder>",
    ],
)
def test_reminders_beside_a_prompt_are_dropped(log, content):
    assert said(log.prompt(content)) == [("human", "prompt", "sow")]


def test_a_picture_leaves_a_placeholder_and_no_data(log):
    log.prompt([{"type": "image", "source": {"data": "QUJD" * 99}}, text("what is this?")])
    assert said(log) == [("human", "prompt", "[image]\nwhat is this?")]
    assert sessions()[0]["title"] == "what is this?"


def approve_with_note(log):
    log.call("Bash", {"command": "ls"})
    log.prompt([{"type": "tool_result", "tool_use_id": log.last_call, "content": ""}, text("use hazel")])


@pytest.mark.parametrize(
    ("write", "role", "words"),
    [
        (lambda log: log.record("attachment", attachment=queued("use hazel")), "prompt", "use hazel"),
        (lambda log: log.record("attachment", attachment=queued([text("use hazel")])), "prompt", "use hazel"),
        (lambda log: log.refuse("rm a", "use hazel"), "reason", "use hazel"),
        (approve_with_note, "note", "use hazel"),
        (lambda log: queue(queue(log, "enqueue", "use hazel"), "remove"), "note", "use hazel"),
        (
            lambda log: log.tool("AskUserQuestion", {}, toolUseResult={"answers": {"Which?": "hazel"}}),
            "answer",
            "Which? → hazel",
        ),
        (
            lambda log: log.prompt("<command-name>/plant</command-name><command-args>hazel</command-args>"),
            "arguments",
            "/plant hazel",
        ),
    ],
)
def test_human_words_outside_prompts(log, write, role, words):
    write(log.prompt("sow").reply("Sowing."))
    log.reply("Very well.")
    assert said(log)[-2] == ("human", role, words)
    assert [hit["kind"] for hit in hits("hazel")] == ["human"]


def test_queued_words_appear_once(log):
    queue(queue(log.prompt("sow"), "enqueue", "one"), "dequeue").prompt("one")
    queue(queue(log, "enqueue", "taken back"), "popAll")
    queue(queue(log, "enqueue", "two"), "remove").reply("Busy.").record("attachment", attachment=queued("two"))
    log.record("attachment", attachment=queued("<task-notification>done</task-notification>", "task-notification"))
    assert [(role, words) for kind, role, words in said(log) if kind == "human"] == [
        ("prompt", words) for words in ("sow", "one", "two")
    ]


def test_words_once_queued_can_be_typed_again(log):
    queue(queue(log.prompt("sow"), "enqueue", "go on"), "remove").reply("Busy.").prompt("go on")
    assert said(log)[1:] == [("human", "note", "go on"), ("agent", "", "Busy."), ("human", "prompt", "go on")]


@pytest.mark.parametrize(
    ("output", "status", "score"),
    [
        ("Exit code 2\nerror: no rule", "failed", 1),
        ("The user doesn't want to proceed with this tool use.", "refused", 3),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled", 0),
        ("This command requires approval", "cancelled", 0),
    ],
)
def test_an_error_result_is_not_always_a_failure(log, output, status, score):
    log.prompt("sow").shell("make", output, failed=True)
    assert (sessions()[0]["tool_status"][status], sessions()[0]["score"]) == (1, score)


@pytest.mark.parametrize("command", ["grep -rn old src", "rg old | head -3", "git grep old", "diff a b"])
def test_a_search_with_no_match_is_no_trouble(log, command):
    log.prompt("any left?").shell(command, "Exit code 1", failed=True).reply("None.")
    assert not signals()


def test_a_refusal_its_interruption_and_its_correction_count_once(log):
    log.prompt("tidy").refuse("rm -r a").interrupt().prompt("no, that's wrong").reply("Stopping.")
    assert len(signals()) == 3 and sessions()[0]["score"] == 3


def test_parallel_results_find_their_calls(log):
    first = log.call("Read", {"file_path": "a"}).last_call
    log.call("Read", {"file_path": "unanswered"}).read("b", "from b")
    log.last_call = first
    calls = [turn.call for turn in read_log(log.result([text("from a")]))[1]]
    assert [(call.status, call.output) for call in calls] == [("ok", "from a"), ("unknown", ""), ("ok", "from b")]


def test_a_reply_over_several_lines_costs_its_last_usage(log):
    log.prompt("sow").reply("one", "m1", tokens=2).shell("ls").reply("two", "m1", tokens=70)
    log.reply("API Error", model="<synthetic>", isApiErrorMessage=True)
    assert sessions()[0]["tokens"] == {"input": 8, "output": 80, "cache_read": 200, "cache_write": None}
    assert said(log)[-1] == ("event", "error", "API Error")


@pytest.mark.parametrize("new_ids", [False, True])
def test_history_copied_within_a_file_counts_once(log, new_ids):
    log.prompt("sow").reply("Sown.").shell("ls", "a").record("attachment", attachment=queued("water"))
    before = said(log)
    for line in log.path.read_text().splitlines():
        record = json.loads(line)
        log.write(record | {"uuid": record["uuid"] + "-again" * new_ids})
    assert said(log) == before


def test_a_rewound_branch_stays_and_is_marked(log):
    fork = log.prompt("sow").reply("Which?").last_uuid
    log.prompt("oats").reply("Oats.").prompt("rye", parentUuid=fork).reply("Rye.")
    assert [turn["text"] for turn in json_of("extract", log.id)["turns"] if turn.get("abandoned")] == ["oats", "Oats."]


def test_parents_may_be_missing_or_circular(log):
    log.prompt("a", uuid="a", parentUuid="a").reply("b", uuid="b", parentUuid="c").prompt("c", uuid="c", parentUuid="b")
    assert [words for *_, words in said(log.reply("d", parentUuid="gone"))] == list("abcd")


def test_a_compaction_is_one_turn_and_keeps_what_came_before(log):
    log.prompt("sow").record("system", subtype="compact_boundary").prompt("So far: oats.", isCompactSummary=True)
    assert said(log) == [("human", "prompt", "sow"), ("event", "compaction", "So far: oats.")]


@pytest.mark.parametrize(
    ("change", "damaged"),
    [
        (lambda data: b"\xef\xbb\xbf" + data, 0),
        (lambda data: data.replace(b"\n", b"\r\n"), 0),
        (lambda data: data.replace(b"\n", b"\n\n  \n"), 0),
        (lambda data: data.rstrip(), 0),
        (lambda data: data.replace(b"barley", b"barley \\ud83d"), 0),
        (lambda data: data.replace(b"barley", b"barley \xff\xfe"), 0),
        (lambda data: data.replace(b"barley", "\u2028\x85barley\\u0000".encode()), 0),
        (lambda data: data.replace(b"\n", b'\n{"type":"from-the-future"}\n', 1), 0),
        (lambda data: data.replace(b"\n", b'\n{"type":"user","message":7,"timestamp":[]}\n', 1), 0),
        (lambda data: data.replace(b"\n", b"\n[1]\nnull\n\0\0\0\n", 1), 3),
        (lambda data: data + b'{"type":"assis', 1),
    ],
)
def test_a_file_as_it_is_really_found(log, change, damaged):
    log.prompt("sow barley").reply("Sown.").prompt("reap")
    log.path.write_bytes(change(log.path.read_bytes()))
    assert [(each["prompts"], each["damaged_lines"]) for each in sessions()] == [(2, damaged)]
    assert hits("barley") and "barley" in text_of("extract", log.id)


def test_an_unknown_record_type_is_reported(log):
    log.prompt("sow").write({"type": "from-the-future"})
    assert json_of("doctor")["drift"] == {"claude": {"from-the-future": 1}}


def test_only_a_log_with_conversation_is_a_session(log, home):
    log.reply("A reply with no prompt.")
    ClaudeLog(home).write(b"")
    ClaudeLog(home).write({"type": "summary", "summary": "x", "leafUuid": "y"}).write({"type": "file-history-snapshot"})
    for place in ("memory/a.jsonl", "s/tool-results/b.jsonl", "s/subagents/workflows/wf_1/journal.jsonl"):
        other = ClaudeLog(home)
        other.path = log.path.parent / place
        other.prompt("not a session")
    assert [each["id"] for each in sessions("--subagents")] == [log.id] and not json_of("doctor")["skipped"]


@pytest.mark.parametrize("place", ["agent-a1.jsonl", "ID/subagents/agent-a1.jsonl", "ID/subagents/w/1/agent-a1.jsonl"])
def test_a_subagent_in_its_own_file(log, place):
    log.prompt("survey").tool("Task", {"description": "Look"}, "done", toolUseResult={"agentId": "a1"})
    child = log.subagent("a1")
    child.path = log.path.parent / place.replace("ID", log.id)
    child.prompt("look around").reply("A hornbeam.")
    child.path.with_suffix(".meta.json").write_text('{"description": "Survey the hedge"}')
    assert read_log(log)[1][1].call.child == "agent-a1"
    assert [each["id"] for each in sessions()] == [log.id]
    assert [(hit["session"], hit["parent"], hit["title"]) for hit in hits("hornbeam")] == [
        ("agent-a1", log.id, "Survey the hedge")
    ]
    log.path.unlink()
    assert hits("hornbeam")


def test_a_subagent_inside_its_parents_file(log):
    log.prompt("survey").prompt("look around", isSidechain=True).reply("A hornbeam.", isSidechain=True).reply("Done.")
    assert [turn["text"] for turn in json_of("extract", log.id)["turns"]] == ["survey", "Done."]
    assert hits("hornbeam") and (sessions()[0]["prompts"], sessions()[0]["tokens"]["output"]) == (1, 20)


def test_where_logs_are_looked_for(log, home, scratch, monkeypatch):
    log.prompt("in the default place")
    other = ClaudeLog(scratch / "xdg").prompt("under .config")
    (home / ".config").mkdir()
    (scratch / "xdg/.claude").rename(home / ".config/claude")
    assert {transcript.info.id for transcript, _ in read_home(home, "claude")} == {log.id, other.id}
    moved = ClaudeLog(scratch / "moved").prompt("moved")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(scratch / "moved/.claude"))
    assert [each["id"] for each in sessions()] == [moved.id]
    assert len(sessions("--home", home)) == 2


def test_the_id_is_the_file_name_and_the_folder_the_first_cwd(home):
    log = ClaudeLog(home, cwd="/src/two-words.v2_x y").write({"type": "file-history-snapshot"})
    log.prompt("sow", sessionId="predecessor").reply("Sown.", cwd="/tmp")
    assert [(each["id"], each["project"]) for each in sessions()] == [(log.id, "/src/two-words.v2_x y")]


def test_times_come_from_the_conversation(log):
    log.prompt("sow").reply("Earlier.", timestamp="2026-05-04T08:00:00Z").reply("Odd.", timestamp="9999-01-01T00:00Z")
    log.record("progress", timestamp="2026-07-01T00:00:00Z")
    assert [sessions()[0][key] for key in ("started", "ended")] == [
        "2026-05-04T08:00:00+00:00",
        "2026-05-04T09:00:20+00:00",
    ]


def test_titles_in_order_of_preference(log, home):
    log.prompt("<command-name>/clear</command-name>")
    assert sessions()[0]["title"] == "/clear"
    log.prompt("sow\nthe   field").reply("Sown.")
    assert sessions()[0]["title"] == "sow the field"
    log.write({"type": "summary", "summary": "About another session", "leafUuid": "elsewhere"})
    ClaudeLog(home).write({"type": "summary", "summary": "From a sibling", "leafUuid": log.last_uuid})
    assert sessions()[0]["title"] == "From a sibling"
    log.write({"type": "ai-title", "aiTitle": "Old"}).write({"type": "ai-title", "aiTitle": "Generated"})
    assert sessions()[0]["title"] == "Generated"
    log.write({"type": "custom-title", "customTitle": "Mine"}).write({"type": "ai-title", "aiTitle": "Later"})
    assert sessions()[0]["title"] == "Mine"


def test_subagents_of_different_sessions_may_share_an_id(home):
    for day, work in ((4, "count the pears"), (5, "weigh the plums")):
        ClaudeLog(home, start=f"2026-05-0{day}T09:00:00").prompt("Go").subagent("a1").prompt(work).reply("Done.")
    catalog = fresh_cache().catalog
    children = [catalog.child(each, "agent-a1") for each in catalog.sessions if not each.parent]
    assert [child.title for child in children] == ["weigh the plums", "count the pears"]


def test_a_field_of_the_wrong_type_loses_only_itself(log):
    content = [7, {"type": "text", "text": "Sown.", "id": []}]
    usage = {"input_tokens": "many", "output_tokens": 12.0, "cache_creation": 3}
    log.record("assistant", message={"id": 5, "model": "m", "content": content, "usage": usage}, isSidechain="no")
    out, (turn,) = read_log(log)
    assert (turn.text, turn.model, turn.aside, out.info.damaged_lines) == ("Sown.", "m", False, 0)
    assert [(reply.input, reply.output) for reply in out.replies.values()] == [(None, 12)]


@pytest.mark.parametrize("number", ["9" * 30, "9" * 5000, "1e999"], ids=["long", "endless", "infinite"])
def test_an_outlandish_number_costs_its_line_at_most(log, number):
    log.prompt("sow").call("Count", {"n": "NUMBER"}).reply("Counted.")
    log.path.write_text(log.path.read_text().replace('"NUMBER"', number))
    assert len(said(log)) == 3 and said(log)[-1][2] == "Counted."


def test_a_title_skips_what_a_wrapper_put_before_the_prompt(log):
    log.prompt("<system_instruction>\nYou run in a shed.\n</system_instruction>\n\nPrune the pears")
    assert sessions()[0]["title"] == "Prune the pears"
