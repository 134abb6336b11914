import os
import re
import shutil
from pathlib import PurePath

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sondage.history.decisions.handoffs import briefing, current_handoff, find_handoffs, matching_handoffs
from sondage.history.query.parse import parse_query
from sondage.parsers.handoffs.reader import read_handoff
from support.claude_log import ClaudeLog
from support.command import json_of, sondage, text_of
from support.thoughts import LEDGER, MARKDOWN, YAML, write_handoff

FORMS = {
    "shared/handoffs/frost-alerts/a.yaml": YAML,
    "shared/handoffs/frost-alerts/current.md": MARKDOWN,
    "ledgers/CONTINUITY_CLAUDE-frost-alerts.md": LEDGER,
}
LABEL = re.compile(r"(?m)^#+ .*|^[ *-]*[A-Za-z_ ]+\**:")
SAVINGS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "upper case": lambda text: LABEL.sub(lambda label: label[0].upper(), text),
    "lower case": lambda text: LABEL.sub(lambda label: label[0].lower(), text),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank first lines": lambda text: "\n\n" + text.rstrip(),
    "tabs": lambda text: re.sub(r"(?m)^(  )+", lambda run: "\t" * (len(run[0]) // 2), text),
}


@pytest.fixture
def work(scratch):
    return scratch / "work"


def read(work, text, name="handoffs/one.md"):
    write_handoff(work, text, name)
    (handoff,) = find_handoffs(work)
    return handoff


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_alike_however_it_was_saved(work, name, saving):
    handoff = read(work, SAVINGS[saving](FORMS[name]), name)
    assert (handoff.stream, handoff.time) == ("frost-alerts", 1778056200)
    assert handoff.goal == "Warn growers before a frost"
    assert handoff.now == "Send the warning by text message"
    assert handoff.done == ("Read the sensor feed",)
    assert handoff.next == ("Add quiet hours", "Close ticket #47")
    assert handoff.questions == ("Who pays for the messages?",)
    (decision,) = handoff.decisions
    assert decision.choice == "Poll the sensors every minute"
    assert decision.alternatives == ("a push gateway", "hourly batches")
    assert decision.reason == "the sensors cannot open a connection"
    assert "Poll the sensors" in handoff.text.split("\n")[decision.line - 1]


@pytest.mark.parametrize(
    "value",
    [
        "Fix this: then that",
        "[draft] the alert",
        "`warn()` runs twice",
        '"Soon" is too vague',
        "@ops: *all* of it",
        "{a",
    ],
)
def test_invalid_yaml_keeps_its_values(work, value):
    text = f"goal: {value}\nnow: {value}\ndecisions:\n  - poll_often: {value}\nnext:\n  - {value}\n  - Rest\n"
    with pytest.raises(yaml.YAMLError):
        yaml.safe_load(text)
    handoff = read(work, text, "handoffs/one.yml")
    assert (handoff.goal, handoff.now, handoff.next) == (value, value, (value, "Rest"))
    assert [(each.choice, each.reason) for each in handoff.decisions] == [("poll_often", value)]


PHRASES = st.lists(
    st.sampled_from(["frost", "a: b", "#4", "it's", '"q"', "[y]", "é", "x,", "\\n", "&c"]), min_size=1, max_size=25
)


@given(PHRASES, PHRASES, st.sampled_from([None, '"', "'"]), st.booleans())
def test_valid_yaml_reads_as_a_yaml_library_wrote_it(goal, step, style, flow):
    goal, step = " ".join(["Do", *goal]), " ".join(["Then", *step])
    text = yaml.dump({"goal": goal, "next": [step, "Rest"]}, default_style=style, default_flow_style=flow)
    handoff = read_handoff(text, PurePath("a.yaml"), "", 0)
    assert (handoff.goal, handoff.next) == (goal, (step, "Rest"))


@given(
    st.lists(st.sampled_from([*"\n\n\n -#:|[]{}\"'`>", "goal", "decisions", "now", "Reason", "---", "[x]", "**"])),
    st.sampled_from(["a.md", "a.yaml"]),
)
def test_any_text_reads(pieces, name):
    text = "".join(pieces)
    assert read_handoff(text, PurePath(name), "", 0).text == text


def test_block_values_comments_and_three_documents(work):
    text = (
        "session_id: abcd1234-0000-4000-8000-000000000000\n---\nstatus: blocked  # for now\n---\n"
        "goal: >-\n  Warn growers\n  in time\nnow: null\nnext:\n- One\n# a comment\n- Two\nblockers: []\n"
        "final_decisions:\n  text_first: Phones are always at hand\n"
    )
    handoff = read(work, text, "handoffs/one.yaml")
    assert (handoff.goal, handoff.now, handoff.status) == ("Warn growers in time", None, "blocked")
    assert (handoff.next, handoff.blockers) == (("One", "Two"), ())
    assert handoff.session_ids == ("abcd1234-0000-4000-8000-000000000000",)
    assert handoff.decisions[0].reason == "Phones are always at hand"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("- **Storage**: SQLite", ("Storage", "SQLite", (), None)),
        ("- **Storage:** SQLite - no server to run", ("Storage", "SQLite", (), "no server to run")),
        (
            "1. Chose SQLite over Postgres because it is one file",
            (None, "Chose SQLite over Postgres", ("Postgres",), "it is one file"),
        ),
        ("- Decision: SQLite\n- Alternatives: none\n- Rationale: one file", (None, "SQLite", (), "one file")),
        (
            "- Decision: SQLite\n  Alternatives:\n    - Redis\n    - files\n  Why: small",
            (None, "SQLite", ("Redis", "files"), "small"),
        ),
        ("| Decision | Rationale |\n|---|---|\n| SQLite | one file |", (None, "SQLite", (), "one file")),
        ("### Decision 1: SQLite\n**Reason:** one file", (None, "SQLite", (), "one file")),
        ("- Rejected Redis: too much to run", ("Rejected Redis", "too much to run", (), None)),
        ("- Keep one file\n  for each orchard", (None, "Keep one file for each orchard", (), None)),
    ],
)
def test_ways_to_write_a_decision(work, entry, expected):
    (found,) = read(work, f"# Notes\n\n## Key decisions\n{entry}\n\n## Artifacts\n- a.py\n").decisions
    assert (found.topic, found.choice, found.alternatives, found.reason) == expected


