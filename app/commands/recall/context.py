"""context and expand."""

import click

from ....analysis.text.formatting import count_of, day_and_time, dotted
from ....analysis.text.quoting import speaker_of
from ....history.base.errors import BadInput
from ....history.index.summary import Session
from ....history.query.highlight import Highlighter
from ....history.search.excerpts import Excerpt, ExcerptReader
from ...answers.reading import turns_in_context
from ...as_json.sessions import nearby_turn_json
from ...context.run import Run
from ..shared.options import SCOPE, command, highlighted

_COUNT = click.IntRange(min=0)


@command("context", "sondage context 3f2a91c0 --grep 'retry backoff'", accepts=SCOPE)
@click.argument("name", metavar="SESSION")
@click.option("--grep", metavar="WORDS", help="What to look for. Without it, the session's opening.")
@click.option("--turns", "count", type=click.IntRange(min=1), default=3, show_default=True, help="How many hits.")
@click.option("--around", type=_COUNT, default=1, show_default=True, help="Dialogue turns on each side of a hit.")
@click.option("--max-chars", type=click.IntRange(min=10), default=6000, show_default=True, help="For all the turns.")
def context(run: Run, name: str, grep: str | None, count: int, around: int, max_chars: int) -> None:
    """Show a session's best hits with their neighbours."""
    session, number = run.history.place(name)
    answer = turns_in_context(run.history, session, number, grep, count, around, max_chars)
    excerpts, found = answer.excerpts, answer.search
    total = found.total if found else None
    if run.json:
        turns = [nearby_turn_json(excerpt) for excerpt in excerpts]
        return run.out.json({"session": session.id, "total_turns": session.turns, "total_hits": total, "turns": turns})
    _print_turns(run, session, excerpts, found.highlighter if found else None)
    if total is not None:
        shown = sum(excerpt.is_hit for excerpt in excerpts)
        advice = f" Showing {shown}; raise --turns or --max-chars for more." if shown < total else ""
        run.out.line((f"{count_of(total, 'turn')} of {session.turns:,} match.{advice}", "dim"))
    else:
        _print_extent(run, session, excerpts, "--grep looks for words")


@command("expand", "sondage expand 3f2a91c0:42 -C 3\nsondage expand path/to/log.jsonl --line 120", accepts=SCOPE)
@click.argument("address", metavar="SESSION[:TURN]")
@click.option("--line", type=click.IntRange(min=1), help="The place, as a line of the log.")
@click.option("-C", "--context", "radius", type=_COUNT, default=10, show_default=True, help="Turns on each side.")
@click.option("--max-chars", type=_COUNT, default=1500, show_default=True, help="For each turn; 0 cuts nothing.")
def expand(run: Run, address: str, line: int | None, radius: int, max_chars: int) -> None:
    """Show the turns around a place, tool calls included."""
    session, number = run.history.place(address)
    if number and line:
        raise BadInput("Give either SESSION:TURN or --line, not both.")
    reading = ExcerptReader(run.cache, session, run.privacy)
    if line and line > (last := reading.last_line()) > 0:
        run.warn(f"No turn lies past line {last:,}, so these are the last ones.")
    excerpts = reading.around(reading.turn_at_line(line) if line else number or 1, radius, max_chars)
    if run.json:
        turns = [nearby_turn_json(excerpt) for excerpt in excerpts]
        return run.out.json({"session": session.id, "total_turns": session.turns, "turns": turns})
    _print_turns(run, session, excerpts, None)
    if radius:  # -C 0 asks for one turn and nothing else
        _print_extent(run, session, excerpts, "-C shows more")


def _print_extent(run: Run, session: Session, excerpts: list[Excerpt], advice: str) -> None:
    if len(excerpts) < session.turns:
        whole = f"`sondage extract {run.history.address(session)} --tools` prints them all"
        run.out.line((f"Showing {len(excerpts):,} of {count_of(session.turns, 'turn')}. {advice}, and {whole}.", "dim"))


def _print_turns(run: Run, session: Session, excerpts: list[Excerpt], highlighter: Highlighter | None) -> None:
    run.out.line((session.shown_title(run.privacy), "bold"), (f"  {session.agent} · {session.id}\n", "dim"))
    for excerpt in excerpts:
        turn, address = excerpt.turn, run.history.address(session, excerpt.number)
        facts = dotted(turn.time and day_and_time(turn.time), excerpt.phase.name, excerpt.abandoned and "abandoned")
        heading = (speaker_of(turn), "bold"), (f"  {facts}", "dim")
        run.out.line(("▸ " if excerpt.is_hit else "  ", "hit"), (address, "id"), "  ", *heading)
        run.out.line("    ", *highlighted(excerpt.text.replace("\n", "\n    "), highlighter))
        if excerpt.cut:
            run.out.line((f"    [{excerpt.cut:,} characters cut: sondage expand {address} -C 0 --max-chars 0]", "dim"))
        run.out.line()
