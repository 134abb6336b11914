"""signals and scan."""

import click

from ...analysis.wording import count_of, iso_moment
from ...history.cache import oldest_first
from ...history.records import Session, Trouble
from ..run import Run
from ..views import scope_json
from .common import command, footer


@command("signals", "sondage signals 3f2a91c0", scoped=True)
@click.argument("name", metavar="[SESSION]", required=False)
def signals(run: Run, name: str | None) -> None:
    """List each sign of trouble, with its reason."""
    scope = run.scope()
    sessions = [run.place(name)[0]] if name else run.cache.catalog.select(scope, subagents=True)
    found: list[tuple[Session, Trouble]] = [
        (session, trouble)
        for session in reversed(oldest_first(sessions))
        for trouble in (run.cache.troubles(session) if session.strip else ())
        if scope.covers(trouble.time)
    ]
    shown = run.limited(found, 0 if name else 100)
    if run.json:
        rows = [
            {
                "session": session.id,
                "turn": trouble.turn,
                "path": session.path,
                "line": trouble.line,
                "kind": trouble.kind,
                "reason": trouble.reason,
                "incident": trouble.incident,
                "time": iso_moment(trouble.time),
                "text": trouble.words,
            }
            for session, trouble in shown
        ]
        return run.out.json({"scope": None if name else scope_json(scope), "total": len(found), "signals": rows})
    run.out.table(
        ("turn", "kind", "reason", "text"),
        [
            (
                (run.address(session, each.turn), "id"),
                (each.kind, "bad" if each.weight > 1 else "warn"),
                each.reason,
                each.words[:160],
            )
            for session, each in shown
        ],
    )
    if name:
        run.out.line((f"{count_of(len(found), 'signal')}, score {sessions[0].score}.", "dim"))
    else:
        footer(run, scope, count_of(len(found), "signal"), len(shown), len(found))
