"""Corrections and confusion: what people and agents say."""

import pytest

from sondage.analysis.cues.agent import AGENT, THOUGHT
from sondage.analysis.cues.cjk import AGENT_CJK, PERSON_CJK, THOUGHT_CJK
from sondage.analysis.cues.person import PERSON
from sondage.analysis.cues.weights import WEIGHTS_FILE, fitted_weights
from sondage.analysis.signals.detect import find_signals
from sondage.history.base.index_version import writer_sources
from sondage.parsers.core.model import Call, Edit, Turn
from support.parsing import entries_of

EDIT = Turn("tool", "", call=Call("Edit", "edit", "a.py", ("a.py",), (Edit("a.py", "one", "two"),), "ok"))


def you(text, role="prompt"):
    return Turn("human", text, role)


def agent(text):
    return Turn("agent", text)


def signals(*turns):
    return [(each.turn, each.kind, each.reason) for each in find_signals(entries_of(turns))]


def is_correction(text, role="prompt", before="The picker is in.", after="Looking."):
    found = signals(you("add a date picker"), EDIT, agent(before), you(text, role), agent(after))
    return (4, "correction") in [signal[:2] for signal in found]


@pytest.mark.parametrize(
    "text",
    [
        "no, that's wrong, use the other table",
        "Nope.",
        "thats not what i asked for",
        "That’s not right",
        "still broken",
        "it stil doesnt work",
        "same error",
        "doesn't work",
        "the dropdown isn't showing up",
        "I can't see the button",
        "you forgot the migration",
        "u didnt run the tests",
        "why did you delete my comments?",
        "I told you to leave the schema alone",
        "revert that",
        "put it back the way it was",
        "now the page crashes on load",
        "you broke the login",
        "stop editing the lock file",
        "don't mock the database",
        "this is way too complicated",
        "wtf is this",
        "wrong file",
        "you're in the wrong directory",
        "the tests are failing",
        "it worked before your change",
        "I never asked for a new dependency",
        "we don't need a wrapper for this",
        "the calendar is still cut off on mobile",
        "please do not add comments everywhere",
        "That's the wrong id.",
        "You removed the row lock. That brings back the race.",
        "you hardcoded the port",
        "rollback",
        "the totals don't match the invoice",
        "it's the same as before",
        "I wanted a function, not a class",
        "不对，我说的是另一个表",
        "还是不行",
        "你为什么删了我的注释",
        "這樣不對",
        "違います、別のテーブルです",
        "まだエラーが出ます",
        "元に戻してください",
    ],
)
def test_corrections(text):
    assert is_correction(text)


@pytest.mark.parametrize(
    "text",
    [
        "Whenever you like, add a stopwatch to the latest preview format",
        "now add a time picker too",
        "looks good, commit it",
        "no worries, carry on",
        "No rush, but could you write the docs next?",
        "show an error when the password is wrong",
        "add an undo button",
        "stop the dev server and push",
        "wait for CI and then merge",
        "don't forget the changelog",
        "is the server still running?",
        "my bad, I meant the staging branch",
        "how does the cache work?",
        'make the toast say "no, that\'s wrong, try again"',
        "add this fixture:\n```\nno, that's wrong\nyou broke it\n```",
        "summarise this thread:\n> you forgot the tests\n> still broken",
        "explain this line:\n2026-05-04 09:00:01 worker still failing, you should have retried",
        "Exactly what I wanted.",
        "Perfect, that's what I meant. Commit it.",
        "great, it no longer crashes",
        "no, that's all for today",
        "I merged it. Go back to main and pull",
        "let me know if you missed anything",
        "fine by me. But still, the cache could wait",
        "好的，继续",
        "这样对不对？",
        "ありがとう、次はテストを書いてください",
    ],
)
def test_other_prompts(text):
    assert not is_correction(text)


@pytest.mark.parametrize("role", ["prompt", "reason", "note"])
def test_every_role_can_correct(role):
    assert is_correction("no, that's wrong", role)


def test_only_the_persons_part_of_a_command_or_an_answer_is_read():
    assert is_correction("/fix you broke the header", "arguments")
    assert not is_correction("/undo keep going", "arguments")
    assert not is_correction("Is it still broken? → No", "answer")
    assert is_correction("Which table? → you misunderstood, I said a view", "answer")


def test_nothing_is_a_correction_before_the_agent_has_acted():
    assert signals(you("no, that's wrong"), you("it is still broken")) == []


def test_injected_text_and_thinking_are_no_signal():
    injected, thought = Turn("event", "No, that's wrong.", "injected"), Turn("thinking", "Oops, my mistake.")
    assert signals(you("go"), agent("Done."), injected, thought) == []


def test_no_in_answer_to_a_question():
    assert not is_correction("no", before="Shall I also update the docs?")
    assert is_correction("no, you broke the build", before="Shall I also update the docs?")


def test_the_reply_decides_a_mild_prompt():
    prompt = "the picker belongs in the sidebar"
    assert not is_correction(prompt)
    assert is_correction(prompt, after="You're right, moving it.")


def test_an_error_pasted_after_a_claim_of_success():
    paste = "Traceback (most recent call last):\n  File \"a.py\", line 3\n    pick()\nKeyError: 'day'"
    assert is_correction(paste, before="Fixed, it should work now.")
    assert signals(you("hello"), agent("Hello."), you(paste)) == []


def test_words_after_a_long_paste_are_heard():
    assert is_correction("```\n" + "a line of the log\n" * 5000 + "```\nstill failing")


