"""The review command, against an endpoint on loopback."""

import io
import json
import os
import sys

import pytest
from markdown_it import MarkdownIt

from sondage.app.answers.insights import findings_in, keep_finding
from sondage.history.insights.findings import FindingKind
from sondage.history.review.endpoint import EndpointBackend
from sondage.history.sessions.scope import Scope
from support.asking import history
from support.claude_log import ClaudeLog
from support.command import json_of, sondage, text_of
from support.reviewers import analysis, drips, finding, serving_endpoint, synthesis, troubled_log

SECRET = "ghp_" + "q7Rw2Lk9Xz" * 4


@pytest.fixture
def server(monkeypatch, scratch):
    monkeypatch.setenv("PATH", str(scratch / "no-programs"))
    with serving_endpoint() as endpoint:
        yield endpoint


def review(server, *arguments):
    return sondage("review", "--url", server.url, "--global", "--yes", *arguments)


def reviewed(server, *arguments):
    return json_of("review", "--url", server.url, "--global", "--yes", *arguments)


def planned(server, *arguments):
    return [each["session"] for each in json_of("review", "--url", server.url, "--dry-run", *arguments)["requests"]]


def test_reviews_the_worst_sessions_and_then_compares_them(server, home):
    _, bad, worst = (troubled_log(home, corrections) for corrections in (1, 2, 3))
    ClaudeLog(home).prompt("Count the trees.").reply("Forty.")
    server.will_say(analysis(), analysis(), synthesis())
    answer = reviewed(server, "--top", 2)
    assert [each["session"] for each in answer["sessions"]] == [worst.id, bad.id]
    evidence = answer["sessions"][0]["findings"][0]["evidence"]
    assert evidence[1] == {"turn": 4, "speaker": "Human", "text": "No, that's wrong. I said prune by row."}
    assert answer["synthesis"]["missing_specs"][0]["sessions"] == [worst.id, bad.id]
    assert answer["synthesis"]["triggers"][0]["matches"] == ["trees/prune.py"]
    assert "Prune by row, never by date." in server.prompts[2]
    assert "3 rows left" not in server.prompts[2]
    report = review(server, "--top", 2).out
    for part in ("### Human correction ignored", "### Missing specs", "### Trigger table", "Thin around pruning."):
        assert part in report


def test_picks_what_scan_ranks(server, home):
    troubled_log(home, 2, log=troubled_log(home).subagent("helper"))
    old = troubled_log(home, 4, start="2026-01-05T09:00:00")
    old.clock = old.clock.replace(month=6)
    old.shell("make", "Exit code 2\nmake: *** No rule to make target", failed=True)
    for dates in ((), ("--since", "2026-05-01")):
        ranked = [each["session_id"] for each in json_of("scan", "--global", *dates)["session_hotspots"]]
        assert len(ranked) == 3
        assert planned(server, "--global", *dates) == ranked
        assert (ranked[0] == old.id) == (not dates)


def test_a_forked_log_does_not_make_trouble_recur(server, home):
    original, fork = troubled_log(home, 2), ClaudeLog(home)
    fork.write(original.path.read_bytes().replace(original.id.encode(), fork.id.encode()))
    assert len(json_of("list", "--global")["sessions"]) == 2
    assert len(planned(server, "--global")) == 1


def test_no_synthesis_when_skipped_or_with_nothing_to_compare(server, home):
    troubled_log(home), troubled_log(home)
    assert reviewed(server, "--skip-synthesis")["synthesis"] is None
    assert len(server.requests) == 2
    server.will_say(analysis(), analysis(findings=[]))
    report = review(server, "--fresh").out
    assert len(server.requests) == 2
    assert "found none of the seven" in report and "Nothing to compare" in report


def test_scope_never_widens(server, home):
    orchard, _ = troubled_log(home), troubled_log(home, cwd="/src/vineyard")
    for place in (("--cwd", "/src/meadow"), ("--cwd", home), ("--cwd", "/")):
        outcome = sondage("review", "--url", server.url, "--yes", *place)
        assert outcome.code == 0 and "No troubled session" in outcome.out and "--global" in outcome.out
    assert sondage("review", "--url", server.url, "--yes").code == 2
    assert server.requests == []
    assert planned(server, "--cwd", "/src/orchard") == [orchard.id]
    assert planned(server, "--global", "--agent", "codex") == []


def test_the_current_folder_picks_its_project(server, home):
    here, _ = troubled_log(home, cwd=os.getcwd()), troubled_log(home, 3)
    assert planned(server) == [here.id]


def test_the_demo_needs_no_scope(server):
    assert len(planned(server, "--demo")) == 5


