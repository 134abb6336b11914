"""Stops, failures and loops, and how signals join into incidents."""

import pytest

from sondage.analysis.activity.extract import activity_of
from sondage.analysis.activity.model import Activity
from sondage.analysis.shell.empty_results import found_nothing
from sondage.analysis.signals.detect import find_signals
from sondage.analysis.signals.model import counted
from sondage.parsers.core.model import Call
from support.claude_log import ClaudeLog
from support.parsing import entries_of, read_log

FAILS = "Exit code 1\nFAILED tests/test_fee.py::test_rounding - AssertionError"


@pytest.fixture
def log(home):
    return ClaudeLog(home).prompt("round the fees")


def signals(log):
    return find_signals(entries_of(read_log(log)[1]))


def kinds(log):
    return [signal.kind for signal in signals(log)]


def score(log):
    return sum(signal.weight for signal in counted(signals(log)))


def test_a_lone_correction(log):
    log.reply("Starting.").shell("ls").prompt("no, that's wrong, use the other table").shell("pwd")
    assert (kinds(log), score(log)) == (["correction"], 3)


def test_refusal_interruption_and_correction_are_one_incident(log):
    log.refuse("git clean -fd").interrupt().prompt("no, never delete my files")
    assert [(each.kind, each.incident) for each in signals(log)] == [
        ("refusal", 2),
        ("interruption", 2),
        ("correction", 2),
    ]
    assert (signals(log)[0].reason, score(log)) == ("you refused Bash", 3)


def test_a_refusals_reason_is_a_correction_in_the_same_incident(log):
    log.refuse("npm install", "don't use npm here")
    assert (kinds(log), score(log)) == (["refusal", "correction"], 3)


def test_objections_with_work_between_them_count_separately(log):
    log.reply("Starting.").interrupt().prompt("carry on").shell("ls").interrupt()
    assert (kinds(log), score(log)) == (["interruption", "interruption"], 6)


def test_an_apology_is_on_the_other_side_from_its_correction(log):
    log.reply("Done.").prompt("that's wrong").reply("Sorry, my mistake.")
    assert (kinds(log), score(log)) == (["correction", "confusion"], 4)


def test_a_fault_that_is_still_there_is_the_same_incident(log):
    log.edit("fee.py").reply("Done.").prompt("that's wrong").edit("fee.py", "c", "d").prompt("still broken")
    assert (kinds(log), score(log)) == (["correction", "correction"], 3)
    assert score(log.edit("fee.py", "e", "f").prompt("you forgot the migration")) == 6


def test_a_failure_and_the_remark_on_it_are_one_incident(log):
    log.shell("make", "Exit code 2\nno rule", failed=True).reply("That failed, let me retry.")
    assert (kinds(log), score(log)) == (["failure", "confusion"], 1)
    log.shell("make all", "Exit code 2\nno rule", failed=True)
    assert score(log) == 1


def test_a_check_is_one_incident_until_it_passes(log):
    for attempt in range(3):
        log.shell(f"pytest -k case{attempt}", FAILS, failed=True)
        for step in range(6):
            log.edit("fee.py", f"v{attempt}{step}", f"w{attempt}{step}")
    assert [each.incident for each in signals(log)] == [2, 2, 2]
    assert score(log.shell("pytest", "3 passed").shell("pytest", FAILS, failed=True)) == 2


def test_failures_of_other_work_count_separately(log):
    log.shell("pytest", FAILS, failed=True).prompt("now the tax").shell("pytest -k tax", FAILS, failed=True)
    for step in range(6):
        log.edit("tax.py", f"v{step}", f"w{step}")
    assert score(log.shell("git push", "Exit code 1\nerror: failed to push", failed=True)) == 3


def test_the_same_failure_again_is_a_loop(log):
    for attempt in range(3):
        log.edit("fee.py", f"v{attempt}", f"v{attempt + 1}").shell("pytest -q", FAILS, failed=True)
    assert [each.reason for each in signals(log)] == [
        "Bash failed",
        "second identical failure",
        "third identical failure",
    ]
    assert (kinds(log), score(log)) == (["failure", "loop", "loop"], 1)


