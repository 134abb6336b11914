"""flags."""

from pathlib import Path

import click

from ....analysis.text.formatting import count_of, iso_moment
from ....analysis.text.redaction import presentable
from ....history.saved.flags import flags_in, place_of
from ...answers.sessions import scope_json
from ...context.run import Run
from ..shared.options import command, footer


@command("flags", "sondage flags --global --export notes.md", scoped=True)
@click.option("--export", "file", type=click.Path(path_type=Path), help="Append them to a Markdown file.")
def flags(run: Run, file: Path | None) -> None:
    """List or export flagged passages."""
    scope = run.scope()
    found = flags_in(run.cache, scope)
    shown = run.limited(found, 0)
    rows = []
    for flag in shown:
        place = place_of(run.cache, flag)
        texts = {name: presentable(getattr(flag, name), run.mask) for name in ("text", "note", "title")}
        about = {"agent": flag.agent, "project": flag.project, "phase": flag.phase, "time": iso_moment(flag.time)}
        rows.append(
            {"id": flag.id, "session": flag.session, "turn": place and place.first, "gone": not place} | texts | about
        )
    written = None
    if file:
        from ....history.saved.notes_export import export_flags

        written = export_flags(run.cache, shown, file, run.mask, run.scrub)
    if run.json:
        return run.out.json({"scope": scope_json(scope), "total": len(found), "flags": rows, "exported": written})
    if written is not None:
        already = f" ({len(shown) - written} already there)" if written < len(shown) else ""
        return run.out.line(f"Wrote {count_of(written, 'passage')} to {file}{already}.")
    for row in rows:
        run.out.line(
            (f"#{row['id']}  ", "dim"),
            (f"{row['session']}:{row['turn'] or 'gone'}", "id"),
            "  ",
            (str(row["title"]), "bold"),
        )
        lines = str(row["text"]).split("\n")
        for line in lines[:8]:
            run.out.line(("  │ ", "dim"), line[:300])
        if len(lines) > 8:
            run.out.line((f"  │ … {count_of(len(lines) - 8, 'more line')}; --json has them all", "dim"))
        run.out.line(f"  ⚑ {row['note']}\n" if row["note"] else "")
    footer(run, scope, count_of(len(found), "flag"), len(shown), len(found))
