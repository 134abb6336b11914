from support.claude_log import ClaudeLog
from support.command import json_of, text_of

FILE, TEST_FILE = "/src/orchard/pears.py", "/src/orchard/tests/test_pears.py"
COMMITTED = "[main 1a2b3c4] pears\n 1 file changed"
RED = "Exit code 1\nE   assert 3 == 4\n1 failed"


def worked(home, passes=True, **settings):
    log = ClaudeLog(home, **settings).prompt("Count the pears").read(FILE).read("/src/orchard/crates.py").edit(FILE)
    return log.shell("uv run pytest -q", "4 passed" if passes else RED, failed=not passes)


def by_steps(rows):
    return {", ".join(row["steps"]): row for row in rows}


def by_name(key):
    return {row["name"]: row for row in json_of("patterns")[key]}


def test_the_most_instructive_sequence_leads(home):
    for passes in (True, True, True, False):
        worked(home, passes)
    found = json_of("patterns")["patterns"]
    assert {key: found[0][key] for key in ("sequence", "steps", "frequency", "confidence", "sessions")} == {
        "sequence": ["Read", "Edit", "Bash"],
        "steps": ["read", "edit", "test run"],
        "frequency": 4,
        "confidence": 0.75,
        "sessions": 4,
    }
    assert found[0]["commands"] == [None, None, "uv run pytest"]
    assert "read, read" not in by_steps(found)
    assert "read → edit → test run (uv run pytest)" in text_of("patterns")


def test_what_misses_a_threshold_is_watched(home):
    for passes in (True, True, False):
        worked(home, passes)
    found = json_of("patterns")
    assert list(by_steps(found["patterns"])) == ["read, edit"]
    assert by_steps(found["watch_list"])["edit, test run"]["confidence"] == 0.667
    assert "edit, test run" in by_steps(json_of("patterns", "--min-confidence", "0.6")["patterns"])
    assert json_of("patterns", "--min-frequency", "4")["patterns"] == []


def test_one_session_and_its_subagents_make_no_pattern(home):
    log = worked(home)
    for name in "abc":
        log.subagent(name).prompt("Count").read(FILE).edit(FILE)
    found = json_of("patterns")
    assert found["patterns"] == []
    assert [by_steps(found["watch_list"])["read, edit"][key] for key in ("frequency", "sessions")] == [4, 1]


def test_a_resumed_log_does_not_repeat_its_past(home):
    first, _ = worked(home), worked(home)
    for _ in range(2):
        resumed = ClaudeLog(home, start="2026-05-05T09:00:00")
        resumed.write(first.path.read_bytes().replace(first.id.encode(), resumed.id.encode())).prompt("And now?")
    row = by_steps(json_of("patterns")["watch_list"])["read, edit, test run"]
    assert (row["frequency"], row["sessions"]) == (2, 2)


def test_a_sequence_stops_at_a_prompt(home):
    for _ in range(3):
        ClaudeLog(home).prompt("Look").read(FILE).prompt("Change it").edit(FILE)
    found = json_of("patterns")
    assert found["patterns"] == found["watch_list"] == []


def test_dates_leave_out_a_long_sessions_older_calls(home):
    for _ in range(3):
        log = worked(home)
        log.clock = log.clock.replace(day=20)
        log.prompt("Ship it").shell("git commit -am x").shell("git push")
    assert list(by_steps(json_of("patterns", "--since", "2026-05-10")["patterns"])) == ["commit, push"]


def test_workflows_are_recognised(home):
    log = ClaudeLog(home).prompt("Count the pears").read(FILE).read(TEST_FILE).tool("ExitPlanMode", {"plan": "Count."})
    log.edit(TEST_FILE).shell("pytest", RED, failed=True).edit(FILE).shell("pytest", "4 passed").shell("git diff")
    log.tool("Task", {"description": "Review"}, "It is sound.").shell("git commit -am pears")
    found = by_name("workflows")
    assert set(found) == {"full cycle", "plan first", "test first", "checked commit", "reviewed", "delegation"}
    assert found["full cycle"]["outcomes"]["success"] == 1
    assert found["full cycle"]["tokens"] > found["test first"]["tokens"] > 0
    assert by_name("anti_patterns") == {}


def test_anti_patterns_have_a_cost_and_an_ending(home):
    log = ClaudeLog(home).prompt("Count the pears").edit(FILE, output="File has not been read yet.", failed=True)
    log.edit(FILE).shell("git commit -am pears", COMMITTED)
    log.read("/src/orchard/harvest.csv", "pear,1\n" * 8000).tool("Task", {"description": "Look"}, "crate " * 4000)
    log.shell("make lint | tail", "Found 2 errors.")
    for _ in range(3):
        log.shell("pytest", RED, failed=True)
    found = by_name("anti_patterns")
    assert {name: row["count"] for name, row in found.items()} == {
        "unread edit": 1,
        "unchecked commit": 1,
        "flood": 1,
        "raw subagent output": 1,
        "hidden failure": 1,
        "unchanged retry": 2,
    }
    assert found["flood"]["tokens"] == 14_000
    assert found["flood"]["subjects"] == [{"subject": "harvest.csv", "count": 1}]
    assert found["flood"]["outcomes"]["partial"] == 1


def test_sound_habits_are_not_anti_patterns(home):
    log = ClaudeLog(home).prompt("Count the pears").shell("cat pears.py").edit(FILE)
    log.tool("Write", {"file_path": "/src/orchard/new.py", "content": "x"}).edit("/src/orchard/new.py")
    log.shell("pytest", RED, failed=True).edit(FILE, "b", "c").shell("pytest", RED, failed=True)
    assert by_name("anti_patterns") == {}


def test_a_commit_whose_hook_ran_the_checks_is_not_unchecked(home):
    log = ClaudeLog(home).prompt("Count the pears").read(FILE).edit(FILE)
    log.shell("git commit -am pears", f"12 passed in 0.4s\n{COMMITTED}")
    log.edit(FILE, "b", "c").shell("git commit -am more | tail -2", COMMITTED)
    assert by_name("anti_patterns") == {}


def test_an_edit_to_an_attached_file_is_not_unread(home):
    ClaudeLog(home).prompt("Tidy @pears.py").edit(FILE)
    assert by_name("anti_patterns") == {}


def test_models_are_counted_and_not_ranked(home):
    worked(home), worked(home)
    other = worked(home, passes=False)
    other.path.write_bytes(other.path.read_bytes().replace(b"claude-sonnet-4-5", b"claude-haiku-4-5"))
    ClaudeLog(home).prompt("Explain").read(FILE)
    rows = json_of("patterns")["comparisons"]
    assert [(row["work"], row["model"], row["sessions"], row["failed_steps"]) for row in rows] == [
        ("small code change", "claude-sonnet-4-5", 2, 0),
        ("small code change", "claude-haiku-4-5", 1, 0.333),
    ]
    assert all(row["is_small_sample"] and "success_rate" not in row for row in rows)
    assert "succeeded" not in text_of("patterns")
