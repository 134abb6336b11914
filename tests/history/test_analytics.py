import socket
import subprocess
import sys
import time
from datetime import UTC, datetime

import genai_prices
import pytest

from sondage.history.stats.prices import Prices
from sondage.history.stats.totals import Statistics
from sondage.parsers.core.model import Reply
from support import codex_log, cursor_log
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, sondage, text_of
from support.opencode_log import sample as opencode_sample

KEY = "sk-ant-api03-" + "Qx7" * 30


def rows(*arguments):
    return {row["key"]: row for row in json_of("analytics", *arguments)["rows"]}


def some(row, *names):
    return tuple(row[name] for name in names)


def spend(log, model="claude-sonnet-4-5", **usage):
    message = {"id": f"msg_{log.id}_{log.clock}", "model": model, "content": "Done.", "usage": usage}
    return log.prompt("Go ahead").record("assistant", message=message)


def copy_of(log, home):
    """What resuming leaves: a new log that starts with the old one's records."""
    copy = ClaudeLog(home, start=log.clock.isoformat())
    return copy.write(log.path.read_bytes().replace(log.id.encode(), copy.id.encode()))


def test_tools_show_calls_failures_retries_and_output(home):
    log = ClaudeLog(home).prompt("Get the tests green")
    log.shell("pytest", "x" * 10, failed=True).shell("pytest", "x" * 30).shell("ls", "x" * 20).shell("pwd")
    log.read("/src/orchard/big.py", "y" * 5000)
    found = rows("tools")
    assert list(found) == ["Bash", "Read"]
    assert some(found["Bash"], "calls", "failed", "failure_rate", "retries") == (4, 1, 0.25, 1)
    assert some(found["Bash"], "output_size", "mean_output", "largest_output") == (60, 15, 30)
    assert some(found["Read"], "failed", "output_size", "top_sessions") == (0, 5000, [log.id])
    assert "25.0%" in text_of("analytics", "tools")


def test_a_refusal_or_a_missing_result_is_no_part_of_the_failure_rate(home):
    log = ClaudeLog(home).prompt("Tidy up").shell("make", "no rule", failed=True).shell("ls")
    log.refuse("rm -r build").call("Bash", {"command": "sleep 9"})
    assert some(rows("tools")["Bash"], "calls", "refused", "failure_rate") == (4, 1, 0.5)


def test_a_retry_is_the_same_attempt_before_the_person_speaks_again(home):
    log = ClaudeLog(home).prompt("Raise the limit")
    log.edit("/src/orchard/a.py", "one", failed=True).edit("/src/orchard/b.py").edit("/src/orchard/a.py", "two")
    log.shell("make", "broken", failed=True).shell("ls").prompt("I have mended it").shell("make")
    assert {name: row["retries"] for name, row in rows("tools").items()} == {"Edit": 1, "Bash": 0}


def test_tokens_by_day_week_project_and_agent(home):
    ClaudeLog(home, start="2026-05-03T09:00:00").prompt("Sunday").reply("One", tokens=1)
    ClaudeLog(home, start="2026-05-05T09:00:00", cwd="/src/mill").prompt("Tuesday").reply("Two", tokens=200)
    codex_log.sample("legacy", home)

    def output(by):
        return {key: row["output"] for key, row in rows("tokens", "--group-by", by).items()}

    assert list(output("day").items()) == [("2026-05-05", 200), ("2026-05-04", 30), ("2026-05-03", 1)]
    assert output("week") == {"2026-05-04": 230, "2026-04-27": 1}
    assert output("project") == {"/src/mill": 200, "/src/orchard": 31}
    assert output("agent") == {"claude": 201, "codex": 30}


def test_the_cache_is_shown_apart_from_input(home):
    codex_log.sample("legacy", home)  # Codex counts the cache in its input: twice 100, of which 60 were cached
    assert some(rows("models")["gpt-5"], "input", "cache_read", "cache_write") == (80, 120, None)