def test_input_takes_a_scan_from_a_file_or_a_pipe(server, home, scratch, monkeypatch):
    orchard, vineyard = troubled_log(home), troubled_log(home, 2, cwd="/src/vineyard")
    scan, file = text_of("scan", "--global", "--json"), scratch / "scan.json"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        file.write_text(scan, encoding)
        assert planned(server, "--input", file) == [vineyard.id, orchard.id]
    assert planned(server, "--input", file, "--top", 1) == [vineyard.id]
    assert planned(server, "--input", file, "--cwd", "/src/orchard") == [orchard.id]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(scan.encode())))
    assert planned(server, "--input", "-") == [vineyard.id, orchard.id]


def test_input_says_which_sessions_are_unknown(server, home, scratch):
    log, file = troubled_log(home), scratch / "scan.json"
    file.write_text(json.dumps({"session_hotspots": [{"session_id": "nowhere"}, {"session_id": log.id[:8]}]}))
    outcome = review(server, "--input", file)
    assert outcome.code == 0 and "No session matches 'nowhere'" in outcome.err and len(server.requests) == 1
    file.write_text('{"session_hotspots": []}')
    assert planned(server, "--input", file, "--global", "--fresh") == []


@pytest.mark.parametrize("text", ["", "subsystem  score", "[]", '{"session_hotspots": [{"session_id": "nowhere"}]}'])
def test_bad_input_sends_nothing(server, home, scratch, text):
    troubled_log(home)
    (scratch / "scan.json").write_text(text)
    outcome = review(server, "--input", scratch / "scan.json")
    assert (outcome.code, server.requests) == (2, [])
    assert "scan --json" in outcome.err or "nowhere" in outcome.err


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_a_timeout_is_a_number_of_seconds(server, home, seconds):
    troubled_log(home)
    assert (review(server, "--timeout", seconds).code, server.requests) == (2, [])


def test_a_dry_run_shows_exactly_what_would_be_sent(server, home):
    troubled_log(home)
    plan, shown = reviewed(server, "--dry-run"), review(server, "--dry-run").out
    assert server.requests == []
    assert server.url in plan["destination"] and f"About {plan['tokens']:,} tokens go to {server.url}" in shown
    reviewed(server)
    assert server.prompts == [plan["requests"][0]["prompt"]]
    assert server.prompts[0] in shown


def test_without_a_terminal_nothing_is_sent(server, home, monkeypatch):
    troubled_log(home)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    outcome = sondage("review", "--url", server.url, "--global")
    assert (outcome.code, server.requests) == (2, [])
    assert f"tokens go to {server.url}" in outcome.err and "--yes" in outcome.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("keys", "piped", "sends"),
    [("y\n", False, True), ("\n", False, False), ("\x04", False, False), ("y\n", True, True)],
)
def test_asks_at_the_terminal(server, home, scratch, keys, piped, sends):
    import subprocess

    troubled_log(home)
    (scratch / "scan.json").write_text(text_of("scan", "--global", "--json"))
    keyboard, terminal = os.openpty()
    # Opening the terminal in a new session makes it that session's own, and so its /dev/tty.
    program = "import os; open(os.ttyname(2)); from sondage.app.cli import main; main()"
    command = [sys.executable, "-c", program, "review", "--global", "--url", server.url, *["--input", "-"] * piped]
    with (scratch / "scan.json").open() as scan:
        streams = {"stdin": scan if piped else terminal, "stdout": subprocess.DEVNULL, "stderr": terminal}
        process = subprocess.Popen(command, start_new_session=True, **streams)
    os.close(terminal)
    shown = b""
    while b"Send? [y/N]" not in shown:
        shown += os.read(keyboard, 4096) or pytest.fail(shown.decode())
    assert server.url.encode() in shown and server.requests == []
    os.write(keyboard, keys.encode())
    assert (process.wait(60), len(server.requests)) == ((0, 1) if sends else (1, 0))
    os.close(keyboard)


def test_secrets_are_masked_both_ways(server, home):
    log = ClaudeLog(home).prompt(f"Deploy with {SECRET}").shell(f"deploy --token {SECRET}", f"bad {SECRET}", True)
    log.edit("/src/orchard/.env", "TOKEN=", f"TOKEN={SECRET}").prompt("No, that's wrong. Never write it down.")
    server.will_say(analysis(finding([1, 2, 3], what=f"It leaked {SECRET}."), summary=SECRET))
    outcome = review(server)
    kept = "".join(path.read_text() for path in (home.parent / "state/cache/reviews").iterdir())
    assert "Deploy with" in server.prompts[0] and "It leaked" in outcome.out and "It leaked" in kept
    assert SECRET[4:14] not in server.prompts[0] + outcome.out + outcome.err + kept


