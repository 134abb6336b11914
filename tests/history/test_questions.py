"""Asking in one's own words."""

import pytest

from support.asking import hits, places
from support.claude_log import ClaudeLog
from support.command import json_of, text_of


@pytest.fixture
def log(home):
    log = ClaudeLog(home).prompt("Imports keep arriving out of order. Any idea?")  # 1
    log.shell("cat notes", "why did we drop the queue for imports " + "and other things " * 200)  # 2
    log.reply("I read the worker.\n\nThe queue reorders rows, so I am dropping it for imports. Tests pass.")  # 3
    log.prompt("Now the palette jumps about").reply("Its height follows its rows.")  # 4, 5
    log.prompt("no, that's wrong, make it fixed").reply("That ends the layout shift.")  # 6, 7
    log.shell("make", "error TS2688: no types", failed=True)  # 8
    return log.prompt("Let's go with a ladder for the picking")  # 9


def turns(*query):
    return [turn for _, turn in places(*query)]


def test_what_was_said_beats_a_dump_that_holds_every_word(log):
    first, *others = hits("why did we drop the queue for imports")
    assert (first["turn"], first["match"]) == (3, "some")
    assert (2, "all") in [(hit["turn"], hit["match"]) for hit in others]
    assert turns("why did we drop the queue for imports", "--all") == [2]


def test_the_snippet_is_the_sentence_that_answers(log):
    log.reply("A first line of no interest. " * 20 + "\n\nThe **hoses** burst because of frost. " + "And so on. " * 30)
    assert hits("why did the hose burst")[0]["snippet"].startswith("The hoses burst because of frost.")


def test_a_topic_spread_over_neighbouring_turns(log, home):
    ClaudeLog(home).prompt("The palette of the logo").shell("ls").reply("Done")
    assert set(places("palette fixed height layout shift")) == {(log.id, turn) for turn in (4, 5, 6, 7)}


def test_an_error_code_in_a_question_finds_the_output_that_holds_it(log):
    assert turns("what was behind that TS2688 last week")[0] == 8


def test_quotes_exclusions_and_filters_stay_strict(log):
    assert turns('queue imports "reorders rows"') == [3]
    assert 3 not in turns("queue imports -worker") != []
    assert turns("queue imports from:human") == [1]
    assert (turns("is:correction"), turns("is:decision ladder"), turns("is:decision palette")) == ([6], [9], [])


def test_a_project_or_a_session_can_be_named(log, home, scratch):
    ClaudeLog(home, cwd=str(scratch / "work")).prompt("A ladder for this project")
    other = ClaudeLog(home, cwd="/src/shed").prompt("A ladder for the roof")
    for place in ("project:shed", f"session:{other.id[:8]}"):
        found = json_of("search", "ladder", place)["hits"]
        assert [hit["session"] for hit in found] == [other.id]


def test_one_sessions_repeats_do_not_fill_the_page(home):
    chatty, quiet = ClaudeLog(home), ClaudeLog(home).prompt("Some thoughts on how the mulch could be spread")
    for number in range(40):
        chatty.reply(f"Mulch, round {number}")
    assert (quiet.id, 1) in places("mulch")[:20]


def test_a_weak_result_says_what_was_left_out(log, home):
    ClaudeLog(home, cwd="/src/shed").prompt("Hello")
    assert "more in other projects: add --global" in text_of("search", "dropped queue import", "--cwd", "/src/shed")
    assert "without the filters" in text_of("search", "ladder", "from:agent")


def test_a_question_in_chinese(home):
    log = ClaudeLog(home).prompt("灌溉系统需要定时器").prompt("今天天气很好")
    assert places("为什么灌溉要用定时器") == [(log.id, 1)]


def test_decisions_are_found_by_the_talk_around_them(home):
    log = ClaudeLog(home).prompt("How should the webhook cope with outages?").reply("Retry, or keep an outbox.")
    log.prompt("Let's go with the outbox")
    ClaudeLog(home).prompt("Let's go with a ladder")
    assert [each["source"] for each in json_of("decisions", "webhook")["decisions"]] == [f"{log.id}:3"]