def test_days_are_local_and_dates_cut_within_a_session(home, monkeypatch):
    monkeypatch.setenv("TZ", "NPT-5:45")
    time.tzset()
    log = ClaudeLog(home, start="2026-05-04T18:14:00").prompt("Late").reply("Before midnight", tokens=1)
    log.prompt("Later").reply("After midnight", tokens=20).shell("date")
    assert {key: row["output"] for key, row in rows("tokens").items()} == {"2026-05-04": 1, "2026-05-05": 30}
    assert rows("models", "--until", "2026-05-04")["claude-sonnet-4-5"]["output"] == 1
    assert rows("tools", "--until", "2026-05-04") == {}


def test_models_split_by_a_group(home):
    ClaudeLog(home).prompt("Hello").reply("One").reply("Two", model="claude-haiku-4-5", tokens=500)
    ClaudeLog(home, start="2026-05-06T09:00:00").prompt("Again").reply("Three")
    found = json_of("analytics", "models", "--group-by", "day")["rows"]
    assert [some(row, "group", "key") for row in found] == [
        ("2026-05-06", "claude-sonnet-4-5"),
        ("2026-05-04", "claude-haiku-4-5"),
        ("2026-05-04", "claude-sonnet-4-5"),
    ]


def test_a_reply_written_in_several_records_counts_once(home):
    ClaudeLog(home).prompt("Hello").reply("First", "msg_a", tokens=2).reply("Second", "msg_a", tokens=9)
    assert some(json_of("analytics", "tokens")["totals"], "requests", "input", "output") == (1, 4, 9)


def test_a_resumed_log_adds_only_what_is_new(home):
    first = ClaudeLog(home).prompt("Run it").shell("make", "broken", failed=True).reply("It is broken.", tokens=700)
    copy_of(first, home).prompt("Mend it").shell("make fix").reply("Mended.", tokens=5)
    [model] = rows("models").values()
    assert some(model, "requests", "output", "sessions") == (4, 725, 2)
    assert model["top_sessions"][0] == first.id
    assert some(rows("tools")["Bash"], "calls", "failed") == (2, 1)


def test_a_codex_fork_adds_only_what_is_new(home):
    parent = codex_log.CodexLog(home).prompt("Run it").shell("make").reply("Done.", tokens=70)
    fork = codex_log.CodexLog(home, after=parent, forked_from_id=parent.id).replay(parent)
    fork.prompt("Another way").reply("Done too.", tokens=5)
    assert some(rows("models")["gpt-5"], "requests", "output") == (2, 75)
    assert rows("tools")["exec_command"]["calls"] == 1


def test_an_opencode_fork_adds_only_what_is_new(home):
    parent = opencode_sample(1)
    parent.save(home, 1)
    before = json_of("analytics", "tokens")["totals"]
    parent.fork().prompt("Another way").save(home, 1)
    assert len(json_of("list")["sessions"]) == 2
    assert json_of("analytics", "tokens")["totals"] == before
    assert json_of("analytics", "tools")["totals"]["calls"] == 3


