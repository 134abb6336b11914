import pytest

from sondage.analysis.session.phases import find_phases
from sondage.analysis.turns.task_boundaries import boundaries_in
from sondage.parsers.core.model import Call, Turn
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
    "explain": lambda log, _: log.reply("There are two ways to prune. " * 20),
    "report": lambda log, _: log.reply("Here is all that came of it. " * 60),
    "write": lambda log, path: log.tool("Write", {"file_path": path, "content": "Steps"}),
    "revise": lambda log, path: log.edit(path),
    "sh": lambda log, command: log.shell(command.replace("+", " ")),
    "research": lambda log, _: log.tool("Task", {"prompt": "Look"}, "Found. " * 50),
    "delegate": lambda log, _: log.tool("Task", {"prompt": "Change this. " * 50}, "Done."),
    "stop": lambda log, _: log.interrupt(),
    "slash": lambda log, _: log.prompt("<command-name>/context</command-name>"),
    "leave-plan": lambda log, _: log.prompt("and now?", permissionMode="default"),
    "quiz": lambda log, _: log.tool(
        "AskUserQuestion",
        {"questions": [{"question": "Which?"}]},
        'User has answered your questions: "Which?"="Pears".',
        toolUseResult={"answers": {"Which?": "Pears"}},
    ),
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
        ("ask edit plan approved edit", "1 implement?, 3 brainstorm plan mode, 5 implement"),
        ("ask say approved edit", "1 brainstorm plan mode, 4 implement"),
        ("ask write:PLAN.md start:a edit", "1 brainstorm a, 3 implement a"),
        ("ask say", "1 brainstorm?"),
        ("ask say edit", "1 implement?"),
        ("ask sh:ls say ask edit", "1 brainstorm?, 4 implement?"),
        ("ask say ask edit", "1 brainstorm?, 3 implement?"),
        ("ask explain ask bad-edit say ask explain ask explain", "1 brainstorm?"),
        # Talk that goes on, and talk that does not.
        ("ask edit ask explain ask explain ask say edit", "1 implement?, 3 brainstorm?, 7 implement?"),
        ("ask edit ask explain ask explain slash", "1 implement?, 3 brainstorm?"),
        ("ask edit ask say ask say ask say ask edit", "1 implement?, 3 brainstorm?, 9 implement?"),
        ("ask edit ask explain ask edit", "1 implement?"),
        ("ask edit ask explain", "1 implement?"),
        ("ask edit ask stop slash ask explain ask edit", "1 implement?"),
        ("ask explain ask stop ask edit", "1 brainstorm?, 3 implement?"),
        ("ask edit ask quiz edit", "1 implement?"),
        ("ask edit ask quiz quiz quiz edit", "1 implement?, 3 brainstorm?, 9 implement?"),
        # Plan mode decides only where it is on.
        ("plan approved edit ask explain ask explain", "1 brainstorm plan mode, 3 implement, 4 brainstorm?"),
        ("plan explain leave-plan explain ask edit", "1 brainstorm plan mode, 5 implement?"),
    ],
)
def test_phases(home, script, expected):
    phases = find_phases(entries_of(read_log(played(home, script))[1]))
    assert ", ".join(f"{p.first} {p.name}{'?' * p.inferred} {p.label}".strip() for p in phases) == expected


@pytest.mark.parametrize(
    ("step", "is_talk"),
    [
        ("write:/home/ana/.claude/plans/tall-pear.md", True),
        ("write:/src/orchard/thoughts/shared/research/pears.md", True),
        ("write:C:\\orchard\\PLAN.md", True),
        ("revise:/src/orchard/docs/pruning-design.md", True),
        ("sh:cat+>+PLAN.md", True),
        ("write:/tmp/try.py", True),
        ("revise:/home/ana/.claude/projects/orchard/memory/MEMORY.md", True),
        ("sh:git+log", True),
        ("research", True),
        ("write:/src/orchard/docs/planting.md", False),
        ("revise:/src/orchard/README.md", False),
        ("write:/src/orchard/plans/prices.py", False),
        ("sh:sed+-i+s/a/b/+a.py", False),
        ("sh:git+push", False),
        ("sh:pytest", False),
        ("sh:gh+pr+checks", False),
    ],
)
def test_what_counts_as_talk(home, step, is_talk):
    log = played(home, f"ask edit ask {step} report ask {step} report ask edit")
    names = [phase.name for phase in find_phases(entries_of(read_log(log)[1]))]
    assert names == (["implement", "brainstorm", "implement"] if is_talk else ["implement"])


def test_work_handed_to_a_subagent_is_not_talk(home):
    log = played(home, "ask explain ask delegate explain ask delegate explain")
    assert [phase.first for phase in find_phases(entries_of(read_log(log)[1]))] == [1, 3]


def test_files_that_a_command_read_are_not_edits():
    reading = Turn("tool", "", call=Call("exec_command", "shell", "cat a.py", ("a.py",), status="ok"))
    turns = [Turn("human", "why?", "prompt"), reading, Turn("agent", "Because.")]
    assert [phase.name for phase in find_phases(entries_of(turns))] == ["brainstorm"]


def test_extract_slices_by_phase(home):
    log = played(home, "ask create:a say start:a say ask create:b say")
    numbers = {
        phase: [turn["turn"] for turn in json_of("extract", log.id, "--phase", phase)["turns"]]
        for phase in ("brainstorm", "implement", "all")
    }
    assert numbers == {"brainstorm": [1, 3, 6, 8], "implement": [5], "all": [1, 3, 5, 6, 8]}
