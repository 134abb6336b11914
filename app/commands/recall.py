"""search, context and expand."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from ...analysis.plain import one_line
from ...analysis.quoting import speaker_of
from ...analysis.wording import count_of, day_and_time
from ...history.errors import BadInput
from ...history.handoffs import HandoffHit
from ...history.recall import Excerpt, Grouping, Reading, hit_counts, top_hits
from ...history.records import Session
from ...history.scope import Scope, local_day
from ..handoff_views import decision_json, handoff_hit_json, search_handoffs
from ..output import Piece
from ..run import Mode, Run
from ..views import hit_json, scope_json, turn_json
from .common import command, footer
from .handoffs import print_decision, short_path

if TYPE_CHECKING:
    from ...history.decisions import Decision
    from ...history.highlight import Highlighter
    from ...history.search import Search

_COUNT = click.IntRange(min=0)
_FEW = 5  # handoffs, and decisions, after a search's hits


@command("search", "sondage search retry backof from:human\nsondage search '\"circuit breaker\"' --global", scoped=True)
@click.argument("words", metavar="QUERY...", nargs=-1, required=True)
@click.option("--any", "any_word", is_flag=True, help="Turns that hold any of the words.")
@click.option("--mode", type=click.Choice(["lexical", "semantic", "hybrid"]), default="lexical", show_default=True)
@click.option("--fields", type=click.Choice(["all", "summary"]), default="all", help="summary: address and snippet.")
@click.option("--aggregate", type=click.Choice(["agent", "date", "workspace"]), help="Count all matches by this.")
def search(run: Run, words: Sequence[str], any_word: bool, mode: Mode, fields: str, aggregate: Grouping | None) -> None:
    """Find the turns that hold every word, best first. Typos and fragments match too."""
    found = run.search(" ".join(words), run.scope(), mode, any_word)
    answer = {"query": " ".join(words), "scope": scope_json(found.scope), "total": found.total}
    summary = f"{count_of(found.total, 'hit')} in {count_of(len(found.counts), 'session')}"
    if aggregate:
        buckets = hit_counts(found, aggregate)
        if run.json:
            return run.out.json(answer | {"buckets": [{"key": key, "count": count} for key, count in buckets]})
        run.out.table((">hits", aggregate), [(count, key) for key, count in buckets])
        return footer(run, found.scope, summary, found.total, found.total)
    hits = top_hits(found, 20 if run.limit is None else run.limit, 100 if fields == "summary" else 200, run.mask)
    elsewhere = sum(found.counts_in(replace(found.scope, project=None)).values()) - found.total
    handoffs, decisions = search_handoffs(run, found.query, found.scope)
    if run.json:
        listed = [hit_json(hit, run.mask, fields == "summary") for hit in hits]
        answer |= {
            "handoffs": [handoff_hit_json(run.cache.catalog, each) for each in run.limited(handoffs, 20)],
            "handoffs_total": len(handoffs),
            "decisions": [decision_json(each) for each in run.limited(decisions, 20)],
            "decisions_total": len(decisions),
        }
        return run.out.json(answer | {"hits": listed, "truncated": len(hits) < found.total, "elsewhere": elsewhere})
    for hit in hits:
        session, address = hit.session, (run.address(hit.session, hit.number), "id")
        label = f"{hit.turn.call.name} " if hit.turn.call and fields != "summary" else ""  # printed apart, below
        snippet = highlighted(hit.snippet.removeprefix(label), found.highlighter)
        if fields == "summary":
            run.out.line(address, "  ", *snippet)
            continue
        speaker = hit.turn.call.name if hit.turn.call else speaker_of(hit.turn)
        facts = (
            local_day(hit.turn.time or session.ended),
            session.agent,
            run.cache.catalog.project_name(session.project),
        )
        title = one_line(session.shown_title(run.mask), 50)
        run.out.line(address, "  ", (title, "bold"), (f"  {' · '.join(facts)}", "dim"))
        run.out.line((f"  {one_line(speaker, 40)}: ", "dim"), *snippet, "\n")
    _print_written(run, handoffs, decisions)
    footer(run, found.scope, summary + ",", len(hits), found.total)
    if handoffs:
        counts = f"{count_of(len(handoffs), 'handoff')} and {count_of(len(decisions), 'decision')} in them"
        run.out.line((f"Also {counts}: `sondage handoffs` and `sondage decisions` take the same words.", "dim"))
    if elsewhere:
        run.out.line((f"{count_of(elsewhere, 'hit')} in other projects: add --global.", "dim"))
    elif not found.total and mode == "lexical" and len(found.query.words) > 1:
        unknown = ", ".join(map(repr, found.unknown_words()))
        run.out.line((f"No turn anywhere holds {unknown}." if unknown else "--any finds turns with some words.", "dim"))


def _print_written(run: Run, handoffs: list[HandoffHit], decisions: list["Decision"]) -> None:
    for hit in run.limited(handoffs, _FEW):
        facts = f"  {local_day(hit.handoff.time)} · {hit.handoff.kind}"
        run.out.line((f"{short_path(run, hit.handoff.path)}:{hit.line}", "id"), (facts, "dim"))
        run.out.line("  ", *highlighted(hit.snippet, hit.highlighter), "\n")
    for decision in run.limited(decisions, _FEW):
        print_decision(run, decision)


@command("context", "sondage context 3f2a91c0 --grep 'retry backoff'")
@click.argument("name", metavar="SESSION")
@click.option("--grep", metavar="WORDS", help="What to look for. Without it, the session's opening.")
@click.option("--turns", "count", type=click.IntRange(min=1), default=3, show_default=True, help="How many hits.")
@click.option("--around", type=_COUNT, default=1, show_default=True, help="Dialogue turns on each side of a hit.")
@click.option("--max-chars", type=click.IntRange(min=10), default=6000, show_default=True, help="For all the turns.")
def context(run: Run, name: str, grep: str | None, count: int, around: int, max_chars: int) -> None:
    """Show a session's best hits with their neighbours."""
    session, number = run.place(name)
    excerpts, found = context_of(run, session, number, grep, count, around, max_chars)
    total = found.counts.get(session.sid, 0) if found else None
    if run.json:
        turns = [turn_json(excerpt) | {"is_hit": excerpt.is_hit} for excerpt in excerpts]
        return run.out.json({"session": session.id, "total_turns": session.turns, "total_hits": total, "turns": turns})
    _print_turns(run, session, excerpts, found.highlighter if found else None)
    if total is not None:
        shown = sum(excerpt.is_hit for excerpt in excerpts)
        advice = f" Showing {shown}; raise --turns or --max-chars for more." if shown < total else ""
        run.out.line((f"{count_of(total, 'turn')} of {session.turns:,} match.{advice}", "dim"))


