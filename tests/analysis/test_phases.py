import pytest

from sondage.analysis.session.phases import find_phases
from sondage.analysis.turns.task_boundaries import boundaries_in
from support.claude_log import ClaudeLog
from support.command import json_of
from support.parsing import entries_of, read_log


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('python3 ./tools/task.py create "Prune trees" --slug prune', "create prune"),
        ("uv run python task.py create -s prune", "create prune"),
        ("py -3 tools\\task.py start tasks\\11-02-prune\\", "start prune"),
        ('T=$(python task.py create "a b" --slug=prune) && python task.py start "$T"', "create prune, start"),
        ('python "my tools/task.py" start prune', "start prune"),
        ("cd orchard;task.py start prune", "start prune"),
        ('$(task.py create "Prune")', "create"),
        ('task.py create \\\n  "Prune" --slug prune', "create prune"),
        ("FORCE=1 ./task.py start tasks/prune 2>&1 | tail -1", "start prune"),
        ("bash -lc 'python task.py start prune'", "start prune"),
        ("task.py create --help", ""),
        ("python task.py create -h | head", ""),
        ("task.py start", ""),
        ("python task.py start 2>&1", ""),
        ("task.py finish prune", ""),
        ("subtask.py start prune", ""),
        ('git commit -m "make task.py start quicker"', ""),
        ("echo python task.py start prune", ""),
        ("grep -n task.py start notes", ""),
        ("ls # python task.py start prune", ""),
        ("cat <<'END'\npython task.py start prune\nEND", ""),
    ],
)
def test_only_running_the_task_script_draws_a_boundary(command, expected):
    assert ", ".join(f"{each.verb} {each.slug}".strip() for each in boundaries_in(command)) == expected


STEPS = {
    "ask": lambda log, _: log.prompt("please"),
    "say": lambda log, _: log.reply("So be it: task.py start a"),
    "edit": lambda log, _: log.edit("/src/orchard/a.py"),
    "bad-edit": lambda log, _: log.edit("/src/orchard/a.py", failed=True),
    "create": lambda log, slug: log.shell(f"python task.py create Title --slug {slug}"),
    "start": lambda log, slug: log.shell(f"python task.py start tasks/{slug}"),
    "bad-start": lambda log, slug: log.shell(f"python task.py start {slug}", "Exit code 1", failed=True),
    "own-start": lambda log, slug: log.prompt(f"<bash-input>python task.py start {slug}</bash-input>"),
    "plan": lambda log, _: log.prompt("think", permissionMode="plan"),
    "approved": lambda log, _: log.tool("ExitPlanMode", {"plan": "Steps"}),
    "rejected": lambda log, _: log.tool("ExitPlanMode", {"plan": "Steps"}, "The user doesn't want to", failed=True),
}


def played(home, script):
    log = ClaudeLog(home)
    for step in script.split():
        name, _, slug = step.partition(":")
        STEPS[name](log, slug)
    return log


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("ask say create:a ask start:a edit", "1 brainstorm a, 5 implement a"),
        ("ask edit ask create:a start:a", "1 implement, 3 brainstorm a, 5 implement a"),
        ("ask create:a start:a edit ask start:a edit", "1 brainstorm a, 3 implement a"),
        ("ask create:a ask create:b start:b edit", "1 brainstorm a, 3 brainstorm b, 5 implement b"),
        ("ask create:a start:a ask start:b", "1 brainstorm a, 3 implement a, 5 implement b"),
        ("ask say start:a edit", "1 brainstorm a, 3 implement a"),
        ("ask edit start:a", "1 implement, 3 implement a"),
        ("ask create:a bad-start:a say", "1 brainstorm a"),
        ("ask create:a own-start:a say", "1 brainstorm a, 3 implement a"),
        ("plan say approved create:a start:a", "1 brainstorm a, 5 implement a"),
        ("plan say rejected say approved edit", "1 brainstorm plan mode, 6 implement"),
        ("ask edit plan approved edit", "1 implement, 3 brainstorm plan mode, 5 implement"),
        ("ask say approved edit", "1 brainstorm plan mode, 4 implement"),
        ("ask say bad-edit edit ask", "1 brainstorm?, 4 implement?"),
        ("ask say", "1 brainstorm?"),
    ],
)
def test_phases(home, script, expected):
    phases = find_phases(entries_of(read_log(played(home, script))[1]))
    assert ", ".join(f"{p.first} {p.name}{'?' * p.inferred} {p.label}".strip() for p in phases) == expected


def test_extract_slices_by_phase(home):
    log = played(home, "ask create:a say start:a say ask create:b say")
    numbers = {
        phase: [turn["turn"] for turn in json_of("extract", log.id, "--phase", phase)["turns"]]
        for phase in ("brainstorm", "implement", "all")
    }
    assert numbers == {"brainstorm": [1, 3, 6, 8], "implement": [5], "all": [1, 3, 5, 6, 8]}
