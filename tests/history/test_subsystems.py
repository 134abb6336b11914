"""Subsystems, derived and defined, and `scan`."""

import json

import pytest

from sondage.analysis.session import subsystem_patterns
from sondage.analysis.session.subsystem_folders import FolderScheme
from sondage.analysis.session.subsystem_patterns import PatternError, PatternScheme
from support.claude_log import ClaudeLog
from support.command import json_of, sondage, text_of

FLAT = "a.py b.py c.py d.py"


def inside(folder, files):
    return " ".join(f"{folder}/{name}" for name in files.split())


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("src/pumps/a.py src/valves/b.py docs/c.md README", "(top level) docs pumps valves"),
        ("src/main/java/com/farm/pumps/A.java src/main/java/com/farm/valves/B.java", "pumps valves"),
        ("packages/web/src/a.ts packages/api/src/b.ts packages/cli/src/c.ts", "api cli web"),
        ("web/util/a.py web/x/a.py web/y/a.py api/util/a.py api/z/a.py api/w/a.py", "api/util w web/util x y z"),
        ("src/pump.py src/valve.py src/valve_test.py src/test_pump.py", "pump.py valve.py"),
        (f"{inside('engine', FLAT)} docs/a.md", f"{FLAT} docs"),
        (f"{inside('engine', FLAT)} docs/a.md web/a.js cli/a.py", "cli docs engine web"),
        ("", ""),
    ],
)
def test_the_depth_suits_the_repository(files, expected):
    scheme = FolderScheme(dict.fromkeys(files.split(), 1))
    assert " ".join(sorted(scheme.paths)) == expected
    assert all(scheme.of_file(path) for path in files.split())


def work(home, folder, corrections=0, failures=0, calm=0, cwd="/src/orchard", **more):
    log = ClaudeLog(home, cwd=cwd, **more).prompt("get going").edit(f"{cwd}/src/{folder}/main.py")
    for n in range(corrections):
        log.edit(f"{cwd}/src/{folder}/main.py", f"a{n}", f"b{n}").prompt("no, that's wrong")
    for n in range(failures):
        log.edit(f"{cwd}/src/{folder}/main.py", f"c{n}", "d", f"<tool_use_error>{'no ' * n}match", failed=True)
        log.prompt("carry on")  # which makes the next failure an incident of its own
    for _ in range(calm):
        log.read(f"{cwd}/src/{folder}/main.py")
    return log


def rows(*options):
    return {each["subsystem"]: each for each in json_of("scan", *options)["subsystems"]}


def scores(*options):
    return {name: row["score"] for name, row in rows(*options).items() if row["score"]}


def routine(home, folder, prompts, corrections=0):
    log = work(home, folder, corrections)
    for n in range(prompts):
        log.prompt(f"add part {n}").edit(f"/src/orchard/src/{folder}/main.py", f"e{n}", f"f{n}")
    return log


def readings():
    return {name: row["reading"].split(":")[0] for name, row in rows().items()}


def test_a_small_place_that_is_often_corrected_outranks_a_busy_one(home):
    for _ in range(3):
        routine(home, "pumps", 2, corrections=3), routine(home, "valves", 60, corrections=4), routine(home, "tanks", 30)
    found = rows()
    assert list(readings().items()) == [
        ("pumps", "agent does not notice"),
        ("valves", "about the usual rate"),
        ("tanks", "calm"),
    ]
    assert found["pumps"]["score"] < found["valves"]["score"]
    assert found["pumps"]["reason"] == "corrected 12.0 times as often as the rest, in 3 sessions"
    assert len({each["session"] for each in found["pumps"]["examples"]}) == 3
    assert "▲ pumps: corrected" in text_of("scan") and list(rows("--top", 1)) == ["pumps"]


def test_one_bad_session_is_no_alarm_and_is_not_calm(home):
    routine(home, "pumps", 0, corrections=8), routine(home, "pumps", 3), routine(home, "valves", 60, corrections=1)
    assert readings()["pumps"] == "too little to tell" and "Nothing stands out" in text_of("scan")