def context_of(
    run: Run, session: Session, number: int | None, grep: str | None, count: int, around: int, budget: int
) -> tuple[list[Excerpt], "Search | None"]:
    reading = Reading(run.cache, session, run.mask)
    if not grep:
        return reading.context([number] if number else reading.opening(count), around, budget), None
    found = run.search(grep, Scope(only=session.key))
    hits = [hit.turn for hit in found.best(count)]
    return reading.context(hits, around, budget, found.highlighter), found


@command("expand", "sondage expand 3f2a91c0:42 -C 3\nsondage expand path/to/log.jsonl --line 120")
@click.argument("address", metavar="SESSION[:TURN]")
@click.option("--line", type=click.IntRange(min=1), help="The place, as a line of the log.")
@click.option("-C", "--context", "radius", type=_COUNT, default=10, show_default=True, help="Turns on each side.")
@click.option("--max-chars", type=_COUNT, default=1500, show_default=True, help="For each turn; 0 cuts nothing.")
def expand(run: Run, address: str, line: int | None, radius: int, max_chars: int) -> None:
    """Show the turns around a place, tool calls included."""
    session, number = run.place(address)
    if number and line:
        raise BadInput("Give either SESSION:TURN or --line, not both.")
    reading = Reading(run.cache, session, run.mask)
    excerpts = reading.around(reading.turn_at_line(line) if line else number or 1, radius, max_chars)
    if run.json:
        turns = [turn_json(excerpt) | {"is_hit": excerpt.is_hit} for excerpt in excerpts]
        return run.out.json({"session": session.id, "total_turns": session.turns, "turns": turns})
    _print_turns(run, session, excerpts, None)


def _print_turns(run: Run, session: Session, excerpts: list[Excerpt], highlighter: "Highlighter | None") -> None:
    run.out.line((session.shown_title(run.mask), "bold"), (f"  {session.agent} · {session.id}\n", "dim"))
    for excerpt in excerpts:
        turn, address = excerpt.turn, run.address(session, excerpt.number)
        facts = (day_and_time(turn.time) if turn.time else "", excerpt.phase.name, "abandoned" * excerpt.abandoned)
        heading = (speaker_of(turn), "bold"), (f"  {' · '.join(filter(None, facts))}", "dim")
        run.out.line(("▸ " if excerpt.is_hit else "  ", "hit"), (address, "id"), "  ", *heading)
        run.out.line("    ", *highlighted(excerpt.text.replace("\n", "\n    "), highlighter))
        if excerpt.cut:
            run.out.line((f"    [{excerpt.cut:,} characters cut: sondage expand {address} -C 0 --max-chars 0]", "dim"))
        run.out.line()


def highlighted(text: str, highlighter: "Highlighter | None") -> list[Piece]:
    pieces: list[Piece] = []
    position = 0
    for start, end in highlighter.spans(text) if highlighter else ():
        pieces += (text[position:start], (text[start:end], "hit"))
        position = end
    return [*pieces, text[position:]]
