"""open, projects and list."""

import click

from ....analysis.text.formatting import count_of, day_and_time, iso_moment
from ....history.query.parse import CHOICES
from ...answers.sessions import scope_json, session_json
from ...context.run import Run
from ..shared.options import command, footer, notes_option


@command("open", "sondage open 3f2a91c0:42")
@click.argument("address", metavar="SESSION[:TURN]")
def open_session(run: Run, address: str) -> None:
    """Open the explorer at a session, or at one of its turns."""
    from ...explorer.launch import explore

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
    footer(run, scope, count_of(len(found), "project"), len(rows), len(found), everywhere="the history")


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
                ("↳ " if session.parent else "") + session.shown_title(run.mask),
            )
            for session in shown
        ],
    )
    footer(run, scope, count_of(len(found), "session"), len(shown), len(found))
