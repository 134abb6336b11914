"""signals and scan."""

from pathlib import Path

import click

from ....analysis.signals.model import HOTSPOT_SCORE
from ....analysis.text.formatting import count_of, iso_moment
from ....analysis.text.sanitise import one_line
from ....history.base.errors import BadInput
from ....history.base.repositories import locate
from ....history.heatmap.scan import Scan, scan_sessions
from ....history.heatmap.subsystem_file import IN_PROJECT, read_scheme, write_starter
from ....history.heatmap.subsystem_map import SubsystemMaps
from ....history.index.summary import LocatedSignal, Session
from ....history.sessions.cache import oldest_first
from ....history.sessions.scope import local_day
from ...answers.sessions import scan_json, scope_json
from ...context.output import warn
from ...context.run import Run
from ..shared.options import command, footer


@command("signals", "sondage signals 3f2a91c0", scoped=True)
@click.argument("name", metavar="[SESSION]", required=False)
def signals(run: Run, name: str | None) -> None:
    """List each sign of trouble, with its reason."""
    scope = run.scope()
    sessions = [run.place(name)[0]] if name else run.cache.catalog.select(scope, subagents=True)
    found: list[tuple[Session, LocatedSignal]] = [
        (session, trouble)
        for session in reversed(oldest_first(sessions))
        for trouble in (run.cache.troubles(session) if session.strip else ())
        if scope.covers(trouble.time)
    ]
    originals = {trouble.identity: session for session, trouble in found}  # the oldest log comes last
    copies = sum(originals[trouble.identity] is not session for session, trouble in found)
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
                "is_copy": originals[trouble.identity] is not session,
                "time": iso_moment(trouble.time),
                "text": trouble.words,
            }
            for session, trouble in shown
        ]
        about = {"scope": None if name else scope_json(scope), "total": len(found) - copies, "copies": copies}
        return run.out.json(about | {"truncated": len(shown) < len(found), "signals": rows})
    run.out.table(
        ("turn", "kind", "reason", "text"),
        [
            (
                (run.address(session, each.turn), "id"),
                (each.kind, "bad" if each.weight > 1 else "warn"),
                each.reason + (" (copy)" if originals[each.identity] is not session else ""),
                each.words[:160],
            )
            for session, each in shown
        ],
    )
    if name:
        run.out.line((f"{count_of(len(found), 'signal')}, score {sessions[0].score}.", "dim"))
    else:
        repeated = f", and {count_of(copies, 'copy', 'copies')} in resumed or forked logs," if copies else ""
        footer(run, scope, count_of(len(found) - copies, "signal") + repeated, len(shown), len(found))


@command("scan", "sondage scan --days 30\nsondage scan --init", scoped=True)
@click.option("--subsystems", "file", type=click.Path(path_type=Path), help="A JSON file of name to pattern.")
@click.option("--top", type=click.IntRange(min=0), default=None, help="Only the N worst subsystems; 0 for all.")
@click.option("--init", is_flag=True, help=f"Write a starting {IN_PROJECT.as_posix()} from the derived subsystems.")
def scan(run: Run, file: Path | None, top: int | None, init: bool) -> None:
    """Rank subsystems and sessions by trouble, and say which needs a spec."""
    scope = run.scope()
    sessions = run.cache.catalog.select(scope, subagents=True)
    project, checkout = locate(run.folder)
    own_file = Path(checkout) / IN_PROJECT
    if init:
        if not file and (scope.project is None or not Path(checkout).is_dir()):
            raise BadInput("--init writes into one project: run it in that project's folder, or add --subsystems FILE.")
        derived = scan_sessions(SubsystemMaps(run.cache, derive=True), sessions, scope).subsystems
        write_starter(file or own_file, {each.name: each.path or "" for each in derived})
        written = str(file or own_file)
        return run.out.json({"written": written}) if run.json else run.out.line(f"Wrote {written}. Edit it to taste.")
    is_foreign = scope.project is None and any(session.project == project for session in sessions)
    file = file or (own_file if own_file.is_file() and not is_foreign else None)
    found = scan_sessions(SubsystemMaps(run.cache, file), sessions, scope)
    if file and sessions and (idle := read_scheme(file).paths.keys() - {each.name for each in found.subsystems}):
        warn(f"Nothing in scope matches these patterns of {file}: {', '.join(sorted(idle))}.")
    if run.json:
        most = 20 if run.limit is None else run.limit
        return run.out.json({"scope": scope_json(scope)} | scan_json(found, top or 0, most, run.mask))
    _print_scan(run, found, 15 if top is None else top)
    scanned = sum(not session.parent for session in sessions)
    footer(run, scope, f"Score = confusion + 3 x corrections. {count_of(scanned, 'session')}", scanned, scanned)


def _print_scan(run: Run, found: Scan, top: int) -> None:
    troubled = [each for each in found.subsystems if each.incidents]
    shown = troubled[: top or None]
    run.out.table(
        ("subsystem", ">score", ">confusion", ">corrections", ">per 100 turns", "trend", "reading"),
        [
            (
                (each.name, "bold"),
                each.score,
                each.confusion,
                each.corrections,
                f"{each.rate:.1f}",
                each.trend,
                each.reading,
            )
            for each in shown
        ],
    )
    if len(shown) < len(troubled):
        run.out.line((f"and {len(troubled) - len(shown):,} more; --top 0 shows all", "dim"))
    for each in shown[:5]:
        run.out.line((f"\n{each.name}", "bold"))
        for incident in each.examples():
            address = run.address(incident.session, incident.trouble.turn)
            run.out.line(
                "  ", (address, "id"), f"  {one_line(incident.trouble.words, 90)}  ", (incident.trouble.reason, "dim")
            )
    run.out.line("" if troubled else "No trouble found.")
    run.out.table(
        ("session", "date", "branch", ">score", ">confusion", ">corrections", "title"),
        [
            (
                (run.address(each.session), "id"),
                local_day(each.session.started),
                one_line(each.session.branch or "–", 24),
                (str(each.score), "bad") if each.score > HOTSPOT_SCORE else each.score,
                each.confusion,
                each.corrections,
                each.session.shown_title(run.mask),
            )
            for each in run.limited(found.hotspots, 10)
        ],
    )
