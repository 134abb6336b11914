"""open, projects, list and flags."""

from pathlib import Path

import click

from ...analysis.redaction import presentable
from ...analysis.wording import count_of, day_and_time, iso_moment
from ...history.flags import flags_in, place_of
from ...history.query import CHOICES
from ..run import Run
from ..views import scope_json, session_json
from .common import command, footer, notes_option


@command("open", "sondage open 3f2a91c0:42")
@click.argument("address", metavar="SESSION[:TURN]")
def open_session(run: Run, address: str) -> None:
    """Open the explorer at a session, or at one of its turns."""
    from ..launch import explore

    explore(run, run.place(address))


open_session.params.append(notes_option())


@command("projects", "sondage projects --days 30", scoped=True)
def projects(run: Run) -> None:
    """List projects, most recent first."""
    run.everywhere = not run.cwd
    scope = run.scope()
    found = [
        (project, sessions)
        for project in run.cache.catalog.projects
        if (sessions := [session for session in project.sessions if scope.holds(session)])
    ]
    found.sort(key=lambda pair: -pair[1][0].ended)
    rows = [
        {
            "path": project.path or None,
            "name": project.name,
            "sessions": sum(not session.parent for session in sessions),
            "last_active": iso_moment(sessions[0].ended),
            "agents": sorted({session.agent for session in sessions}),
        }
        for project, sessions in run.limited(found, 0)
    ]
    if run.json:
        return run.out.json({"total": len(found), "projects": rows})
    run.out.table(
        ("project", ">sessions", "last active", "path"),
        [
            (
                (project.name, "bold"),
                sum(not each.parent for each in sessions),
                day_and_time(sessions[0].ended),
                project.path,
            )
            for project, sessions in found[: len(rows)]
        ],
    )
    footer(run, scope, count_of(len(found), "project"), len(rows), len(found))


@command("list", "sondage list --agent codex --days 7", scoped=True)
@click.option("--subagents", is_flag=True, help="List subagents' sessions too.")
@click.option("--outcome", type=click.Choice(CHOICES["outcome"]), help="Only sessions that ended so.")
def list_sessions(run: Run, subagents: bool, outcome: str | None) -> None:
    """List sessions, newest first."""
    scope = run.scope()
    found = [each for each in run.cache.catalog.select(scope, subagents) if outcome in (None, each.outcome.result)]
    shown = run.limited(found, 50)
    if run.json:
        sessions = [session_json(session, run.mask) for session in shown]
        return run.out.json({"scope": scope_json(scope), "total": len(found), "sessions": sessions})
    run.out.table(
        ("session", "last turn", "agent", "project", ">turns", ">score", "outcome", "title"),
        [
            (
                (run.address(session), "id"),
                day_and_time(session.ended),
                session.agent,
                run.cache.catalog.project_name(session.project),
                session.turns,
                (str(session.score), "bad") if session.is_hot else session.score,
                session.outcome.result,
                "↳ " * bool(session.parent) + session.shown_title(run.mask),
            )
            for session in shown
        ],
    )
    footer(run, scope, count_of(len(found), "session"), len(shown), len(found))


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
        from ...history.notes import export_flags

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