def test_the_reason_names_the_words_and_the_context():
    found = signals(you("fix it"), EDIT, agent("Done."), you("still failing"), agent("You're right."))
    assert found[0] == (4, "correction", "says it still fails, and the agent concedes")


@pytest.mark.parametrize(
    "text",
    [
        "My mistake, the flag is called --force.",
        "I apologize for the confusion.",
        "I forgot to export the helper.",
        "I accidentally removed the import.",
        "I was wrong about the cache.",
        "My earlier assumption was incorrect.",
        "Oops, that was the staging file.",
        "Wait, that path is relative to the worker.",
        "Actually, let me reconsider.",
        "Actually, the config lives in the other package.",
        "That didn't work. Let me try a different approach.",
        "That failed, let me retry.",
        "Hmm, that's strange: the table is empty.",
        "Still failing with the same error.",
        "That broke the build, so I'll revert it.",
        "Good catch, the index is off by one.",
        "I introduced a regression in the parser.",
        "The import path is wrong. Let me fix it:",
        "Ah, the helper returns a list, not a dict. Let me adjust:",
        "Python isn't on the PATH. Let me use python3 instead.",
        "The build fails because I removed an import.",
        "That wasn't it. On to the logs.",
        "Forgot the semicolon.",
        "抱歉，我刚才搞错了。",
        "申し訳ありません、見落としていました。",
    ],
)
def test_confusion(text):
    assert [signal[:2] for signal in signals(you("go"), EDIT, agent(text))] == [(3, "confusion")]


@pytest.mark.parametrize(
    "text",
    [
        "Let me check the schema before I add a regression test.",
        "Now let me run the tests again to make sure I haven't broken anything.",
        "The handler waits for the lock, then retries three times.",
        "I see the issue: the query has no index.",
        "Done. The error message now names the file.",
        'The toast now reads "Sorry, something went wrong".',
        "Here is the stub:\n```python\n# oops, my mistake\n```",
        "Would you like to take a different approach?",
        "I'll wait for the build to finish.",
        "Now let me fix the second handler:",
        "Let me try running the tests.",
        "Those failures are pre-existing. Let me run the linter instead.",
        "If it's still failing, send me the log.",
        "Let me know if I missed anything.",
        "You're right to ask: the cache is per user.",
        "Done. " + "The picker opens on click and closes on Escape. " * 15 + "Good catch on the focus ring.",
        "已完成修改，测试全部通过。",
    ],
)
def test_routine_replies(text):
    assert signals(you("go"), EDIT, agent(text)) == []


def test_explaining_a_reported_bug_is_no_confusion():
    reply = agent("The problem is that the cache never expires. Let me fix the lookup.")
    assert signals(you("find out why prices are stale"), reply) == []
    assert [signal[:2] for signal in signals(you("add a cache"), EDIT, reply)] == [(3, "confusion")]


def test_a_bug_in_code_that_the_agent_never_touched():
    report = you("the export crashes")
    assert signals(you("what does this app do?"), agent("It sends invoices."), report) == []
    assert is_correction(report.text)


def test_an_apology_for_a_later_failure_says_nothing_of_the_prompt():
    failed = Turn("tool", "", call=Call("Bash", "shell", "make", status="failed", output="Exit code 2"))
    found = signals(you("plan it"), EDIT, agent("Planned."), you("do it all"), failed, agent("Oops, a typo."))
    assert [signal[1] for signal in found] == ["failure", "confusion"]


def test_words_that_no_cue_knows_are_quoted():
    found = signals(you("go"), EDIT, agent("Done."), you("Thanks. The colors are not matching your mockup"))
    assert [(kind, "not matching" in reason) for _, kind, reason in found] == [("correction", True)]


def test_a_quote_is_masked():
    key = "ghp_" + "a1" * 18
    [(_, _, reason)] = signals(you("go"), EDIT, agent("Done."), you(f"but your {key} isn't mine"))
    assert "[redacted]" in reason and "a1a1" not in reason


@pytest.mark.parametrize("text", ["eso no funciona", "das ist immer noch falsch", "опять не работает", "아직도 안 돼"])
def test_corrections_in_other_languages(text):
    assert is_correction(text)


def test_in_an_unknown_language_the_context_decides():
    prompt = "takvim kenar çubuğunda olmalıydı"
    assert not is_correction(prompt)
    assert is_correction(prompt, after="You're right, moving it.")


def test_the_weights_are_small_and_hold_only_words_and_pairs():
    assert WEIGHTS_FILE.stat().st_size < 400_000
    assert str(WEIGHTS_FILE) in writer_sources()
    terms = [term for each in fitted_weights().values() for term in (*each.words, *each.opening, *each.response)]
    assert max(term.count(" ") for term in terms) == 1
    assert max(len(word) for term in terms for word in term.split()) < 24


def test_a_lone_surrogate_is_read():
    assert is_correction("no, that's wrong \ud83d")


def test_every_weight_has_a_cue_and_every_cue_fits_a_stored_mask():
    assert set(fitted_weights()["correction"].cues) <= set(PERSON.cues)
    assert set(fitted_weights()["confusion"].cues) <= set(AGENT.cues)
    for cue_set, unspaced in ((PERSON, PERSON_CJK), (AGENT, AGENT_CJK), (THOUGHT, THOUGHT_CJK)):
        assert len(cue_set.cues) < 64
        assert all(cue_set.cues[name].phrases for name in unspaced)
