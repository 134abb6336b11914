"""Tokens and prices agree with each agent's own accounting."""

from datetime import UTC, datetime, timedelta

import genai_prices
import pytest

from sondage.history.stats.prices import Prices
from sondage.parsers.core.model import Reply
from support.claude_log import ClaudeLog
from support.codex_log import CodexLog
from support.command import json_of
from support.copilot_log import CopilotLog
from support.opencode_log import OpenCodeLog
from support.pi_log import PiLog


def totals(*names):
    found = json_of("analytics", "tokens", "--global")["totals"]
    return tuple(found[name] for name in names)


def by_key(table, name):
    return {row["key"]: row[name] for row in json_of("analytics", table, "--global")["rows"]}


def spend(log, model, **usage):
    return log.record("assistant", message={"id": "msg_a", "model": model, "content": "Done.", "usage": usage})


def test_an_advisor_is_counted_under_its_own_model(home):
    advice = {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 700, "output_tokens": 70}
    log, steps = ClaudeLog(home).prompt("Plan"), [{"type": "message", "output_tokens": 9}, advice, advice]
    for _ in range(2):
        spend(log, "claude-sonnet-4-5", input_tokens=1, output_tokens=9, iterations=steps)
    assert by_key("models", "output") == {"claude-opus-4-6": 140, "claude-sonnet-4-5": 9}


def test_a_gateway_gives_every_reply_and_call_one_id(home):
    call = [{"type": "tool_use", "id": "call_0", "name": "Bash", "input": {"command": "ls"}}]
    for day in (4, 5):
        log = ClaudeLog(home, start=f"2026-05-0{day}T09:00:00")
        log.last_call = "call_0"
        for _ in range(2):
            log.prompt("List").reply("Looking.", "proxy", 1).reply(call, "proxy").result("a").reply("One.", "proxy")
    log.path.with_name("resumed.jsonl").write_bytes(log.path.read_bytes())
    assert totals("requests", "output") == (8, 80)
    assert by_key("tools", "calls") == {"Bash": 4}


@pytest.mark.parametrize(
    "second, sent",
    [
        ({"sent": 1500, "requests": 3}, 500),
        ({"sent": 570, "requests": 1}, 500),
        ({"sent": 2070, "requests": 1}, 2000),
        ({"sent": 2070, "began": 1_777_000_999_000}, 2000),
    ],
)
def test_each_copilot_run_has_its_own_share(home, second, sent):
    log = CopilotLog(home).prompt("Graft").reply("One", outputTokens=2).reply("Two", outputTokens=3)
    log.shutdown(1000, 5, requests=2).clock += timedelta(days=7)
    log.event("session.resume").reply("Three", outputTokens=7).clock += timedelta(days=7)
    log.shutdown(output=12, **second)
    assert list(by_key("tokens", "input").values()) == [sent, 930]
    assert totals("requests", "output") == (3, 12)


def test_an_opencode_compaction_is_paid_for(home):
    log = OpenCodeLog().prompt("Graft").reply()
    log.add("compaction", summary="Pears", model={"id": "gpt-5"}, tokens={"input": 900}).save(home, 2)
    assert totals("requests", "input") == (2, 907)


def test_pis_hour_long_cache(home):
    usage = {"cacheWrite": 3000, "cacheWrite1h": 1000}
    PiLog(home).prompt("Graft").message("assistant", model="claude-sonnet-4-5", usage=usage)
    assert totals("cost") == (pytest.approx((2000 * 3.75 + 1000 * 6) / 1e6),)


def test_fast_mode_and_web_searches(home):
    usage = {"output_tokens": 1000, "speed": "fast", "server_tool_use": {"web_search_requests": 2}}
    spend(ClaudeLog(home).prompt("Graft"), "claude-opus-4-8", **usage)
    assert totals("cost") == (pytest.approx(1000 * 50 / 1e6 + 2 * 10 / 1e3),)


def test_codexs_service_tier(home):
    log = CodexLog(home).prompt("Graft")
    expected = 0
    for tier in ("priority", None, "flex"):
        log.event("thread_settings_applied", thread_settings={"service_tier": tier}).reply("Done.", 1000)
        usage = genai_prices.Usage(input_tokens=100, cache_read_tokens=60, output_tokens=1000)
        context = {"service_tier": tier or "default"}
        price = genai_prices.calc_price(usage, "gpt-5", genai_request_timestamp=log.clock, price_context=context)
        expected += price.total_price
    assert totals("cost") == (pytest.approx(float(expected), abs=1e-6),)


def test_a_local_provider_charges_nothing(home):
    PiLog(home).prompt("Graft").reply("Done.", provider="lmstudio")
    CodexLog(home, model_provider="ollama").prompt("Graft").reply("Done.")
    OpenCodeLog().prompt("Graft").reply(providerID="llama.cpp", modelID="quince").save(home, 1)
    assert totals("requests", "cost", "cost_is_partial") == (3, 0, False)


def test_free_and_local_models_are_known_by_name(tmp_path):
    free = ["openai/gpt-oss-120b:free", "glm-4.7-free", "qwen3-coder:30b-a3b", "deepseek-r1:latest", "ollama/gpt-oss"]
    paid = ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", "deepseek-chat"]
    prices = Prices(tmp_path, free + paid)
    costs = [prices.cost(model, [Reply("r", model, 1.78e9, 1000)], 0) for model in free + paid]
    assert costs[:5] == [0] * 5 and all(costs[5:])


def test_a_runs_total_is_not_one_long_request(tmp_path):
    model, time = "gemini-2.5-pro", datetime(2026, 5, 4, tzinfo=UTC).timestamp()
    prices = Prices(tmp_path, [model])
    together = prices.cost(model, [Reply("r", model, time, 500_000, requests=10)], 0)
    assert together == pytest.approx(10 * prices.cost(model, [Reply("r", model, time, 50_000)], 0))