def test_no_redact_sends_secrets_and_says_so_but_caches_none(server, home):
    troubled_log(home).reply(f"The token is {SECRET}")
    server.will_say(analysis(finding([5])))
    assert "NOT masked" in review(server, "--no-redact").err
    assert SECRET in server.prompts[0]
    (kept,) = (path.read_text() for path in (home.parent / "state/cache/reviews").iterdir())
    assert "The token is" in kept and SECRET not in kept


@pytest.mark.parametrize("name", ["review.md", "review.json"])
def test_anonymize_covers_what_is_sent_printed_and_written(server, home, scratch, name):
    for _ in range(2):
        log = ClaudeLog(home, cwd="/home/quillon/orchard").prompt("Mail quillon@example.org about the trees.")
        log.edit("/home/quillon/orchard/trees/a.py").reply("Done, quillon.").prompt("No, that's wrong, revert it.")
    server.will_say(*[analysis(finding([1, 2], what="See /home/quillon/orchard."))] * 2, synthesis())
    outcome = sondage(
        "review", "--url", server.url, "--yes", "--cwd", "/home/quillon/orchard", "--anonymize", "-o", scratch / name
    )
    written = (scratch / name).read_text()
    assert len(server.prompts) == 3 and "/orchard" in written
    assert "quillon" not in "".join(server.prompts) + outcome.out + outcome.err + written


def test_invented_citations_are_dropped_and_counted(server, home):
    troubled_log(home)
    server.will_say(analysis(finding([4, 99]), finding([500], what="Invented."), finding([], what="Uncited.")))
    (session,) = reviewed(server)["sessions"]
    assert [[one["turn"] for one in each["evidence"]] for each in session["findings"]] == [[4]]
    assert (session["dropped"], session["dropped_citations"]) == (2, 1)
    report = review(server).out
    assert "Dropped 2 findings" in report and "Dropped 1 citation" in report and "Invented" not in report


def test_what_a_model_says_stays_text(server, home):
    troubled_log(home), troubled_log(home)
    words = "\x1b[2J\n# Heading\n<script>x</script> ![a](b.png) | cell"
    triggers = [{"files": words, "consult": words, "why": words, "sessions": [1]}]
    answer = analysis(finding(what=words, advice=words), summary=words, subsystems=[words])
    server.will_say(answer, answer, synthesis(health=words, triggers=triggers))
    report = review(server).out
    html = MarkdownIt().enable("table").render(report)
    assert "\x1b" not in report and "<script" not in html and "<img" not in html
    assert (html.count("<h1>"), html.count("<td>")) == (1, 4)


def test_answers_are_cached_and_need_no_consent(server, home):
    troubled_log(home), troubled_log(home)
    server.will_say(analysis(), analysis(), synthesis())
    first = reviewed(server)
    again = json_of("review", "--url", server.url, "--global")
    assert len(server.requests) == 3
    assert again == first | {"sessions": [each | {"cached": True} for each in first["sessions"]]}


def test_what_makes_it_ask_again(server, home, scratch):
    log = troubled_log(home)
    reviewed(server)
    reviewed(server, "--fresh")
    reviewed(server, "--model", "other")
    log.reply("Pruned by row.")
    reviewed(server)
    for path in (scratch / "state/cache/reviews").iterdir():
        path.write_text('{"reviewer": ')
    reviewed(server)
    assert len(server.requests) == 5
    text_of("index", "--rebuild")
    reviewed(server)
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    ("reply", "reason"), [(drips, "No answer within"), ("I cannot help.", "I cannot help."), ((500, "Down"), "500")]
)
def test_one_failure_loses_no_other_result_and_is_retried_alone(server, home, reply, reason):
    for corrections in (3, 2, 1):
        troubled_log(home, corrections)
    server.will_say(analysis(), reply, analysis(), synthesis())
    outcome = review(server, "--json", "--timeout", 2)
    answer = json.loads(outcome.out)
    assert (outcome.code, answer["failures"]) == (1, 1)
    assert [len(each["findings"]) for each in answer["sessions"]] == [1, 0, 1]
    assert reason in answer["sessions"][1]["failure"] and reason in outcome.err
    assert reason not in server.prompts[3] and answer["synthesis"]["health"]
    server.will_say(analysis(), synthesis())
    assert [each["cached"] for each in reviewed(server)["sessions"]] == [True, False, True]
    assert len(server.requests) == 2