def test_a_handoff_with_tasks_and_no_ledger(work):
    text = (
        "---\ntopic: Frost alerts\n---\n# Handoff: alerts\n\n## Task(s)\n| Task | Status |\n|---|---|\n"
        "| Feed | Completed |\n| Texts | In progress |\n\n## Post-Mortem (required)\n### What Failed\n- E-mail\n"
        "### Key Decisions\n- None yet\n\n```\n## Goal\nNot this\n```\n## Action Items & Next Steps\n1. Quiet hours\n"
    )
    handoff = read(work, text)
    assert (handoff.goal, handoff.now, handoff.next) == ("Frost alerts", "Texts: In progress", ("Quiet hours",))
    assert (handoff.failed, handoff.decisions) == (("E-mail",), ())


def test_checkpoints_alone_say_what_is_next(work):
    handoff = read(work, "## Checkpoints\n**Task:** Ship\n- Phase 1 (Tests): VALIDATED\n- Phase 2 (Code): PENDING\n")
    assert (handoff.goal, handoff.next) == ("Ship", ("Phase 2 (Code): PENDING",))


def test_a_ticked_now_is_not_passed_off_as_open(work):
    assert read(work, "## Ledger\n### Now\n[x] Ship it\n---\n").now == "Ship it (done)"


def test_the_written_date_decides_which_is_current(work):
    write_handoff(work, "date: 2026-05-06\ngoal: Morning", "handoffs/2026-05-06_09-00_a.yaml")
    evening = write_handoff(work, "date: 2026-05-06\ngoal: Evening", "handoffs/x y/2026-05-06_19-00_b.yaml")
    write_handoff(work, "goal: Undated", "handoffs/c.yaml")
    write_handoff(work, "# Plan: more\n## Goal\nSome day", "handoffs/2026-06-01_more.md")
    write_handoff(work, "Only a remark.", "handoffs/events/2026-06-02.md")
    os.utime(evening, (1, 1))
    found = find_handoffs(work)
    assert len(found) == 5
    assert (current_handoff(found).goal, current_handoff(found).stream) == ("Evening", "x y")


def test_parents_count_up_to_the_root_of_the_repository(work):
    (work / "repo" / ".git").mkdir(parents=True)
    for folder in ("", "repo", "repo/packages/web", "repo/packages/api"):
        write_handoff(work / folder, f"goal: in /{folder}", "Shared/Handoffs/a.YAML")
    assert {each.goal for each in find_handoffs(work / "repo/packages/web")} == {"in /repo", "in /repo/packages/web"}


def test_a_worktree_falls_back_on_the_main_checkout(work):
    write_handoff(work, MARKDOWN)
    tree = work / ".worktrees" / "pears"
    tree.mkdir(parents=True)
    assert [each.stream for each in find_handoffs(tree)] == ["frost-alerts"]
    write_handoff(tree, "goal: Pears", "handoffs/a.yaml")
    assert [each.goal for each in find_handoffs(tree)] == ["Pears"]


def test_deep_nesting_and_aliases_are_bounded(work):
    deep = "".join(f"{' ' * depth}- a:\n" for depth in range(400))
    handoff = read(work, f"goal: Stay\nnow: [&a [x, x], [*a, *a]]\nnotes:\n{deep}", "handoffs/a.yaml")
    assert (handoff.goal, handoff.now) == ("Stay", "[&a [x, x], [*a, *a]]")


def test_files_that_cannot_be_read_are_named_and_spoil_nothing(work):
    write_handoff(work, MARKDOWN)
    write_handoff(work, YAML.encode("utf-16"), "handoffs/wide.yaml")
    write_handoff(work, "x" * 2_000_000, "handoffs/huge.md")
    (work / "private").write_text("## Goal\nNot for the agent")
    (work / "thoughts/handoffs/link.md").symlink_to(work / "private")
    outcome = sondage("handoffs")
    assert "wide.yaml: it is not UTF-8" in outcome.err and "huge.md: it is larger" in outcome.err
    assert "Warn growers" in outcome.out and "link.md" not in outcome.out


