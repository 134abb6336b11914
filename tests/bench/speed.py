"""The speed and memory benchmark, beside fast-resume. It prints a Markdown table; docs/performance.md has the method.

uv run tests/bench/speed.py --generator ../shared/tools/make_history.py --fr PATH/TO/fr --work FOLDER
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import psutil
from processes import Bench, Terminal, peak_memory, timed

QUERIES = ["retry", "permission denied", "migration rollback", "timeout", "worktree branch"]
SUBSYSTEMS = {
    "auth": r"auth|login|oauth|token",
    "database": r"\bsql|migration|schema|postgres",
    "tests": r"pytest|jest|\btests?/",
    "build": r"webpack|cargo build|makefile|\bci\b",
    "ui": r"\.tsx|\.css|component",
    "git": r"rebase|merge conflict|worktree",
}
BARE_APP = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self): yield Static("first frame")
Bare().run()
"""


def row(what, measured, target, is_met):
    print(f"| {what} | {measured} | {target} | {'met' if is_met else '**missed**'} |", flush=True)


def in_turn(rounds, *measures):
    """The median of each, measured turn about so that all meet the same machine."""
    return [median(each) for each in zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)]


def p95(seconds):
    return 1000 * sorted(seconds)[int(0.95 * (len(seconds) - 1))]


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def indexing(bench, fr):
    rebuild = bench.sondage("index", "--rebuild")
    ours, theirs = in_turn(
        3, lambda: bench.time(rebuild), lambda: bench.time([fr, "--rebuild", "--json", "--limit", "1"])
    )
    row("Cold index", f"{ours:.1f} s, {ours / theirs:.1f}x fr's {theirs:.1f} s", "2x", ours <= 2 * theirs)
    memory, _ = peak_memory(subprocess.Popen(rebuild, env=bench.env, stdout=subprocess.DEVNULL))
    row("Memory while indexing, all processes", f"{memory:.0f} MB", "600 MB", memory <= 600)
    size, logs = size_of(bench.state), size_of(bench.home / ".claude")
    row("Index size", f"{size / 1e6:.0f} MB, {size / logs:.1%}", "15%", size <= 0.15 * logs)


def starting(bench):
    def first_run():
        shutil.rmtree(bench.state)
        return bench.until_shown(bench.sondage(), b"by recency")

    first = median(first_run() for _ in range(3))
    row("First run, until sessions can be browsed", f"{first:.2f} s", "1.5 s", first <= 1.5)
    bench.time(bench.sondage("index"))
    ours, bare = in_turn(
        31,
        lambda: bench.until_shown(bench.sondage(), b"by recency"),
        lambda: bench.until_shown([sys.executable, "-c", BARE_APP], b"first frame"),
    )
    row("Later starts", f"{ours:.2f} s, {ours / bare:.2f}x a bare app's {bare:.2f} s", "1.6x", ours <= 1.6 * bare)
    with Terminal(bench.sondage(), bench.env) as terminal:
        terminal.wait_for(b"indexed", b"near deletion")
        time.sleep(5)
        family = [psutil.Process(terminal.process.pid), *psutil.Process(terminal.process.pid).children()]
        before = sum(sum(each.cpu_times()[:2]) for each in family)
        time.sleep(60)
        share = (sum(sum(each.cpu_times()[:2]) for each in family) - before) / 60
    row("An idle explorer with its indexer", f"{share:.2%} of a core", "1%", share < 0.01)


def commands(bench, fr):
    pairs = [
        in_turn(
            3,
            lambda q=query: bench.time(bench.sondage("search", q, "--json")),
            lambda q=query: bench.time([fr, "--json", q]),
        )
        for query in QUERIES
    ]
    ours, theirs = map(median, zip(*pairs, strict=True))
    row("`sondage search`", f"{ours:.2f} s, {ours / theirs:.1f}x fr's {theirs:.2f} s", "3x", ours <= 3 * theirs)
    for command in ("scan", "analytics tools", "analytics tokens", "patterns", "mistakes"):
        seconds = median(bench.time(bench.sondage(*command.split(), "--json")) for _ in range(3))
        row(f"`{command}`", f"{seconds:.2f} s", "1 s", seconds <= 1)
    (bench.state / "cache/prices.json").unlink()
    seconds = bench.time(bench.sondage("analytics", "tokens", "--json"))
    row("First `analytics tokens`, which loads the prices", f"{seconds:.2f} s", "1 s", seconds <= 1)
    file = bench.state / "subsystems.json"
    file.write_text(json.dumps(SUBSYSTEMS | {"new": f"new{time.time_ns()}"}))
    seconds = bench.time(bench.sondage("scan", "--subsystems", file, "--json"))
    row("First `scan` with a new subsystems file", f"{seconds:.1f} s", "5 s", seconds <= 5)


