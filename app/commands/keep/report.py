"""report."""

from collections.abc import Sequence
from pathlib import Path

import click

from ....history.base.errors import BadInput
from ...answers import insights as views
from ...answers.sessions import scope_json
from ...context.output import warn
from ...context.run import Run
from ..shared.options import command


@command("report", "sondage report --days 30 --output report.md\nsondage report webhook --save 1", scoped=True)
@click.argument("topic", nargs=-1)
@click.option("--save", "saved", type=int, multiple=True, metavar="N", help="Keep finding N as a lesson. Repeatable.")
@click.option("-o", "--output", type=click.Path(path_type=Path, dir_okay=False), help="Write a new file.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def report(run: Run, topic: Sequence[str], saved: Sequence[int], output: Path | None, force: bool) -> None:
    """Write what is worth acting on as Markdown. TOPIC keeps to the sessions that mention it."""
    from ....history.insights.findings import gather_findings, save_finding, stored_lessons
    from ....history.insights.report import quotation, report_markdown
    from ..shared.output_file import check_destination, save

    if output:
        check_destination(output, force)
    cache, scope, words = run.cache, run.scope(), " ".join(topic)
    about = [cache.catalog.by_sid[sid] for sid in run.search(words, scope).counts_in(scope)] if topic else None
    found = gather_findings(cache, scope, about)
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
