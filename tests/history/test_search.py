"""Lexical search, and reading around its hits."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from sondage.history.query.parse import parse_query
from sondage.history.search.lexical import search_words
from sondage.history.sessions.scope import Scope
from support.asking import flag, hits, places
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, sondage, text_of


@pytest.fixture
def log(home):
    log = ClaudeLog(home).prompt("Should the irrigation valve close overnight?")  # 1
    log.reply("It doesn't in C++ or C#: a -> b && retry_count++ raises std::bad_alloc in v2.14.1.")  # 2
    log.read("/src/orchard/pumps/schedulePumpCycle.ts", "throw EFROSTBITE")  # 3
    log.prompt("灌溉系统需要定时器，用Redis吧。ポンプを止めて 펌프를 멈춰")  # 4
    log.reply("Café crème, Привет Мир, straße. We decided on retries 🌧️")  # 5
    log.shell("git push --force-with-lease", "\x1b[31mrejected\x1b[0m by https://git.example/a?b=1", failed=True)  # 6
    return log.edit("/src/orchard/valves/seal.py", "gasket = 1", "washer = 2")  # 7


FOUND = {
    1: [
        "valve irrigation",
        "IRRIGATION",
        "irigation",
        "irrgiation overnihgt",
        "irriga",
        "rigat",
        "irrgat",
        "overnight?",
        '"irrigation valve"',
        "“valve close”",
        '"valve close',
        "(valve) close,",
    ],
    2: ["doesn't", "doesn’t", "c++", "C#", "a ->", "&&", "retry_count", "retry_cuont", "std::bad_alloc", "2.14.1"],
    3: [
        "pumps/s",
        "pumps/schedulePumpCycle.ts",
        "pumps\\schedulePump",
        "PumpCycle",
        "pump_cycle",
        "efrostbite",
        "frostbit",
    ],
    4: ["定时器", "系统 灌溉", "redis", "用Redis", "ポンプ", "펌프"],
    5: ["cafe creme", "CAFÉ", "привет", "прівет", "strasse", "decide", "🌧️"],
    6: ["force-with-lease", "rejected", "https://git.example/a?b=1"],
    7: ["gasket", "washer seal.py"],
}


def test_what_people_search_for(log):
    found = {query: [turn for _, turn in places(query)] for queries in FOUND.values() for query in queries}
    assert found == {query: [turn] for turn, queries in FOUND.items() for query in queries}


def test_what_must_not_match(log):
    queries = ['"valve irrigation"', '"irigation"', "irrigation gasket", "器定时", "=>", "f#", "2.14.7", "31m"]
    queries += ["irrigation OR gasket", "text:valve", "qqq AND ([", ".*", "*", "valve NOT"]
    assert [query for query in queries if hits(query, "--all")] == []
    assert [query for query in [*queries[:2], "xqzzy blorft", "why did the qqqq go"] if hits(query)] == []


def test_a_word_that_starts_with_a_dash_goes_after_two(log):
    assert "search -- --force-with-lease" in sondage("search", "--force-with-lease").err
    assert f"{log.id[:8]}:6" in text_of("search", "--", "--force-with-lease")


def test_a_word_that_no_turn_holds_is_named(log):
    assert "No turn holds “qqqq”" in text_of("search", "valve", "qqqq")
    found = json_of("search", "valve", "qqqq")
    assert (found["total"], found["missing_words"], found["hits"][0]["match"]) == (0, ["qqqq"], "some")


def test_any(log):
    found = json_of("search", "gasket", "washer", "irrigation", "qqqq", "--any")
    assert (found["total"], {hit["turn"] for hit in found["hits"]}) == (2, {1, 7})


def test_filters(log, home):
    flag(log, 2)
    other = ClaudeLog(home, branch="dry run", start="2026-06-10T09:00:00").prompt("an irrigation plan").refuse("rm a")
    expected = {
        "from:human": [1, 4, "other 1"],
        "from:agent from:human valve": [1],
        "tool:bash": [6, "other 2"],
        "tool:edit": [7],
        "file:pumps/": [3],
        "file:*.py": [7],
        "is:failed": [6],
        "is:refused": ["other 2"],
        "is:flagged": [2],
        "is:hot": [],
        "phase:implement": [4, 5, 6, 7, "other 1", "other 2"],
        "phase:brainstorm gasket": [],
        'branch:"dry run"': ["other 1", "other 2"],
        "branch:main irrigation": [1],
        "agent:claude_code irrigation": [1, "other 1"],
        "agent:codex irrigation": [],
        "since:2026-06-10 irrigation": ["other 1"],
        "until:2026-05-04 irrigation": [1],
        "until:1960-01-01 irrigation": [],
    }
    found = {
        query: sorted((f"other {turn}" if session == other.id else turn for session, turn in places(query)), key=str)
        for query in expected
    }
    assert found == expected


def test_is_hot_and_days(home):
    yesterday = (datetime.now(UTC) - timedelta(hours=30)).replace(tzinfo=None).isoformat()
    hot = ClaudeLog(home, start=yesterday).prompt("mulch")
    for _ in range(7):
        hot.reply("Mulched.").prompt("no, that's wrong")
    ClaudeLog(home, start="2020-01-01T09:00:00").prompt("mulch")
    assert places("is:hot mulch from:human") == places("days:2 mulch from:human") == [(hot.id, 1)]
    assert not hits("days:1 mulch")


def test_dates_pick_turns_within_a_long_session(home):
    log = ClaudeLog(home).prompt("mulch")
    log.clock += timedelta(days=3)
    log.prompt("mulch again")
    assert places("mulch", "--since", "2026-05-06") == [(log.id, 2)]
    assert places("mulch", "--until", "2026-05-06") == [(log.id, 1)]


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("is:green", "failed"),
        ("agent:hal", "codex"),
        ("since:soon", "YYYY-MM-DD"),
        (" ", "empty"),
        ("a" * 2000, "1000"),
    ],
)
def test_a_bad_query_names_the_choices(log, query, advice):
    outcome = sondage("search", query)
    assert outcome.code == 2 and advice in outcome.err


def test_exact_beats_prefix_beats_fragment_and_people_beat_tools(home):
    log = ClaudeLog(home).prompt("ungrafted ungrafted").prompt("grafter grafter").shell("cat a", "graft " * 50)
    log.reply("a graft, among many other words").prompt("a graft, among some other words")
    turns = [turn for _, turn in places("graft")]
    assert turns[:2] == [5, 4] and turns.index(2) < turns.index(1)


def test_an_exact_hit_is_first_among_hundreds_of_near_ones(home):
    log = ClaudeLog(home)
    for number in range(400):
        log.reply(f"grafts grafted grafting {number}")
    log.reply("Of all the many things that could be done to the tree, a graft is the one.")
    assert json_of("search", "graft", "--limit", 1)["hits"][0]["turn"] == 401


def test_words_in_order_then_newer_sessions_come_first(home):
    old = ClaudeLog(home).prompt("a cold frame here").prompt("frame a far off cold")
    new = ClaudeLog(home, start="2026-06-01T09:00:00").prompt("a cold frame there").prompt("frame a far out cold")
    assert places("cold frame") == [(new.id, 1), (old.id, 1), (new.id, 2), (old.id, 2)]


def test_a_hit_points_at_the_line_and_the_words(log):
    assert [hits(word)[0]["line"] for word in ("schedulePumpCycle", "efrostbite")] == [3, 4]
    log.reply("filler " * 500 + "the compost heap " + "filler " * 500)
    (hit,) = hits("compsot")
    assert "compost heap" in hit["snippet"] and len(hit["snippet"]) <= 202 and hit["path"] == str(log.path)


def test_a_cut_list_and_hits_elsewhere_are_announced(log, home):
    ClaudeLog(home, cwd="/src/shed").prompt("irrigation").reply("irrigation")
    shown = text_of("search", "irrigation", "--cwd", "/src/shed", "--limit", 1)
    assert "2 hits" in shown and "--limit 0" in shown and "1 more in other projects: add --global" in shown


def test_aggregates_count_every_match_by_local_day(home, monkeypatch):
    ClaudeLog(home, start="2026-05-04T22:30:00").prompt("mulch").reply("mulch")
    ClaudeLog(home, cwd="/src/shed").prompt("mulch")
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()

    def buckets(grouping):
        found = json_of("search", "mulch", "--aggregate", grouping, "--limit", 1)["buckets"]
        return [(each["key"], each["count"]) for each in found]

    assert buckets("date") == [("2026-05-05", 2), ("2026-05-04", 1)]
    assert buckets("workspace") == [("/src/orchard", 2), ("/src/shed", 1)]
    assert buckets("agent") == [("claude", 3)]
    assert len(hits("mulch", "--since", "2026-05-05")) == 2


def test_context_gives_hits_with_their_neighbours_in_the_dialogue(log):
    turns = json_of("context", log.id, "--grep", "redis")["turns"]
    assert [(turn["turn"], turn["is_hit"]) for turn in turns] == [(2, False), (4, True), (5, False)]
    assert json_of("context", log.id, "--grep", "qqqq")["turns"] == []


def test_context_keeps_the_hit_within_its_budget(home):
    log = ClaudeLog(home).prompt("pad " * 5000).reply("pad " * 5000 + "compost " + "pad " * 5000).prompt("pad " * 5000)
    turns = json_of("context", log.id, "--grep", "compost", "--max-chars", 600)["turns"]
    assert sum(len(turn["text"]) for turn in turns) <= 600 and "compost" in turns[1]["text"]
    assert "--max-chars 0" in text_of("context", log.id, "--grep", "compost")


def test_expand_by_turn_and_by_line(log):
    assert [turn["turn"] for turn in json_of("expand", f"{log.id[:8]}:2", "-C", 2)["turns"]] == [1, 2, 3, 4]
    assert [turn["turn"] for turn in json_of("expand", log.path, "--line", 4, "-C", 0)["turns"]] == [3]


def test_extract_grep_wants_every_word_in_any_order(log):
    assert [turn["turn"] for turn in json_of("extract", log.id, "--grep", "overnight valve")["turns"]] == [1]
    assert [turn["turn"] for turn in json_of("extract", log.id, "--grep", "gasket", "--tools")["turns"]] == [7]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("re\u0301sume\u0301", "résumé"),
        ("résumé", "re\u0301sume"),
        ("قَرَار", "قرار"),
        ("שָׁלוֹם", "שלום"),
        ("ещё", "ЕЩЕ"),
        ("λόγος", "ΛΟΓΟΣ"),
        ("Straße", "strasse"),
        ("İzmir", "izmir"),
    ],
)
def test_case_and_accents_do_not_matter_in_any_script(home, written, typed):
    text = f"Maß cafe\u0301 {written} here"
    ClaudeLog(home).prompt(text)
    search = search_words(fresh_cache(), parse_query(f'"{typed}"'), Scope())
    assert search.total == 1
    assert [text[start:end] for start, end in search.highlighter.spans(text)] == [written]


def test_a_hit_among_the_unchanged_lines_of_an_edit_is_printed(home):
    kept = "okapi\n" + "line\n" * 30
    log = ClaudeLog(home).prompt("go").edit("/src/orchard/a.py", kept + "old", kept + "new")
    assert " okapi" in text_of("context", log.id, "--grep", "okapi").partition("Edit")[2]
    assert "okapi" in text_of("expand", f"{log.id}:2")


def test_line_numbers_beside_a_file_are_shown_but_not_searched(home):
    log = ClaudeLog(home).prompt("look").read("/src/orchard/a.py", "   404→pear = 1\n   405→plum = 505")
    assert (places("404"), len(places("505")), len(places('"1 plum"'))) == ([], 1, 1)
    assert "   405→plum = 505" in text_of("context", f"{log.id}:2")


@pytest.mark.parametrize("text", ["pear", "pea", "pears", "pear plum"])
def test_ranking_ahead_finds_the_same_leaders(home, monkeypatch, text):
    monkeypatch.setattr("sondage.history.search.lexical._FEW", 3)
    log = ClaudeLog(home).prompt("pears and pearls").prompt("a plum for a pear")
    for number in range(4):
        log.shell("ls", "pear " + "leaf " * number)
    cache = fresh_cache()
    with ThreadPoolExecutor(1) as helper:
        ahead, plain = (
            search_words(cache, parse_query(text), Scope(), helper=each).best(3) for each in (helper.submit, None)
        )
    assert (
        [(hit.turn, round(hit.score, 3)) for hit in ahead] == [(hit.turn, round(hit.score, 3)) for hit in plain] != []
    )