def test_a_success_ends_a_loop(log):
    log.shell("pytest -q", FAILS, failed=True).shell("pytest -q", "3 passed").shell("pytest -q", FAILS, failed=True)
    assert kinds(log) == ["failure", "failure"]


def test_an_edit_and_its_undoing(log):
    log.edit("fee.py", "floor", "ceil").edit("tax.py", "ceil", "floor").edit("fee.py", "ceil", "floor")
    assert [(each.turn, each.kind, each.reason) for each in signals(log)] == [(4, "loop", "undoes the edit of turn 2")]


def test_a_file_written_back_as_it_was(log):
    for content in ("floor", "ceil", "floor"):
        log.tool("Write", {"file_path": "fee.py", "content": content})
    assert [each.reason for each in signals(log)] == ["undoes the edit of turn 3"]


def test_one_undoing_in_several_edits_counts_once(log):
    log.edit("a.py", "1", "2").edit("b.py", "3", "4").reply("My mistake, let me revert that.")
    log.edit("a.py", "2", "1").edit("b.py", "4", "3")
    assert (kinds(log), score(log)) == (["confusion", "loop", "loop"], 1)


def test_a_trial_edit_is_no_loop(log):
    log.reply("I'll temporarily turn the check off.").edit("fee.py", "on", "off").edit("fee.py", "off", "on")
    assert kinds(log) == []


def test_a_cancelled_sibling_is_no_trouble(log):
    log.shell("ls", "<tool_use_error>Sibling tool call errored</tool_use_error>", failed=True)
    assert kinds(log) == []


def test_a_test_written_before_its_code_may_fail(log):
    log.edit("tests/test_fee.py").shell("pytest -q", FAILS, failed=True).edit("fee.py")
    assert kinds(log) == []
    log.shell("pytest -q", FAILS, failed=True)
    assert kinds(log) == ["failure"]


def test_each_round_of_tests_first_may_fail(log):
    for name in ("fee", "tax"):
        log.edit(f"tests/test_{name}.py").shell("pytest", FAILS, failed=True).edit(f"{name}.py").shell("pytest", "ok")
    assert kinds(log) == []


def test_a_test_written_after_its_code_may_not_fail(log):
    log.edit("fee.py").shell("pytest", "ok").edit("tests/test_fee.py").shell("pytest", FAILS, failed=True)
    assert kinds(log.edit("fee.py", "c", "d")) == ["failure"]


def test_a_bug_that_is_reproduced_on_purpose(log):
    log.shell("python fee.py 0.005", "Exit code 1\nValueError: fee", failed=True).reply("Reproduced. Now the fix.")
    assert kinds(log) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("I'll run it to confirm it fails.", "Next, the code.", []),
        ("Running it.", "It fails as expected.", []),
        ("Running it.", "Next, the code.", ["failure"]),
    ],
)
def test_a_failure_that_the_agent_wanted(log, before, after, expected):
    log.reply(before).shell("pytest -q", FAILS, failed=True).reply(after)
    assert kinds(log) == expected


