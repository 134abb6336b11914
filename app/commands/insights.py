"""patterns, mistakes, report and skill."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from ...analysis.plain import one_line
from ...analysis.wording import compact, count_of, short_day
from ...history import insight_views as views
from ...history.comparisons import ENOUGH_SESSIONS, Comparison, compare
from ...history.errors import BadInput
from ...history.instructions import Instruction, instructions_file, repeated_instructions
from ...history.mistake_advice import resolution_text, suggested_fix
from ...history.mistakes import Mistake, find_mistakes, trend_of
from ...history.patterns import LEAST_CONFIDENCE, LEAST_FREQUENCY, Pattern, find_patterns
from ...history.practices import Practice, find_practices
from ...history.traces import Traces, outcomes_text
from ..output import warn
from ..run import Run
from ..views import scope_json
from .common import command, footer

_Command = Callable[..., None]


def _thresholds(function: _Command) -> _Command:
    times, share = click.IntRange(min=1), click.FloatRange(0, 1)
    function = click.option(
        "--min-confidence", type=share, default=LEAST_CONFIDENCE, show_default=True, help="Share with no failed step."
    )(function)
    return click.option(
        "--min-frequency", type=times, default=LEAST_FREQUENCY, show_default=True, help="Times that it must occur."
    )(function)


@command("patterns", "sondage patterns --global --days 30", scoped=True)
@_thresholds
def patterns(run: Run, min_frequency: int, min_confidence: float) -> None:
    """Show tool sequences that recur, workflows and anti-patterns, and compare agents."""
    traces = Traces(run.cache, run.scope())
    found = find_patterns(traces, min_frequency, min_confidence)
    workflows, anti_patterns = find_practices(traces)
    shown = run.limited(found.passed, 50 if run.json else 12)
    watched = run.limited(found.watch_list, 50 if run.json else 5)
    if run.json:
        return run.out.json(
            {
                "scope": scope_json(traces.scope),
                "total": len(found.passed),
                "patterns": [views.pattern_json(each) for each in shown],
                "watch_list": [views.pattern_json(each) for each in watched],
                "workflows": [views.practice_json(each) for each in workflows],
                "anti_patterns": [views.practice_json(each) for each in anti_patterns],
                "comparisons": compare(traces),
            }
        )
    _print_patterns(run, "Patterns (`sondage skill N` makes a skill of one)", shown, numbered=True)
    _print_patterns(run, "Watch list (too few sessions, or too many failures)", watched, numbered=False)
    _print_practices(run, "Workflows", workflows)
    _print_practices(run, "Anti-patterns", anti_patterns)
    _print_comparisons(run, compare(traces))
    footer(run, traces.scope, count_of(len(found.passed), "pattern"), len(shown), len(found.passed))


@command("mistakes", "sondage mistakes --days 30", scoped=True)
def mistakes(run: Run) -> None:
    """Show errors that recur with what fixed them, and instructions that you had to repeat."""
    traces = Traces(run.cache, run.scope())
    found, instructions = find_mistakes(traces), repeated_instructions(traces)
    shown, said = (50, 50) if run.json else (12, 8)
    errors, repeated = run.limited(found, shown), run.limited(instructions, said)
    if run.json:
        return run.out.json(
            {
                "scope": scope_json(traces.scope),
                "total": len(found),
                "mistakes": [views.mistake_json(traces, each) for each in errors],
                "instructions": [views.instruction_json(each) for each in repeated],
            }
        )
    for mistake in errors:
        _print_mistake(run, traces, mistake)
    for instruction in repeated:
        _print_instruction(run, instruction)
    what = f"{count_of(len(found), 'recurring mistake')} and {count_of(len(instructions), 'repeated instruction')}"
    footer(run, traces.scope, what, len(errors) + len(repeated), len(found) + len(instructions))


@command("report", "sondage report --days 30 --output report.md\nsondage report webhook --save 1", scoped=True)
@click.argument("topic", nargs=-1)
@click.option("--save", "saved", type=int, multiple=True, metavar="N", help="Keep finding N as a lesson. Repeatable.")
@click.option("-o", "--output", type=click.Path(path_type=Path, dir_okay=False), help="Write a new file.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def report(run: Run, topic: Sequence[str], saved: Sequence[int], output: Path | None, force: bool) -> None:
    """Write what is worth acting on as Markdown. TOPIC keeps to the sessions that mention it."""
    from ...history.findings import gather_findings, save_finding, stored_lessons
    from ...history.report import quotation, report_markdown
    from .saving import check_destination, save

    if output:
        check_destination(output, force)
    cache, scope, words = run.cache, run.scope(), " ".join(topic)
    about = [cache.catalog.by_sid[sid] for sid in run.search(words, scope).counts_in(scope)] if topic else None
    found = gather_findings(cache, scope, run.mask, about)
    if missing := [number for number in saved if not 1 <= number <= len(found)]:
        raise BadInput(f"There is no finding {missing[0]}: this report has {len(found)}. Nothing was saved.")
    for number in saved:
        lesson, was_there = save_finding(cache, found[number - 1], run.mask)
        warn(f"Finding {number} {'was already' if was_there else 'is now'} lesson {lesson.id}.")
    shown = run.limited(found, 12)
    subject = scope.describe() + (f", in the sessions that mention “{words}”" if topic else "")
    subject += f". They are the most useful of {len(found)}; --limit 0 shows all" if len(shown) < len(found) else ""
    text = report_markdown(cache, shown, subject, run.mask, run.scrub)
    if output:
        save(output, text, force)
    if not run.json:
        return run.out.line(f"Wrote {output}." if output else text.rstrip("\n"))
    stored = stored_lessons(cache)
    rows = [
        {name: getattr(each, name) for name in ("kind", "title", "pattern", "lesson", "project")}
        | {
            "evidence": [
                views.place_json(place) | {"text": quotation(cache, place, run.mask, run.scrub)}
                for place in each.evidence
            ],
            "stored": stored[each.key].id if each.key in stored else None,
        }
        for each in shown
    ]
    run.out.json({"scope": scope_json(scope), "total": len(found), "findings": rows, "written": output and str(output)})


@command("skill", "sondage skill 1\nsondage skill edit-test-run --out-dir .claude/skills", scoped=True)
@click.argument("wanted", metavar="PATTERN", nargs=-1, required=True)
@click.option("--name", help="The skill's name.  [default: the pattern's]")
@click.option("--out-dir", type=click.Path(path_type=Path, file_okay=False), help="Write NAME/SKILL.md in this folder.")
@_thresholds
def skill(
    run: Run, wanted: Sequence[str], name: str | None, out_dir: Path | None, min_frequency: int, min_confidence: float
) -> None:
    """Make a SKILL.md from a pattern, given by its number or name in `patterns`."""
    from ...history.skill import choose_pattern, skill_markdown, skill_name, write_skill

    if name is not None and name != skill_name(name):
        raise BadInput(f"A skill's name is up to 64 lower-case letters, digits and single hyphens: {skill_name(name)}.")
    traces = Traces(run.cache, run.scope())
    pattern = choose_pattern(find_patterns(traces, min_frequency, min_confidence), " ".join(wanted))
    name = name or skill_name(run.scrub(pattern.name))
    text = skill_markdown(traces, pattern, name, run.scrub)
    path = write_skill(out_dir, name, text) if out_dir else None
    if run.json:
        return run.out.json({"name": name, "text": text, "written": path and str(path)})
    run.out.line(f"Wrote {path}." if path else text.rstrip("\n"))


def _share(value: float | None) -> str | None:
    return None if value is None else f"{value:.0%}"


def _print_patterns(run: Run, title: str, found: Sequence[Pattern], numbered: bool) -> None:
    if not found:
        return
    run.out.line((title, "bold"))
    run.out.table(
        (">#", ">times", ">sessions", ">clean", "example", "steps"),
        [
            (
                number if numbered else "",
                each.frequency,
                each.sessions,
                _share(each.confidence),
                (run.address(*each.examples(1)[0]), "id"),
                " → ".join(
                    f"{step} ({ran})" if ran and ran not in step else step
                    for step, ran in zip(each.steps, each.commands, strict=True)
                ),
            )
            for number, each in enumerate(found, 1)
        ],
    )
    run.out.line()


def _print_practices(run: Run, title: str, found: Sequence[Practice]) -> None:
    if not found:
        return
    run.out.line((title, "bold"))
    run.out.table(
        ("what", ">times", ">sessions", ">~tokens", "example", "sessions ended"),
        [
            (
                each.kind.title,
                len(each.cases),
                len(each.roots),
                compact(each.tokens),
                (run.address(*each.examples(1)[0]), "id"),
                outcomes_text(each.outcomes),
            )
            for each in found
        ],
    )
    run.out.line()


def _print_comparisons(run: Run, rows: Sequence[Comparison]) -> None:
    if not rows:
        return
    run.out.line(("Agents and models", "bold"), (f" (* under {ENOUGH_SESSIONS} sessions: too few to judge)", "dim"))
    run.out.table(
        ("work", "agent", "model", ">sessions", ">succeeded", ">failed steps", ">corrections", ">output tokens"),
        [
            (
                row.work,
                row.agent,
                row.model,
                f"{'*' * row.is_small_sample}{row.sessions:,}",
                f"{row.outcomes['success']} of {known}" if (known := row.sessions - row.outcomes["unknown"]) else None,
                _share(row.failed_steps),
                f"{row.corrections:.1f}",
                None if row.output_tokens is None else compact(row.output_tokens),
            )
            for row in rows
        ],
    )
    run.out.line()


def _print_mistake(run: Run, traces: Traces, mistake: Mistake) -> None:
    facts = (
        mistake.cause.category,
        f"{count_of(len(mistake.cases), 'time')} in {count_of(len(mistake.roots), 'session')}",
        " to ".join(dict.fromkeys(short_day(mistake.cases[at].time) for at in (0, -1))),
        trend_of(mistake, traces.roots),
    )
    run.out.line((mistake.title, "bold"))
    run.out.line((f"  {' · '.join(filter(None, facts))}", "dim"))
    for case in mistake.examples(2):
        run.out.line("  ", (run.address(*case.place), "id"), "  ", one_line(run.scrub(case.mark.message), 110))
    run.out.line(f"  {resolution_text(mistake)}")
    run.out.line(("  Fix: ", "good"), suggested_fix(mistake), "\n")


def _print_instruction(run: Run, instruction: Instruction) -> None:
    run.out.line((f"{instruction.title} in {count_of(len(instruction.roots), 'session')}", "bold"))
    for case in instruction.examples(2):
        run.out.line("  ", (run.address(*case.place), "id"), "  ", one_line(run.scrub(case.mark.text), 110))
    run.out.line((f"  Add to {instructions_file(instruction.roots)}: ", "good"), instruction.line, "\n")
