"""review: a model reads the worst sessions, once the user has agreed to what goes where."""

from pathlib import Path
from typing import Any, BinaryIO

import click

from ....analysis.text.formatting import count_of
from ....analysis.text.sanitise import one_line
from ....history.base.errors import SondageError
from ....history.base.output_file import check_destination, save
from ....history.index.summary import Session
from ....history.review.answers import AnswerCache
from ....history.review.excerpts import SMALLEST_TRANSCRIPT, Subject, subjects_of, transcript_of, worst_sessions
from ....history.review.report import ReviewReport, review_json
from ....history.review.run import Review
from ....history.review.scan_input import ScanInput, read_scan, sessions_named
from ....history.sessions.scope import Scope
from ...as_json.sessions import scope_json
from ...context.run import Run
from ..shared.backend import ask_first, backend_options, chosen_backend
from ..shared.options import command, footer, refuse


def _hotspots(context: click.Context, option: click.Parameter, file: BinaryIO | None) -> ScanInput | None:
    return read_scan(file) if file else None


@command(
    "review",
    "sondage review --dry-run\nsondage scan --json | sondage review --input - --url http://localhost:8080/v1",
    scoped=True,
)
@click.option("--top", type=click.IntRange(min=0), metavar="N", help="How many sessions; 0 for all.  [default: 5]")
@click.option("--input", "hotspots", type=click.File("rb"), callback=_hotspots, help="The output of scan --json, or -.")
@click.option(
    "--max-transcript",
    type=click.IntRange(SMALLEST_TRANSCRIPT, 1_000_000),
    default=30_000,
    show_default=True,
    metavar="N",
    help="Characters to send of each session.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path, dir_okay=False), help="A new file: Markdown, or .json.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--skip-synthesis", is_flag=True, help="Do not compare the sessions afterwards.")
@click.option("--dry-run", is_flag=True, help="Print what would be sent, and send nothing.")
@click.option("-y", "--yes", is_flag=True, help="Send without asking.")
@click.option("--fresh", is_flag=True, help="Ask again where an answer is cached.")
@backend_options
def review(
    run: Run,
    top: int | None,
    hotspots: ScanInput | None,
    max_transcript: int,
    output: Path | None,
    force: bool,
    skip_synthesis: bool,
    dry_run: bool,
    yes: bool,
    fresh: bool,
    backend: str | None,
    model: str | None,
    url: str | None,
    timeout: float,
) -> None:
    """Have a model read the worst sessions. Asks before anything is sent."""
    if top is not None:
        refuse(run, "--limit", "sondage review --top")
    reviewer = chosen_backend(run, backend, model, url)
    if output:
        check_destination(output, force)
    scope, subjects = _subjects(run, hotspots, next(each for each in (top, run.options.limit, 5) if each is not None))
    transcripts = [transcript_of(run.cache, each, max_transcript, run.privacy) for each in subjects]
    work = Review(AnswerCache(run.homes.dirs), reviewer, transcripts, not skip_synthesis, fresh, run.privacy)
    if not subjects and not run.json:
        return footer(run, scope, "No troubled session to review", 0, 0)
    if dry_run:
        return _print_dry_run(run, scope, work)
    if work.requests():
        reviewer.check()
        run.warn(_plan(run, scope, work))
        if not yes:
            ask_first(reads_input=hotspots is not None)
        work.send(timeout, lambda session: run.warn(f"Asking about {_name(run, session)}…"))
    _deliver(run, scope, work, output, force)


def _subjects(run: Run, scan: ScanInput | None, top: int) -> tuple[Scope, list[Subject]]:
    if scan is None:
        scope = run.export_scope()
        return scope, worst_sessions(run.cache, scope, top)
    # Where the user chose the scan's scope, the current folder has no say.
    scope = run.export_scope() if scan.is_widened else run.named_scope()
    sessions, problems = sessions_named(run.cache.catalog, scan.session_hotspots)
    for problem in problems:
        run.warn(f"Left out: {problem}")
    subjects = list(subjects_of(run.cache, filter(scope.holds, sessions), scope))
    if passed_over := len(sessions) - len(subjects):
        run.warn(f"Left out {count_of(passed_over, 'session')}: outside the scope, or only repeating another's.")
    return scope, subjects[: top or None]


def _name(run: Run, session: Session | None) -> str:
    return run.history.address(session) if session else "the sessions together"


def _plan(run: Run, scope: Scope, work: Review) -> str:
    lines = [f"To review {count_of(len(work.sessions), 'session')} in {scope.describe()}:"]
    for each in work.sessions:
        session, title = each.session, each.session.shown_title(run.privacy)
        amount = f"{len(each.transcript.quotes):,} of {session.turns:,} turns, about {each.prompt.tokens:,} tokens"
        about = f"{run.cache.catalog.project_name(session.project)}: {one_line(title, 50)}"
        amount = "cached" if each.is_cached else amount
        lines.append(f"  {run.history.address(session)}  score {session.score}  {amount}  {about}")
    if work.may_synthesise:
        lines.append("  then one more request, with the findings and the names of the files around them")
    tokens = sum(prompt.tokens for _, prompt in work.requests())
    masking = "Secrets are masked; code and paths are not." if run.privacy.mask else "Secrets are NOT masked."
    lines.append(f"About {tokens:,} tokens go to {work.backend.destination}. {masking}")
    return "\n".join(lines)


def _print_dry_run(run: Run, scope: Scope, work: Review) -> None:
    requests = work.requests()
    if run.json:
        rows: list[dict[str, Any]] = [
            {"session": session and session.id, "tokens": prompt.tokens, "prompt": prompt.text}
            for session, prompt in requests
        ]
        plan = {"scope": scope_json(scope), "dry_run": True, "destination": work.backend.destination}
        cached = [each.session.id for each in work.sessions if each.is_cached]
        tokens = sum(prompt.tokens for _, prompt in requests)
        return run.out.json(plan | {"tokens": tokens, "requests": rows, "cached": cached})
    for session, prompt in requests:
        run.out.line((f"━━ The request about {_name(run, session)} ━━", "bold"))
        run.out.line(prompt.text)
    run.out.line(_plan(run, scope, work))
    run.out.line(("Nothing was sent.", "dim"))


def _deliver(run: Run, scope: Scope, work: Review, output: Path | None, force: bool) -> None:
    report = ReviewReport(work, run.cache.catalog, run.privacy).markdown(scope.describe())
    data = {"scope": scope_json(scope)} | review_json(work, run.privacy)
    problem = None
    if output and len(work.unanswered) == len(work.sessions):
        run.warn(f"There is no answer to write, so {output} was left alone.")
        output = None
    if output:
        try:
            save(output, run.out.json_text(data) if output.suffix.lower() == ".json" else report, force)
        except SondageError as error:  # the answers were paid for, so print them
            problem = str(error)
    if run.json:
        run.out.json(data)
    else:
        run.out.line(f"Wrote {output}." if output and not problem else report.removesuffix("\n"))
    if work.cache_problem:
        run.warn(work.cache_problem)
    failures = [(each.session, each.failure) for each in work.sessions]
    for session, failure in (*failures, (None, work.synthesis_failure)):
        if failure:
            run.warn(f"Failed, {_name(run, session)}: {failure}")
    if problem or work.failures:
        advice = f"Run it again{', with --force,' if output else ''} to retry only those."
        raise SondageError(problem or f"{count_of(work.failures, 'request')} failed. {advice}")
