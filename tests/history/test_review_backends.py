"""Who answers a review. The PATH holds only stand-ins, so no test can start a real agent."""

import json
import os
import sys
import time

import psutil
import pytest

from sondage.history.review.backends import choose_backend
from sondage.history.review.validate import LONGEST_REPLY
from support.command import json_of, sondage
from support.reviewers import (
    StandIn,
    analysis,
    claude_says,
    completion,
    hangs_up,
    serving_endpoint,
    synthesis,
    troubled_log,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are scripts with a #! line")
SEND = ("review", "--global", "--yes")
KEY = "plum/and-damson"


@pytest.fixture(autouse=True)
def programs(scratch, home, monkeypatch):
    troubled_log(home, 2)
    (scratch / "bin").mkdir()
    monkeypatch.setenv("PATH", str(scratch / "bin"))
    return scratch / "bin"


@pytest.fixture
def server():
    with serving_endpoint() as endpoint:
        yield endpoint


def failure_of(*arguments):
    outcome = sondage(*SEND, "--json", *arguments)
    assert outcome.code == 1, outcome.err
    return json.loads(outcome.out)["sessions"][0]["failure"]


def findings_of(*arguments):
    return [len(each["findings"]) for each in json_of(*SEND, *arguments)["sessions"]]


def value_of(option, call):
    return call["arguments"][call["arguments"].index(option) + 1]


def configure(scratch, text):
    (scratch / "state").mkdir(exist_ok=True)
    (scratch / "state/config.toml").write_text(f"[review]\n{text}")


def test_claude_runs_without_tools_hooks_or_a_log(programs):
    claude = StandIn(programs, "claude", claude_says(analysis()))
    assert findings_of("--model", "haiku") == [1]
    (call,) = claude.calls
    assert {"-p", "--strict-mcp-config", "--no-session-persistence"} <= set(call["arguments"])
    assert [value_of(option, call) for option in ("--tools", "--output-format", "--model")] == ["", "json", "haiku"]
    assert json.loads(value_of("--settings", call)) == {"disableAllHooks": True}
    assert {"CLAUDE_CODE_DISABLE_ATTACHMENTS", "CLAUDE_CODE_SAFE_MODE"} <= set(call["switches"])


def test_codex_runs_read_only_without_a_shell_or_a_log(programs):
    codex = StandIn(programs, "codex", {"out": analysis(), "err": "progress\n" * LONGEST_REPLY})
    assert findings_of() == [1]
    (call,) = codex.calls
    assert call["arguments"][:2] == ["exec", "--ephemeral"] and call["arguments"][-1] == "-"
    assert value_of("--sandbox", call) == "read-only"
    off = {f"features.{name}=false" for name in ("shell_tool", "hooks", "apps", "plugins", "multi_agent")}
    assert {"--ignore-user-config", "notify=[]", *off} <= set(call["arguments"])


def test_codex_keeps_its_provider_and_nothing_else_of_its_configuration(programs, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        'model_provider = "barn"\nnotify = ["bell"]\n[mcp_servers.ladder]\ncommand = "ladder"\n'
        '[model_providers.barn]\nbase_url = "http://localhost:1/v1"\nexperimental_bearer_token = "quince"\n'
    )
    codex = StandIn(programs, "codex", {"out": analysis()})
    assert "its provider barn" in sondage(*SEND).err
    arguments = codex.calls[0]["arguments"]
    assert {'model_provider="barn"', 'model_providers.barn.base_url="http://localhost:1/v1"'} <= set(arguments)
    assert not any(word in " ".join(arguments) for word in ("bell", "ladder", "quince"))


@pytest.mark.parametrize(("name", "variable"), [("claude", "ANTHROPIC_AUTH_TOKEN"), ("codex", "CODEX_API_KEY")])
def test_the_plan_says_which_key_pays(monkeypatch, name, variable):
    monkeypatch.setenv(variable, KEY)
    plan = sondage(*SEND, "--backend", name, "--dry-run").out
    assert f"paid for by the key in {variable}" in plan and KEY not in plan


def busy_for(seconds):
    def answer(handler):
        handler.send_response(429)
        handler.send_header("Retry-After", str(seconds))
        handler.end_headers()

    return answer


def test_a_busy_endpoint_is_waited_for_but_not_for_ever(server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.will_say((503, "Loading"))
    assert "503: Loading" in failure_of("--url", server.url) and waits == [1, 2, 4, 8]
    server.will_say(busy_for(3600))
    assert "past --timeout" in failure_of("--url", server.url) and len(server.requests) == 1
    server.will_say(busy_for(7), analysis())
    assert findings_of("--url", server.url) == [1] and waits[4:] == [7]


def test_a_server_that_read_only_part_of_the_prompt_is_not_believed(server, home):
    log = troubled_log(home, 3)
    for _ in range(20):
        log.reply("The rows are pruned one by one. " * 25).prompt("No, that's wrong. I said by row.")
    server.will_say((200, json.dumps(json.loads(completion(analysis())[1]) | {"usage": {"prompt_tokens": 1024}})))
    assert "ran out of room" in failure_of("--url", server.url, "--top", 1)


@pytest.mark.parametrize(("name", "step"), [("claude", claude_says(analysis())), ("codex", {"out": analysis()})])
def test_the_prompt_goes_on_standard_input_in_an_empty_folder(programs, name, step):
    program = StandIn(programs, name, step)
    assert sondage("review", "--global").code == 2 and sondage(*SEND, "--dry-run").code == 0
    assert program.calls == []
    findings_of()
    (call,) = program.calls
    assert "prune by row" in call["prompt"] and "prune" not in str(call["arguments"])
    assert call["files"] == [] and not os.path.exists(call["folder"])


def test_a_verbose_claude_prints_its_result_last(programs):
    messages = [{"type": "system", "subtype": "init"}, json.loads(claude_says(analysis())["out"])]
    StandIn(programs, "claude", {"out": json.dumps(messages)})
    assert findings_of() == [1]


@pytest.mark.parametrize(
    ("name", "step", "reason"),
    [
        ("claude", claude_says("Please sign in first", is_error=True), "Please sign in first"),
        ("claude", claude_says(analysis()) | {"code": 1}, "exit 1"),
        ("claude", claude_says(None, subtype="error_max_turns", errors=["Out of turns"]), "Out of turns"),
        ("claude", {"err": "unknown option --tools", "code": 2}, "unknown option --tools"),
        ("claude", {"out": "Hello"}, "printed no JSON result: Hello"),
        ("claude", claude_says("Nothing to add."), "not the JSON that was asked for"),
        ("codex", {"err": "user\nthe prompt\nERROR: quota used up\ntokens used: 0", "code": 1}, "quota used up"),
        ("codex", {}, "(nothing)"),
        ("codex", {"out": " " * (LONGEST_REPLY + 1)}, "longer than 2 MB"),
    ],
)
def test_a_programs_failure_is_named(programs, name, step, reason):
    StandIn(programs, name, step)
    assert reason in failure_of()


def test_a_timeout_ends_the_program_and_its_helpers_and_the_review_goes_on(programs, home):
    troubled_log(home)
    codex = StandIn(programs, "codex", {"sleep": 60, "helper": True}, {"out": analysis()})
    outcome = sondage(*SEND, "--json", "--timeout", 3)
    late, answered = json.loads(outcome.out)["sessions"]
    assert outcome.code == 1 and "No answer within 3 s" in late["failure"] and answered["findings"]
    running = {each.pid for each in psutil.process_iter(["status"]) if each.info["status"] != psutil.STATUS_ZOMBIE}
    assert len(codex.calls[0]["pids"]) == 2 and running.isdisjoint(codex.calls[0]["pids"])


def test_a_program_that_is_missing_or_cannot_start(programs):
    outcome = sondage(*SEND)
    assert outcome.code == 1 and "no `claude` on the PATH" in outcome.err and "--backend" in outcome.err
    StandIn(programs, "claude").path.write_text("#!/no/such/interpreter\n")
    assert "Cannot run claude" in failure_of()


def test_a_named_backend_never_falls_back_to_another(programs):
    claude = StandIn(programs, "claude", claude_says(analysis()))
    assert (sondage(*SEND, "--backend", "codex").code, claude.calls) == (1, [])


def test_a_configured_model_stays_with_its_backend(programs, scratch, server):
    claude = StandIn(programs, "claude", claude_says(analysis()))
    configure(scratch, f'url = "{server.url}"\nmodel = "small"')
    findings_of()
    assert (server.requests[0]["body"]["model"], claude.calls) == ("small", [])
    findings_of("--backend", "claude")
    assert "--model" not in claude.calls[0]["arguments"]


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_any_usual_spelling_of_the_url(server, ending):
    findings_of("--url", server.url.removesuffix("/v1") + ending)
    assert server.requests[0]["path"] == "/v1/chat/completions"


def test_wrong_urls_are_refused(server):
    bare = server.url.removeprefix("http://")
    for arguments in (
        ("--backend", "endpoint"),
        ("--backend", "claude", "--url", server.url),
        ("--url", bare),
        ("--url", f"ftp://{bare}"),
        ("--url", f"http://me:damson@{bare}"),
    ):
        outcome = sondage(*SEND, *arguments)
        assert outcome.code == 2 and "url" in outcome.err.lower() and "damson" not in outcome.err
    assert server.requests == []


def test_the_key_is_sent_and_never_shown(server, monkeypatch):
    monkeypatch.setenv("SONDAGE_API_KEY", f"{KEY}\n")
    server.will_say((401, f"We do not know {KEY}"))
    outcome = sondage(*SEND, "--url", server.url)
    assert server.requests[0]["key"] == f"Bearer {KEY}"
    assert "Set SONDAGE_API_KEY" in outcome.err and "damson" not in outcome.out + outcome.err


def test_openais_key_is_for_openai_alone(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    findings_of("--url", server.url)
    assert server.requests[0]["key"] is None
    # Choosing a backend connects to nothing.
    assert "OPENAI_API_KEY" in choose_backend(None, None, "https://api.openai.com/v1").destination
    assert choose_backend(None, None, "http://models.invalid/v1").destination.endswith("unencrypted")


def test_a_local_endpoint_is_not_reached_through_a_proxy(server, monkeypatch):
    with serving_endpoint() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        findings_of("--url", server.url)
        assert (len(server.requests), proxy.requests) == (1, [])


def test_a_server_that_takes_no_schema_is_asked_without(server, home):
    troubled_log(home)
    server.will_say((400, "response_format is not supported"), analysis(), analysis(), synthesis())
    assert findings_of("--url", server.url) == [1, 1]
    assert ["response_format" in each["body"] for each in server.requests] == [True, False, False, False]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((404, "No such model"), "Check --url"),
        ((429, "insufficient_quota"), "429: insufficient_quota"),
        ((307, ""), "307"),
        ((200, "<html>Sign in</html>"), "not a chat completion"),
        ((200, '{"choices": []}'), "not a chat completion"),
        ((200, " " * (LONGEST_REPLY + 1)), "longer than 2 MB"),
        (completion('{"summary": "It', "length"), "ran out of room"),
        (completion(None), "(nothing)"),
        (hangs_up, "Cannot reach"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_endpoints_failure_is_named(server, reply, reason):
    server.will_say(reply)
    assert reason in failure_of("--url", server.url)
    assert len(server.requests) == 1
