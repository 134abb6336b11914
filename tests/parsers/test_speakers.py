"""Only the person's own words are a human turn, whichever agent logged them."""

import json

import pytest

from sondage.parsers.core.prompts import split_prompt
from support import cursor_log
from support.asking import sessions
from support.claude_log import ClaudeLog
from support.codex_log import CodexLog
from support.copilot_log import CopilotLog
from support.gemini_log import GeminiLog
from support.line_logs import assert_reads_alike_as_it_grows, only_session, said, statuses
from support.opencode_log import OpenCodeLog
from support.parsing import read_log
from support.pi_log import PiLog

ORDERS = "<system_instruction>\nYou run in a shed.\n</system_instruction>"
NOTICE = "<task-notification>\n<status>done</status>\n</task-notification>"
SENDERS = {
    "claude": lambda home, text: ClaudeLog(home).prompt(text),
    "codex": lambda home, text: CodexLog(home, "paginated").prompt(text),
    "pi": lambda home, text: PiLog(home).prompt(text),
    "gemini": lambda home, text: GeminiLog(home).prompt(text),
    "copilot": lambda home, text: CopilotLog(home).prompt(text),
    "opencode": lambda home, text: OpenCodeLog().prompt(text).save(home, 1),
    "cursor": lambda home, text: cursor_log.write_ide(home, cursor_log.composer_rows("c", [{"type": 1, "text": text}])),
}


def spoken(home, agent):
    return said(turn for turn in only_session(home, agent)[1] if turn.kind in ("human", "event"))


@pytest.mark.parametrize("agent", SENDERS)
@pytest.mark.parametrize(
    "text, expected",
    [
        (f"{ORDERS}\n\nGraft the pear", [("injected", ORDERS), ("prompt", "Graft the pear")]),
        (f"Graft the pear\n\n{ORDERS}", [("injected", ORDERS), ("prompt", "Graft the pear")]),
        (NOTICE, [("injected", NOTICE)]),
        (f'<pasted_content id="a1">\n{NOTICE}\n</pasted_content id="a1">\nWhy?', [("prompt", f"{NOTICE}\nWhy?")]),
    ],
)
def test_every_agent_splits_a_prompt_alike(home, agent, text, expected):
    SENDERS[agent](home, text)
    assert sorted(spoken(home, agent)) == expected


@pytest.mark.parametrize(
    "text",
    [
        'A peer wrote while you worked:\n<cross-session-message from="b">Stop.</cross-session-message>\nIt is no user.',
        '<scheduled-task name="water">Water the trees</scheduled-task>',
        "<heartbeat>\n<instructions>Look again</instructions>\n</heartbeat>",
        f'{ORDERS}\n<skill-context name="prune">Cut low.</skill-context>',
    ],
)
def test_a_program_sent_it(text):
    assert split_prompt(text) == (text, "")


@pytest.mark.parametrize(
    "text",
    [
        "<heartbeat> tags break the parser",
        "<context>Pears</context>\nGraft them",
        f"What is this?\n```\n{ORDERS}\n```",
        "Strip <system_instruction>this</system_instruction>",
    ],
)
def test_a_person_may_write_or_quote_markup(text):
    assert split_prompt(text) == ("", text)


def test_the_words_keep_their_records_uid(home):
    claude, codex = ClaudeLog(home).prompt(f"{ORDERS}\nGraft"), CodexLog(home).user(f"{ORDERS}\nGraft", id="m7")
    for agent, uid in (("claude", claude.last_uuid), ("codex", codex.records[-1]["payload"]["id"])):
        assert [turn.uid for turn in only_session(home, agent)[1]] == [f"{uid}#added", uid]


def test_claudes_queue_holds_more_than_prompts(home):
    log = ClaudeLog(home).prompt("Graft")
    summary = "This session is being continued from a previous conversation that ran out of context. Pears."
    for text in (summary, "<command-name>/compact</command-name>", f"{ORDERS}\nAnd plums"):
        log.record("queue-operation", operation="enqueue", content=text).record("queue-operation", operation="remove")
        log.record("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": text})
    log.reply("Done.")
    assert spoken(home, "claude")[1:] == [
        ("compaction", summary),
        ("command", "/compact"),
        ("injected", ORDERS),
        ("prompt", "And plums"),
    ]