def test_trouble_everywhere_alike_raises_no_alarm(home):
    for folder in ("pumps", "valves", "tanks") * 3:
        routine(home, folder, 4, corrections=3)
    assert set(readings().values()) == {"about the usual rate"}


def test_at_most_three_alarms(home):
    for folder in ("pumps", "valves", "tanks", "hoses") * 2:
        routine(home, folder, 0, corrections=4)
    routine(home, "gates", 150), routine(home, "fences", 150), routine(home, "sheds", 150)
    assert list(readings().values())[:4] == ["agent does not notice"] * 3 + ["above the usual rate"]


def test_the_agents_own_stumbles_are_told_apart(home):
    for _ in range(3):
        work(home, "valves", failures=5), work(home, "tanks", 4, 5), routine(home, "gates", 60)
    assert (readings()["valves"], readings()["tanks"]) == ("agent recovers by itself", "both struggle")


@pytest.mark.parametrize(
    "other",
    ["node_modules/x/a.js", "thoughts/plan.md", ".claude/skills/a.md", "docs/plans/a.md", "dist/a.js", "vendor/x/a.go"],
)
def test_trouble_over_a_plan_or_a_dependency_belongs_to_the_code_in_hand(home, other):
    log = ClaudeLog(home).prompt("get going").read(f"/src/orchard/{other}").prompt("no, that's wrong")
    log.edit("/src/orchard/src/pumps/main.py")
    assert scores() == {"pumps": 3}


def test_packages_worktrees_and_an_edited_vendor_folder():
    files = "api/web/src/a.ts api/jobs/package.json vendor/mail/a.ts ui/a/x.ts ui/a/y.ts try/ui/a/x.ts try/ui/a/y.ts"
    scheme = FolderScheme(
        dict.fromkeys([*files.split(), "db/a.sql", "docs/a.md", "cli/a.ts", "e2e/a.ts"], 1), {"vendor/mail/a.ts"}
    )
    assert " ".join(sorted(scheme.paths)) == "cli db docs e2e jobs ui vendor web"
    assert scheme.of_file("try/ui/a/x.ts") == ("ui",)


def test_a_subsystem_opens_into_its_folders_and_files(home):
    work(home, "pumps", 1), work(home, "pumps/seals", 2)
    for folder in ("valves", "tanks", "hoses", "gates"):
        work(home, folder, 3)
    assert scores("--inside", "pumps") == {"seals/": 6, "main.py": 3}
    assert "valves" in sondage("scan", "--inside", "nowhere").err


@pytest.mark.parametrize(
    ("counts", "trend"), [((0, 1, 3, 4), "rising"), ((4, 3, 1, 0), "falling"), ((2,) * 4, "steady")]
)
def test_trend(home, counts, trend):
    for month, count in enumerate(counts, 1):
        work(home, "pumps", count, calm=10 - 2 * count, start=f"2026-0{month}-01T09:00:00")
    assert rows()["pumps"]["trend"] == trend


def test_a_signal_belongs_to_its_files_and_its_words_or_to_nothing(home):
    work(home, "valves")
    work(home, "pumps").prompt("no, that's wrong, the valves do that")
    ClaudeLog(home).prompt("hello").reply("Hi.").prompt("no, that's wrong")
    assert scores() == {"pumps": 3, "valves": 3, "(not placed)": 3}


def test_a_worktree_shares_its_repositorys_subsystems(home):
    work(home, "pumps", 1), work(home, "pumps", 1, cwd="/src/orchard/.claude/worktrees/fix")
    assert scores() == {"pumps": 6}


def test_a_resumed_log_does_not_count_its_history_again(home):
    log = work(home, "pumps", 2)
    ClaudeLog(home).write(log.path.read_bytes()).prompt("carry on", timestamp="2026-05-05T09:00:00Z")
    assert scores() == {"pumps": 6}