def test_cost_follows_the_list_price_and_the_lifetime_of_the_cache(home):
    lifetimes = {"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 6000}
    cache = {"cache_read_input_tokens": 50_000, "cache_creation_input_tokens": 10_000, "cache_creation": lifetimes}
    spend(ClaudeLog(home), input_tokens=1000, output_tokens=2000, **cache)
    dollars = (1000 * 3 + 2000 * 15 + 50_000 * 0.3 + 4000 * 3.75 + 6000 * 6) / 1e6
    assert some(rows("models")["claude-sonnet-4-5"], "cost", "cost_is_partial") == (pytest.approx(dollars), False)


@pytest.mark.parametrize(
    "model", ["claude-sonnet-4-5", "claude-opus-4-6", "gpt-5", "o3", "gemini-2.5-pro", "deepseek-chat"]
)
def test_kept_rates_agree_with_the_price_library_at_any_size_and_time(tmp_path, model):
    Prices(tmp_path, [model])
    prices = Prices(tmp_path, [])
    for moment in (datetime(2025, 5, 1, 3, tzinfo=UTC), datetime(2026, 9, 1, 20, tzinfo=UTC)):
        for fresh in (100, 195_000, 195_001):
            usage = genai_prices.Usage(
                input_tokens=fresh + 5000,
                output_tokens=700,
                cache_read_tokens=3000,
                cache_write_tokens=2000,
                cache_write_1h_tokens=500,
            )
            expected = genai_prices.calc_price(usage, model, genai_request_timestamp=moment).total_price
            reply = Reply("r", model, moment.timestamp(), fresh, 700, 3000, 2000, cached_for_an_hour=500)
            assert prices.cost(model, [reply], 0) == pytest.approx(float(expected))


def test_an_unknown_model_has_no_cost_and_makes_the_total_partial(home):
    ClaudeLog(home).prompt("Hello").reply("Known").reply("Unknown", model="quince-9000")
    answer = json_of("analytics", "models")
    found = {row["key"]: row for row in answer["rows"]}
    assert some(found["quince-9000"], "output", "cost") == (10, None)
    assert answer["totals"]["cost"] == found["claude-sonnet-4-5"]["cost"] > 0
    assert some(answer["totals"], "cost_is_partial", "unpriced_models") == (True, ["quince-9000"])
    text = text_of("analytics", "models")
    assert "No price is known for quince-9000." in text
    assert "$" not in next(line for line in text.splitlines() if line.startswith("quince"))


def test_prices_need_no_network(home, monkeypatch):
    ClaudeLog(home).prompt("Hello").reply("Known").reply("Unknown", model="vendor/quince-9000")
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *given: attempts.append(given))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given, **_: attempts.append(given))
    assert rows("models")["claude-sonnet-4-5"]["cost"] > 0
    assert attempts == []


def test_the_price_library_is_loaded_once_and_damaged_rates_are_read_again(home, scratch):
    ClaudeLog(home).prompt("Hello").reply("Known").reply("Unknown", model="quince-9000")
    before = rows("models")
    code = "import sys; from sondage.app.cli import run_command as run; run(['analytics', 'models'])"
    code += "; print('genai_prices' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")
    [kept] = scratch.rglob("prices.json")
    kept.write_text('{"source": ')
    assert rows("models") == before


def test_what_a_format_does_not_record_is_null(home):
    cursor_log.SAMPLES["JSONL transcript"](home)
    answer = json_of("analytics", "tokens", "--group-by", "agent")
    assert some(answer["rows"][0], "key", "input", "output", "cost") == ("cursor", None, None, None)
    assert answer["sessions_without_tokens"] == 1
    assert some(rows("tools")["Shell"], "calls", "failed", "failure_rate", "output_size") == (1, None, None, None)
    assert "No tokens are recorded for 1 session." in text_of("analytics", "tokens")
    assert some(json_of("analytics", "session"), "retries", "tokens_by_turn") == (None, [])
    ClaudeLog(home).prompt("Hello").reply("Hello")
    assert some(json_of("analytics", "tokens")["totals"], "output", "cost_is_partial") == (10, True)