def test_a_changed_file_is_read_again(work):
    assert read(work, "## Goal\nOne").goal == "One"
    assert read(work, "## Goal\nAnother").goal == "Another"


def test_secrets_and_escapes_never_show(work):
    key = "-----BEGIN PRIVATE KEY-----\n    c2VjcmV0\n    -----END PRIVATE KEY-----"
    text = f'goal: "Red \\e[31m"\nnow: Set API_KEY=hunter2hunter2\nnext:\n  - {key}\ndecisions:\n  - Rotate it\n'
    write_handoff(work, text, "handoffs/a.yaml")
    for arguments in (["handoffs"], ["handoffs", "--now"], ["handoffs", "--json"], ["search", "rotate", "--json"]):
        assert not re.search(r"hunter2|c2VjcmV0|\x1b|u001b", text_of(*arguments))
    assert json_of("decisions")["decisions"][0]["line"] == 8
    assert "hunter2" in text_of("handoffs", "--now", "--no-redact")


@pytest.mark.parametrize(
    ("words", "goals"),
    [
        ("", ["Prune the pear trees", "Warn growers before a frost"]),
        ("gatewya", ["Warn growers before a frost"]),
        ("pruning PEAR", ["Prune the pear trees"]),
        ("senso", ["Warn growers before a frost"]),
        ("frost", ["Warn growers before a frost", "Prune the pear trees"]),
        ('"quiet hours"', ["Warn growers before a frost"]),
        ('"hours quiet"', []),
        ("pear gateway", []),
        ("霜冻", ["Prune the pear trees"]),
        ("(*", []),
    ],
)
def test_matching(work, words, goals):
    write_handoff(work, MARKDOWN)
    write_handoff(
        work, "date: 2026-06-01\ngoal: Prune the pear trees\nnext: [after the frost, 防止霜冻]", "handoffs/b.yaml"
    )
    assert [each.goal for each in matching_handoffs(find_handoffs(work), parse_query(words))] == goals


def test_a_handoff_links_to_its_session(home, work):
    log = ClaudeLog(home, "c0ffee12-0000-4000-8000-000000000000", cwd=str(work)).prompt("Begin")
    write_handoff(work, f"root_span_id: {log.id}\n---\ngoal: By id", "handoffs/a.yaml")
    write_handoff(work, "goal: By folder", "handoffs/frost-c0ffee12/b.yaml")
    write_handoff(work, "goal: Gone\nsession_id: 0badf00d", "handoffs/c.yaml")
    links = {each["goal"]: each["session"] for each in json_of("handoffs")["handoffs"]}
    assert links == {"By id": log.id, "By folder": log.id, "Gone": None}
    assert json_of("handoffs", "--agent", "claude")["total"] == 2


def test_scope_options(home, work, scratch):
    write_handoff(work, MARKDOWN)
    write_handoff(scratch / "other", "goal: Elsewhere\ndate: 2026-01-01\nbranch: pears", "handoffs/a.yaml")
    ClaudeLog(home, cwd=str(scratch / "other")).prompt("Begin")

    def goals(*options):
        return [each["goal"][:4] for each in json_of("handoffs", *options)["handoffs"]]

    assert (goals(), goals("--global"), goals("--cwd", scratch / "other")) == (["Warn"], ["Warn", "Else"], ["Else"])
    assert goals("--global", "--until", "2026-02-01") == goals("--global", "--branch", "pears") == ["Else"]
    assert sondage("handoffs", "--since", "soon").code == 2


def test_search_finds_handoffs_beside_its_hits(home, work):
    write_handoff(work, MARKDOWN)
    ClaudeLog(home, cwd=str(work)).prompt("Is a gateway needed?")
    found = json_of("search", "gateway")
    assert (found["total"], len(found["hits"])) == (1, 1)
    assert "push gateway" in MARKDOWN.split("\n")[found["handoffs"][0]["line"] - 1]
    assert found["decisions"][0]["decision"] == "Poll the sensors every minute"
    assert "Poll the sensors" in text_of("search", "hourly")
    assert json_of("search", "gateway", "from:human")["handoffs"] == []


def test_a_briefing_fits_in_a_hook_and_says_what_it_left_out(work):
    items = "".join(f"  - {number} {'long ' * 200}\n" for number in range(30))
    fields = "".join(f"{name}: {'word ' * 900}\n" for name in ("goal", "now", "test", "status", "branch"))
    text = briefing(read(work, f"{fields}next:\n{items}blockers:\n{items}questions:\n{items}", "handoffs/a.yaml"))
    assert len(text) < 10_000
    assert text.count("and 22 more in the file") == 3


def test_real_handoffs(corpus, work):
    shutil.copytree(corpus / "handoffs" / "thoughts", work / "thoughts")
    found = find_handoffs(work)
    assert [len(each.decisions) for each in found] == [2, 2, 5, 5, 3, 2]
    assert all(each.goal and each.now and each.is_dated for each in found)