def test_a_test_that_has_to_be_mended_is_a_failure(log):
    log.edit("tests/test_fee.py").shell("pytest -q", FAILS, failed=True).edit("tests/test_fee.py", "c", "d")
    assert kinds(log) == ["failure"]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("rg old_name src", "Exit code 1"),
        ("grep -rn old_name .", "Error"),
        ("cd src && grep -c old *.py | sort", "Exit code 1\na.py:0"),
        ("ps aux | grep worker", "(no output)\n\nCommand exited with code 1"),
        ("git grep old_name", "Exit code: 1\nWall time: 0.1 seconds\nOutput:\n"),
        ("which ruff", "Chunk ID: 7\nWall time: 0.0 seconds\nProcess exited with code 1\nOutput:\n"),
        ("test -f .env && echo yes", "<exited with exit code 1>"),
        ("[ -d build ]", "Command: [ -d build ]\nOutput: (empty)\nError: (none)\nExit Code: 1\nSignal: (none)"),
        ("diff a.py b.py", "Exit code 1\n3c3\n< raise KeyError\n---\n> pass"),
        ("find . -name '*.py' | xargs grep -l old", "Exit code 123"),
        ("ls -la build/", "Exit code 2\nls: cannot access 'build/': No such file or directory"),
        ("rm -f out.tmp && ls *.tmp", "Exit code 1\nzsh: no matches found: *.tmp"),
        ("find / -name fee.py", "Exit code 1\nfind: '/root': Permission denied"),
    ],
)
def test_a_search_with_no_match(command, output):
    assert found_nothing(Call("Bash", "shell", command, status="failed", output=output))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("rg '(' src", "Exit code 2\nregex parse error"),
        ("rg old src", "Exit code 127\nbash: rg: command not found"),
        ("cd gone && grep old a.py", "Exit code 1\nbash: cd: gone: No such file or directory"),
        ("grep old a.py; make", "Exit code 1"),
        ("npm run build && grep old out.js", "Exit code 1\nThe build stopped."),
        ("make; ls out", "Exit code 2\nmake: *** No targets.\nls: out: No such file or directory"),
        ("ls in.csv && python load.py", "Exit code 1\nls: in.csv: No such file or directory"),
        ("npm test", "Exit code 1"),
        ("python -c 'grep'", "Exit code 1"),
        ("grep -r old /", "Command timed out after 2m"),
    ],
)
def test_a_real_failure_near_a_search(command, output):
    assert not found_nothing(Call("Bash", "shell", command, status="failed", output=output))


def test_a_search_of_a_folder_that_is_not_there(log):
    log.tool("Grep", {"pattern": "fee"}, "<tool_use_error>Path does not exist: lib</tool_use_error>", failed=True)
    assert kinds(log) == []
    log.tool("Grep", {"pattern": "("}, "<tool_use_error>regex parse error</tool_use_error>", failed=True)
    assert kinds(log) == ["failure"]


def test_a_tools_name_is_masked_and_cut(log):
    log.tool("\x1b[2Jghp_" + "a1" * 18, {}, "unknown tool", failed=True)
    assert signals(log)[0].reason == "[redacted] failed"


UNREAD = "<tool_use_error>File has not been read yet. Read it first before writing to it.</tool_use_error>"


def edit_unread(log, path="fee.py"):
    return log.tool("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}, UNREAD, failed=True)


def test_slips_that_the_next_call_mends_heat_nothing_but_can_be_counted(log):
    edit_unread(edit_unread(log), "tax.py").reply("Oops, I need to read them first.")
    log.tool("Read", {"file_path": "fee.py"}, "a").edit("fee.py")
    turns = read_log(log)[1]
    entries = entries_of(turns)
    assert find_signals(entries) == []
    activity = activity_of(entries, [], lambda number: turns[number - 1], Activity())
    assert [call.turn for call in activity.failed_calls] == [2, 3]


def test_a_look_at_a_path_that_is_not_there(log):
    log.tool("Read", {"file_path": "fees.py"}, "File does not exist.", failed=True)
    log.shell("cat lib/fee.py | head", "Exit code 1\ncat: lib/fee.py: No such file or directory", failed=True)
    assert kinds(log) == ["failure", "failure"]
    assert kinds(log.shell("ls", "fee.py")) == []


def test_a_slip_that_is_made_again_is_a_loop(log):
    edit_unread(edit_unread(log)).tool("Read", {"file_path": "fee.py"}, "a")
    assert (kinds(log), score(log)) == (["failure", "loop"], 1)


def test_a_program_that_misses_a_file_has_not_merely_slipped(log):
    log.shell("python load.py", "Exit code 1\nNo such file or directory: 'in.csv'", failed=True).shell("ls")
    assert kinds(log) == ["failure"]