def exploring(bench, single):
    found, big = (
        bench.drive("typing", "browsing", "opening", "appending"),
        single.drive("opening", "moving", "appending"),
    )
    lists, preview = p95(found["keystroke"]), p95(found["preview"])
    row("Keystroke to painted results, p95", f"{lists:.0f} ms; {preview:.0f} ms with the preview", "50 ms", lists <= 50)
    huge, small = median(big["open"]), median(found["open"])
    measured = f"{huge * 1000:.0f} ms, {huge / small:.1f}x a small one's {small * 1000:.0f} ms"
    row("Opening the 200 MB session at a hit", measured, "200 ms, 2x", huge <= min(0.2, 2 * small))
    row("A scroll step there, p95", f"{p95(big['scroll']):.0f} ms", "16 ms", p95(big["scroll"]) <= 16)
    row("A jump to the next hit there, p95", f"{p95(big['jump']):.0f} ms", "50 ms", p95(big["jump"]) <= 50)
    for where, seconds in (("", median(found["append"])), (", 200 MB session", median(big["append"]))):
        row(f"An appended turn, until shown{where}", f"{seconds:.2f} s", "1 s", seconds <= 1)
    row("Memory of the explorer after 200 sessions", f"{found['memory']:.0f} MB", "250 MB", found["memory"] <= 250)


def growth(bench, large, huge_log):
    figures = []
    for each in (bench, large):
        rebuild = each.sondage("index", "--rebuild")
        seconds, memory = timed(
            lambda r=rebuild, e=each: peak_memory(subprocess.Popen(r, env=e.env, stdout=subprocess.DEVNULL))
        )
        figures.append((seconds, size_of(each.state) / 1e6, *memory))
    for what, unit, most, small, big in zip(
        ("time", "size", "memory", "memory without mapped files"),
        ("s", "MB", "MB", "MB"),
        (12, 12, 2, 2),
        *figures,
        strict=True,
    ):
        row(f"At 10 GB: index {what}", f"{big:.0f} {unit}, {big / small:.1f}x", f"{most}x", big <= most * small)
    typing = p95(large.drive("typing")["keystroke"])
    row("At 10 GB: keystroke, p95", f"{typing:.0f} ms", "150 ms", typing <= 150)
    capped = subprocess.Popen(
        huge_log.sondage("index", "--rebuild", "--json"),
        env=huge_log.env,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2),
    )
    seconds, (memory, _) = timed(lambda: peak_memory(capped))
    is_indexed = capped.returncode == 0 and json.load(capped.stdout)["sessions"] == 1
    row("One 2 GB log, address space capped", f"{seconds:.0f} s, {memory:.0f} MB at most", "1.5 GB", is_indexed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generator", type=Path, required=True, help="make_history.py")
    parser.add_argument("--fr", required=True, help="the fr command of fast-resume 2.14")
    parser.add_argument("--work", type=Path, required=True, help="keeps the histories between runs; needs 16 GB")
    parser.add_argument("parts", nargs="*", default=["indexing", "starting", "commands", "exploring", "growth"])
    options = parser.parse_args()

    def history(name, *arguments):
        home = options.work.absolute() / name
        if not home.exists():
            subprocess.run([sys.executable, options.generator, home, *arguments], check=True, stdout=sys.stderr)
        return Bench(home)

    bench = history("1gb", "--mb", "1000")
    bench.time(bench.sondage("index"))
    parts = {
        "indexing": lambda: indexing(bench, options.fr),
        "starting": lambda: starting(bench),
        "commands": lambda: commands(bench, options.fr),
        "exploring": lambda: exploring(bench, history("200mb", "--mb", "200", "--single")),
        "growth": lambda: growth(bench, history("10gb", "--mb", "10000"), history("2gb", "--mb", "2000", "--single")),
    }
    print("| | Measured | Target | |\n|---|---|---|---|")
    for name in options.parts:
        parts[name]()


if __name__ == "__main__":
    main()