def test_scope_options(home):
    work(home, "pumps", 1, branch="fix", calm=30), work(home, "valves", 2, start="2026-06-01T09:00:00")
    assert scores("--branch", "fix") == scores("--min-size", 15_000) == {"pumps": 3}
    assert scores("--since", "2026-06-01") == {"valves": 6}


@pytest.fixture
def file(scratch):
    return scratch / "subsystems.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_patterns_match_paths_and_words_in_any_case(home, file, encoding):
    work(home, "pumps", 1), work(home, "valves").prompt("no, that's wrong: the Frost guard")
    file.write_text(json.dumps({"water": "PUMPS|tanks", "météo": r"(?<!de)frost\b"}), encoding=encoding)
    assert scores("--subsystems", file) == {"water": 3, "météo": 3}
    file.write_text('{"all": "src/"}')
    assert scores("--subsystems", file) == {"all": 6}


def test_a_pattern_that_matches_nothing_is_named(home, file):
    work(home, "pumps", 1)
    file.write_text('{"water": "pumps", "stray space": " valves "}')
    outcome = sondage("scan", "--subsystems", file)
    assert outcome.code == 0 and outcome.err.endswith(": stray space.\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("", "line 1"),
        ('{"a": "x",\n}', "line 2"),
        ('{"a": "\\d"}', "backslash twice"),
        ('{"a": "\\bauth\\b"}', "backspace"),
        ('["a"]', "names with patterns"),
        ('{"a": ["x"]}', "'a' must be a string"),
        ('{"a": "x", "a": "y"}', "given twice"),
        ('{"fine": "x", "broken": "(x"}', "'broken' is not a valid"),
        ('{"huge": "((x{60000}){60000}){60000}"}', "'huge'"),
        ("[" * 10_000, "not JSON"),
        (" " * (2 << 20), "larger than 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_fault(file, content, cause):
    if content is not None:
        file.write_text(content)
    outcome = sondage("scan", "--subsystems", file)
    assert outcome.code == 2 and cause in outcome.err and str(file) in outcome.err


def test_a_pattern_that_backtracks_for_ever_is_run_in_linear_time_or_named(home, file, monkeypatch):
    monkeypatch.setattr(subsystem_patterns, "PATIENCE", 0.05)
    work(home, "pumps").reply("a" * 60 + "!")
    file.write_text('{"slow": "(a|aa)+$"}')
    assert "slow" not in rows("--subsystems", file)
    file.write_text('{"slow": "(?=a)(a|aa)+$"}')
    outcome = sondage("scan", "--subsystems", file)
    assert outcome.code == 2 and "'slow' backtracks" in outcome.err


def test_a_pattern_that_is_slow_on_every_text_is_named_too(monkeypatch):
    monkeypatch.setattr(subsystem_patterns, "PATIENCE", 0.2)
    scheme = PatternScheme({"slow": "(?=a)(a|aa)+$"})
    with pytest.raises(PatternError, match="slow"):
        for _ in range(500):
            scheme.of_words("a" * 22 + "!")


def test_init_writes_a_file_that_the_project_then_uses(home, scratch):
    project = scratch / "work"
    work(home, "pumps", 2, cwd=str(project)), work(home, "valves", 1, cwd=str(project))
    derived, written = scores(), project / ".sondage/subsystems.json"
    text_of("scan", "--init")
    assert scores() == derived == {"pumps": 6, "valves": 3}
    written.write_text('{"water": "pumps|valves"}')
    assert sondage("scan", "--init").code == 1
    assert scores() == scores("--global") == {"water": 9}


def test_init_needs_a_project_on_this_machine(home, scratch):
    work(home, "pumps", 1, cwd=str(scratch / "gone"))
    assert [sondage("scan", "--init", *more).code for more in ((), ("--cwd", scratch / "gone"))] == [2, 2]
    assert not (scratch / "gone").exists() and not list((scratch / "work").iterdir())


def test_real_sessions_give_rows_for_folders(corpus):
    names = list(rows("--home", corpus / "labelled", "--global", "--top", 10))
    assert len(names) == 10 and not any(name.endswith(("/cmd", ".go", "node_modules", ".planning")) for name in names)
