"""handoffs and decisions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from ....analysis.text.formatting import count_of, dotted
from ....analysis.text.sanitise import one_line
from ....history.base.repositories import is_within
from ....history.decisions.handoffs import briefing, current_handoff, find_handoffs, matching_handoffs, session_of
from ....history.query.parse import parse_query
from ....history.sessions.scope import Scope, local_day
from ...answers.handoffs import decision_json, handoff_json, handoffs_of
from ...answers.sessions import scope_json
from ...context.output import warn
from ...context.run import Run
from ..shared.options import command, footer

if TYPE_CHECKING:
    from ....history.decisions.decisions import Decision
    from ....parsers.handoffs.reader import Handoff

_KINDS = {"handoff": "handoff", "plan": "approved plan", "answer": "answered question", "stated": "stated by the"}


@command("handoffs", "sondage handoffs --now\nsondage handoffs webhook", scoped=True)
@click.argument("words", nargs=-1)
@click.option("--now", is_flag=True, help="Where were we? The latest goal, what is in hand, next and open.")
def handoffs(run: Run, words: Sequence[str], now: bool) -> None:
    """List the handoffs and ledgers under thoughts/, newest first."""
    query = parse_query(" ".join(words))
    is_filtered = run.filters() != Scope()
    is_narrowed = run.everywhere or is_filtered or query.filters
    # Only a narrower question needs the index, so that --now never waits for one.
    found = handoffs_of(run, query.narrow(run.scope())) if is_narrowed else find_handoffs(run.folder, mask=run.mask)
    warn_of_unread(found)
    found = matching_handoffs(found, query) if query.words else found
    if now:
        found = [current] if (current := current_handoff(found)) else []
    shown = run.limited(found, 50)
    place = run.filters().describe("all projects" if run.everywhere else run.folder)
    if run.json:
        listed = [handoff_json(run.cache.catalog, each) for each in shown]
        return run.out.json({"folder": run.folder, "total": len(found), "handoffs": listed})
    if now:
        return (
            run.out.line(briefing(found[0])) if found else warn(f"No handoff in {place} says where the work stopped.")
        )
    for each in shown:
        _print_handoff(run, each)
    advice = f" Showing {len(shown)}; --limit 0 shows all." if len(shown) < len(found) else ""
    if not (found or words or is_filtered):
        advice = " They are read from thoughts/shared/handoffs/ and thoughts/ledgers/."
    run.out.line((f"{count_of(len(found), 'handoff')} in {place}.{advice}", "dim"))


@command("decisions", "sondage decisions\nsondage decisions retry queue --global", scoped=True)
@click.argument("words", nargs=-1)
def decisions(run: Run, words: Sequence[str]) -> None:
    """List what was decided, over what and why, from handoffs and dialogue."""
    from ....history.decisions.decisions import find_decisions

    scope = run.scope()
    written = handoffs_of(run, scope)
    warn_of_unread(written)
    found = find_decisions(run.cache, scope, written, " ".join(words), run.mask)
    shown = run.limited(found, 50)
    if run.json:
        listed = [decision_json(each) for each in shown]
        return run.out.json({"scope": scope_json(scope), "total": len(found), "decisions": listed})
    for each in shown:
        print_decision(run, each)
    footer(run, scope, count_of(len(found), "decision"), len(shown), len(found))


def print_decision(run: Run, decision: Decision) -> None:
    run.out.line((decision.headline, "bold"))
    if decision.alternatives:
        run.out.line(("  Instead of: ", "dim"), "; ".join(decision.alternatives))
    if decision.reason:
        run.out.line(("  Reason: ", "dim"), decision.reason)
    places = [f"{short_path(run, decision.path)}:{decision.line}"] if decision.kind == "handoff" else []
    places += [run.address(decision.session, decision.turn)] if decision.session else []
    kind = f"{_KINDS[decision.kind]} {decision.by}" if decision.kind == "stated" else _KINDS[decision.kind]
    run.out.line("  ", ("  ".join(places), "id"), (f"  {local_day(decision.time)} · {kind}\n", "dim"))


def short_path(run: Run, path: str) -> str:
    return os.path.relpath(path, run.folder) if is_within(path, run.folder) and not run.cwd else path


def warn_of_unread(found: Iterable[Handoff]) -> None:
    for each in found:
        if each.problem:
            warn(f"Cannot read {each.path}: {each.problem}.")


def _print_handoff(run: Run, handoff: Handoff) -> None:
    decided = handoff.decisions and count_of(len(handoff.decisions), "decision")
    facts = (local_day(handoff.time), handoff.kind, handoff.status, decided, handoff.problem)
    run.out.line((handoff.stream, "bold"), (f"  {dotted(*facts)}", "dim"))
    for label, text in (("Goal", handoff.goal), ("Now", handoff.now)) if handoff.goal else [("Title", handoff.title)]:
        if text:
            run.out.line((f"  {label}: ", "dim"), one_line(text, 300))
    session = session_of(run.cache.catalog, handoff) if handoff.session_ids else None
    run.out.line(
        "  ", (short_path(run, handoff.path), "id"), f"  session {run.address(session)}\n" if session else "\n"
    )