def test_a_session_shows_tool_order_tokens_subagents_errors_and_retries(home):
    log = ClaudeLog(home).prompt("Get the tests green")
    log.shell("pytest", "1 failed", failed=True).shell("pytest", "1 failed", failed=True).shell("pytest", "passed")
    log.tool("Task", {"prompt": "Find the callers"}, "Two.", toolUseResult={"agentId": "a1"})
    log.subagent("a1").prompt("Find the callers").read("/src/orchard/a.py").reply("Two.", tokens=300)
    log.shell("deploy", "denied", failed=True).reply("Overloaded", model="<synthetic>", isApiErrorMessage=True)
    answer = json_of("analytics", "session", log.id[:8])
    assert [call["tool"] for call in answer["tools"]] == ["Bash", "Bash", "Bash", "Task", "Bash"]
    assert [some(row, "turn", "output") for row in answer["tokens_by_turn"]] == [(turn, 10) for turn in range(2, 7)]
    assert [some(each, "turn", "id", "tool_calls") for each in answer["subagents"]] == [(5, "agent-a1", 1)]
    assert [some(error, "turn", "tool", "retried_at", "recovered") for error in answer["errors"]] == [
        (2, "Bash", 3, True),
        (3, "Bash", 4, True),
        (6, "Bash", None, None),
        (7, None, None, None),
    ]
    assert (answer["retries"], answer["usage"]["output"], answer["usage_with_subagents"]["output"]) == (2, 50, 360)
    assert json_of("analytics", "tokens")["totals"]["output"] == 360
    assert "Bash ×2 ✗ → Bash → Task → Bash ✗" in text_of("analytics", "session", log.id)


def test_recent_is_the_latest_session_in_scope(home):
    old = ClaudeLog(home, cwd="/src/mill").prompt("Old")
    new = ClaudeLog(home, start="2026-06-01T09:00:00").prompt("New")
    assert json_of("analytics", "session", "--recent")["session"]["id"] == new.id
    assert json_of("analytics", "session", "--recent", "--cwd", "/src/mill")["session"]["id"] == old.id
    assert sondage("analytics", "session", old.id, "--recent").code == 2


def test_log_text_is_masked_and_inert(home):
    log = ClaudeLog(home).prompt("Deploy").tool("odd\x1b[31m", {}, f"{'x' * 80} {KEY} was refused", failed=True)
    log.reply("Sorry", model="m\x1b]0;title\x07")
    for command in ("tools", "models", "session"):
        printed = text_of("analytics", command) + text_of("analytics", command, "--json")
        assert "\x1b" not in printed and "Qx7" not in printed
    assert KEY in text_of("analytics", "session", "--json", "--no-redact")


def test_a_cut_table_says_so_and_totals_every_row(home):
    ClaudeLog(home).prompt("Look").shell("ls").shell("pwd").read("/src/orchard/a.py")
    answer = json_of("analytics", "tools", "--limit", 1)
    assert (len(answer["rows"]), answer["truncated"], answer["totals"]["calls"]) == (1, True, 3)
    assert "--limit 0" in text_of("analytics", "tools", "--limit", 1)


@pytest.mark.parametrize("command", ["tools", "tokens", "models", "session"])
def test_an_empty_history_is_no_error(command):
    assert "in all projects" in text_of("analytics", command)
    assert not json_of("analytics", command).get("rows")


def test_a_wrong_grouping_names_the_choices():
    outcome = sondage("analytics", "tokens", "--group-by", "month")
    assert outcome.code == 2 and "week" in outcome.err


def test_rows_lead_to_their_sessions_biggest_first(home):
    light = ClaudeLog(home, start="2026-05-05T09:00:00").prompt("Little").shell("ls")
    heavy = ClaudeLog(home).prompt("Much").shell("ls").shell("pwd").read("/src/orchard/a.py")
    cache = fresh_cache()
    statistics = Statistics(cache, cache.catalog.sessions)
    assert [[each.id for each in row.sessions] for row in statistics.tools()] == [[heavy.id, light.id], [heavy.id]]
    assert [[each.id for each in row.sessions] for row in statistics.tokens("day")] == [[light.id], [heavy.id]]


def test_totals_on_real_logs_lie_between_the_fullest_session_and_the_sum_of_all(corpus):
    home = "--home", corpus / "claude", "--global"
    listed = json_of("list", *home, "--subagents", "--limit", 0)["sessions"]
    totals = [json_of("analytics", *each, *home)["totals"] for each in (["models"], ["tokens", "--group-by", "week"])]
    outputs = [(each["tokens"] or {}).get("output") or 0 for each in listed]
    assert max(outputs) < totals[0]["output"] == totals[1]["output"] <= sum(outputs)
    assert totals[0]["cost"] == pytest.approx(totals[1]["cost"])