def test_claudes_queue_is_not_taken_in_order(home):
    log = ClaudeLog(home).prompt("Graft")
    for text in (NOTICE, '{"task_id":"t1","task_type":"local_bash"}', "Use wax", "Then water"):
        log.record("queue-operation", operation="enqueue", content=text)
    log.record("queue-operation", operation="remove", content="Use wax").reply("Waxed.")
    log.record("queue-operation", operation="dequeue").prompt("Then water").reply("Watered.")
    log.record("queue-operation", operation="remove").record("queue-operation", operation="remove").reply("Noted.")
    assert spoken(home, "claude") == [("prompt", "Graft"), ("note", "Use wax"), ("prompt", "Then water")]


def test_claudes_own_words_in_the_persons_place(home):
    log = ClaudeLog(home).prompt("Stop hook feedback: frost").prompt("Wake up", promptSource="system")
    asked = '- "Which tree?"\n  Answer: Pear\n- "When?"\n  (No answer provided)'
    log.refuse("ask", f"The user wants to clarify these questions.\n{asked}")
    assert [each for each in spoken(home, "claude") if each[0] != "injected"] == [("answer", "Which tree? → Pear")]


def test_a_call_that_claude_blocked_has_not_failed(home):
    log = ClaudeLog(home).shell("rm a", "Permission for this action was denied by a classifier.", failed=True)
    for kind in ("permission-rule", "automode-blocked", "user-rejected"):
        log.tool("Bash", {"command": "rm a"}, "No.", failed=True, toolDenialKind=kind)
    log.shell("rm a", "Exit code 1\nPermission denied", failed=True)
    assert statuses(only_session(home, "claude")[1]) == ["cancelled", "cancelled", "cancelled", "refused", "failed"]


@pytest.mark.parametrize("generation", ["bare", "legacy", "paginated"])
def test_codexs_front_ends(home, generation):
    rows = json.dumps([{"questionItemId": "q", "question": "Which tree?", "answer": "Pear"}])
    log = CodexLog(home, generation).prompt("# Selected text:\nlimit\n\n## My request:\nRaise it").reply("Which?")
    log.prompt(f"<send_user_message_question_reply>{rows}</send_user_message_question_reply>").reply("Good.")
    log.prompt("Notes\n## My request:\nBe brief").reply("Yes.").prompt("Automation: Water\nAutomation ID: w")
    assert spoken(home, "codex") == [
        ("injected", "# Selected text:\nlimit"),
        ("prompt", "Raise it"),
        ("answer", "Which tree? → Pear"),
        ("prompt", "Notes\n## My request:\nBe brief"),
        ("injected", "Automation: Water\nAutomation ID: w"),
    ]
    assert_reads_alike_as_it_grows(home, "codex")


def test_a_codex_event_before_its_item_doubles_nothing(home):
    CodexLog(home).event("user_message", message=f"{ORDERS}\nGraft").user(f"{ORDERS}\nGraft")
    assert spoken(home, "codex") == [("injected", ORDERS), ("prompt", "Graft")]


def test_codex_words_a_review_itself(home):
    log = CodexLog(home).event("entered_review_mode", target={"type": "uncommittedChanges"})
    log.event("user_message", message="Review it").event("user_message", message="Review it").reply("Fine.")
    log.prompt("Thanks")
    assert spoken(home, "codex") == [("injected", "Review it"), ("prompt", "Thanks")]


def test_speech_counts_once(home):
    handed_on = "<realtime_delegation><input>{}</input></realtime_delegation>"
    log = CodexLog(home).prompt(handed_on.format("Pears &amp; plums")).reply("Yes.")
    for role, text in (("user", "Water them"), ("assistant", "At once")):
        log.record("realtime_item", {"type": "transcript_segment", "role": role, "text": text})
    log.prompt(handed_on.format("Water them"))
    dialogue = [turn.text for turn in only_session(home, "codex")[1] if turn.is_dialogue]
    assert dialogue == ["Pears & plums", "Yes.", "Water them", "At once"]


def test_a_gemini_hint_is_the_persons(home):
    hint = {"text": "User steering update:\n<user_input>\nSpare the fig\n</user_input>\nInternal instruction: replan"}
    log = GeminiLog(home).message("user", [hint, {"functionResponse": {}}, {"inlineData": {}}])
    log.prompt("Background execution update:\nDone")
    assert spoken(home, "gemini") == [("note", "Spare the fig"), ("injected", "Background execution update:\nDone")]


def test_a_prompt_that_a_hook_stopped_was_sent_but_its_words_are_the_hooks(home):
    log = ClaudeLog(home).prompt("Operation stopped by hook: frost").prompt("Prune anyway").reply("Pruning.")
    assert [(turn.kind, turn.role) for turn in read_log(log)[1][:2]] == [("event", "blocked"), ("human", "prompt")]
    assert (sessions()[0]["prompts"], sessions()[0]["title"]) == (2, "Prune anyway")
