"""A project on disk, and sessions in which things are said about how to work there."""

from support.claude_log import ClaudeLog
from support.command import json_of

PNPM = "Use pnpm, not npm."


def shop_with(scratch, files=()):
    project = scratch / "shop"
    (project / ".git").mkdir(parents=True, exist_ok=True)
    for name, text in dict(files).items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return project


def say(home, project, *prompts, month="2026-05"):
    """Each prompt in a session of its own, after some work."""
    taken = len(list(home.rglob("*.jsonl")))
    logs = []
    for number, words in enumerate(prompts, taken):
        start = f"{month}-{1 + number // 20:02}T{number % 20:02}:00:00"
        log = ClaudeLog(home, cwd=str(project), start=start).prompt(f"Price crate {number}")
        logs.append(log.edit(f"{project}/crates.py").reply("Priced.").prompt(words).reply("So."))
    return logs


def rules(*options):
    return json_of("rules", "--global", *options)["rules"]


def files_of(project):
    return {path.relative_to(project).as_posix(): path.read_bytes() for path in project.rglob("*") if path.is_file()}
