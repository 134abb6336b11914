import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sondage.history.sources.braintrust_import import import_braintrust_file
from support.braintrust_log import SAMPLES, Trace, sample
from support.databases import assert_all_sound
from support.line_logs import (
    assert_is_the_sample,
    mutated,
    only_session,
    rewrite,
    said,
    statuses,
    tokens,
)
from support.parsing import read_home


def eventful():
    trace = Trace().prompt("Plan the harvest", output="Twelve trees.")
    trace.tool("EnterPlanMode", {}).tool("AskUserQuestion", {}, {"answers": {"Which row?": "north"}})
    trace.tool("ExitPlanMode", {"plan": "Pick north"})
    trace.tool("Bash", {"command": "git push"}, {"stdout": "", "stderr": "To origin"}, "To origin")
    trace.tool("Bash", {"command": "rm trees"}, error="Denied", tool_approval="denied")
    trace.tool("Bash", {"command": "sleep 9"}, {"stdout": "", "interrupted": True})
    turn = trace.turn
    trace.turn = trace.span("task", "subagent: Explore", turn, input="Count them", metadata={"agent_id": "a1"})
    trace.tool("Grep", {"pattern": "tree"}, "12").reply("Twelve.").turn = turn
    trace.span("score", "Helpfulness", turn, output=1)
    return trace.prompt("<task-notification>Done</task-notification>").reply("", error={"message": "Overloaded"})


@pytest.mark.parametrize(("generation", "cache"), [("hook scripts", (None, None)), ("plugin", (100, 3))])
def test_both_generations(home, generation, cache):
    SAMPLES[generation](home)
    out, turns = only_session(home, "braintrust")
    assert_is_the_sample(turns)
    assert (turns[1].call.output, turns[3].call.output) == ("limit = 1", "Exit code 1\nAssertionError: quince")
    assert tokens(out) == [(7, 6, *cache)] * 3 + [(7, 12, *cache)]
    assert (out.info.cwd, turns[-1].model) == ("/src/orchard", "claude-sonnet-4-5")


def test_who_said_what_and_how_each_call_ended(home):
    eventful().save(home)
    _, turns = only_session(home, "braintrust")
    assert [each for each in said(turns) if each[0] != "tool"] == [
        ("prompt", "Plan the harvest"),
        ("answer", "Which row? → north"),
        ("brief", "Count them"),
        ("agent", "Twelve."),
        ("agent", "Twelve trees."),
        ("injected", "<task-notification>Done</task-notification>"),
        ("error", "message: Overloaded"),
    ]
    assert statuses(turns) == ["ok", "ok", "ok", "ok", "refused", "cancelled", "ok"]
    assert said(turn for turn in turns if turn.aside) == [
        ("brief", "Count them"),
        ("tool", "tree"),
        ("agent", "Twelve."),
    ]
    assert [number for number, turn in enumerate(turns, 1) if turn.planning] == [3, 4, 5]


def test_a_retry_does_not_lend_its_result_to_the_untraced_failure_before_it(home):
    trace = Trace(old=True).prompt("Test it").tool("Bash", {"command": "pytest"}, error="Exit code 1")
    trace.tool("Bash", {"command": "pytest"}, {"stdout": "passed"}).reply("Flaky.").save(home)
    assert statuses(only_session(home, "braintrust")[1]) == ["failed", "ok"]


def test_tool_spans_stand_alone_when_no_model_was_traced(home):
    trace = sample()
    trace.rows = [row for row in trace.rows if row["span_attributes"]["type"] != "llm"]
    trace.save(home)
    out, turns = only_session(home, "braintrust")
    assert (statuses(turns), out.replies) == (["ok", "ok", "failed"], {})


def test_a_cut_prompt_is_made_whole_from_the_history(home):
    words = "Prune the quince. " * 10 + "Gently."
    Trace(old=True).prompt(words, input=words[:100]).reply("Yes.").save(home)
    assert only_session(home, "braintrust")[1][0].text == words


def test_sessions_under_one_outside_span_are_told_apart(home):
    first, second = sample(under="ci"), sample(under="ci")
    first.rows += second.rows
    first.span("task", "Nightly job", None, "ci", input="Run everything")
    first.save(home)
    assert {out.info.id: len(turns) for out, turns in read_home(home, "braintrust")} == {first.id: 5, second.id: 5}


def test_a_damaged_line_is_shown_and_the_rest_read(home):
    path = sample().save(home)
    path.write_bytes(b'{"id": "cut\n' + path.read_bytes())
    out, turns = only_session(home, "braintrust")
    assert (out.info.damaged_lines, len(turns), turns[-1].line) == (1, 6, 1)


@given(st.data(), st.booleans())
def test_mutated_records(data, old):
    with tempfile.TemporaryDirectory() as folder:
        trace, export = sample(old=True) if old else eventful(), Path(folder, "export.jsonl")
        rewrite(export, [trace.rows[0], *mutated(data, trace.rows)])
        assert import_braintrust_file(export, Path(folder)).new_spans
        assert_all_sound(read_home(Path(folder), "braintrust"))