def test_an_interruption_keeps_the_answers_so_far(server, home, monkeypatch):
    def ask_once(endpoint, prompt, timeout):
        if server.requests:
            raise KeyboardInterrupt
        return ask(endpoint, prompt, timeout)

    _, mild = troubled_log(home, 2), troubled_log(home)
    ask = EndpointBackend.ask
    monkeypatch.setattr(EndpointBackend, "ask", ask_once)
    assert review(server).code == 130
    assert planned(server, "--global") == [mild.id]


def test_a_failed_synthesis_keeps_the_findings(server, home):
    troubled_log(home), troubled_log(home)
    server.will_say(analysis(), analysis(), "All is well.")
    outcome = review(server)
    assert outcome.code == 1 and outcome.out.count("### Human correction ignored") == 2 and "**Failed:**" in outcome.out
    server.will_say(synthesis())
    assert reviewed(server)["synthesis"]["health"] and len(server.requests) == 1


def test_an_answer_that_cannot_be_cached_is_still_shown(server, home, scratch):
    troubled_log(home)
    text_of("index")
    (scratch / "state/cache/reviews").write_text("")
    outcome = review(server)
    assert outcome.code == 0 and "Prune by row" in outcome.out and "could not be cached" in outcome.err


def test_output_never_replaces_a_file_unasked_or_with_nothing(server, home, scratch):
    troubled_log(home)
    file = scratch / "review.md"
    file.write_text("mine")
    assert review(server, "-o", file).code == review(server, "-o", scratch / "none/review.md").code == 2
    assert server.requests == []
    server.will_say((500, "Down"))
    assert review(server, "-o", file, "--force").code == 1
    assert file.read_text() == "mine"
    server.will_say(analysis())
    assert review(server, "-o", file, "--force").code == 0
    assert file.read_text().startswith("# Review")
    assert reviewed(server, "-o", scratch / "review.json") == json.loads((scratch / "review.json").read_text())


def reviews_in(scope):
    return [each for each in findings_in(history(), scope) if each.kind is FindingKind.REVIEW]


def turns_of(finding):
    return [each.turn for each in finding.evidence]


def test_earlier_findings_are_listed_for_a_scope(server, home):
    orchard, vineyard = troubled_log(home), troubled_log(home, 2, cwd="/src/vineyard")
    assert reviews_in(Scope()) == []
    server.will_say(analysis(), analysis(), synthesis())
    reviewed(server)
    server.will_say(analysis(finding([3], kind="symptom_fixation")))
    reviewed(server, "--top", 1, "--model", "newer")
    found = reviews_in(Scope())
    assert [(each.evidence[0].session.id, each.pattern.partition(",")[0], turns_of(each)) for each in found] == [
        (vineyard.id, "Symptom fixation", [3]),
        (orchard.id, "Human correction ignored", [2, 4]),
    ]
    assert [each.evidence[0].session.id for each in reviews_in(Scope("/src/orchard"))] == [orchard.id]
    assert [each["kind"] for each in json_of("report", "--global")["findings"]].count("Review") == 2
    assert len(server.requests) == 1


def test_earlier_findings_follow_their_turns(server, home):
    log = troubled_log(home)
    reviewed(server)
    lines = log.path.read_bytes().splitlines(keepends=True)
    log.path.write_bytes(b"".join(lines[:3] + lines[5:]))
    assert [turns_of(each) for each in reviews_in(Scope())] == [[2, 3]]
    log.path.write_bytes(lines[0])
    assert reviews_in(Scope()) == []


def test_a_finding_becomes_a_lesson(server, home):
    troubled_log(home)
    name = reviewed(server)["sessions"][0]["findings"][0]["id"]
    assert name in review(server).out
    lesson, _ = keep_finding(history(), reviews_in(Scope())[0])
    assert keep_finding(history(), reviews_in(Scope())[0]) == (lesson, True)
    assert (lesson.title, lesson.project, lesson.source) == ("Prune by row, never by date.", "/src/orchard", "review")
    assert "+by_date" in lesson.evidence[0].text
    server.will_say(analysis(findings=[]))
    reviewed(server, "--model", "newer")
    added = json_of("lessons", "add", "--from-review", name, "--tags", "trees")
    assert [each["id"] for each in added["similar"]] == [lesson.id]
    (stored,) = added["lessons"]
    assert (stored["project"], stored["tags"]) == ("/src/orchard", ["human_correction_ignored", "trees"])
    assert [each["turn"] for each in stored["evidence"]] == [2, 4]
    assert sondage("lessons", "add", "--from-review", "nothing").code == 2
