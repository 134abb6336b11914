"""Each kind of finding: what qualifies, how it is worded, and how much it matters."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from math import log2
from operator import attrgetter

from ...analysis.activity import error_causes as causes
from ...analysis.activity import workflows
from ...analysis.shell.actions import CHECKS
from ...analysis.text.formatting import compact, count_of, day_span
from ...analysis.text.hashing import stable_hash
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..heatmap.scan import Scan
from ..index.summary import Session
from ..saved.lessons import FINDING_SOURCE, LONGEST_TITLE, Lesson
from .activity import Activities, TurnRef, by_project, outcomes_of, outcomes_text, roots_of
from .comparisons import compare
from .findings import Finding, FindingKind
from .instructions import instructions_file, repeated_instructions
from .mistake_advice import resolution_text, specific_fix, suggested_fix
from .mistakes import Mistake, find_mistakes, trend_of
from .sequences import FEWEST_SESSIONS, find_patterns
from .workflows import Workflow, find_workflows, much_read_files

# Their fix names one project's paths, rules or tools.
_LOCAL_CAUSES = (causes.MISSING_PATH, causes.LINT_RULE)
_COSTLY_READING = 20_000  # tokens
_MOST_PATTERNS, _MOST_PROJECTS = 2, 3
_MOST_WATCHED, _MOST_OF_A_KIND = 5, 8
_FADE = 0.85  # each further finding of a kind counts for less, so that the top of the list is varied
_OPENING = 2  # turns; what is mostly said there may be a script's prompt, not a reminder
_FEWEST_CORRECTIONS = 4
_FEWEST_FOR_STOCK_ADVICE = 3  # sessions
_CAUSE_WEIGHTS = {causes.MISSING_PATH: 3.0, causes.WRONG_FOLDER: 3.5}  # cheap to recover from
_EXPLAINING = r"(?i)\b(?:should|must|never|always|instead|because|only|I said|I mean|don't|do not|keep|use)\b"


def _finding(
    kind: FindingKind,
    identity: str,
    sessions: Sequence[Session],
    weight: float,
    *,
    title: str,
    pattern: str,
    lesson: str,
    evidence: Sequence[TurnRef],
    category: str = "learning",
) -> Finding:
    """`weight` is that of one session; more sessions count, though ever less."""
    projects = {session.project for session in sessions}
    project = projects.pop() if len(projects) == 1 else None
    title, pattern, lesson = map(presentable, (title, pattern, lesson))
    source = f"{FINDING_SOURCE}{stable_hash(f'{kind} {identity} {project}'):x}"
    words = one_line(title, LONGEST_TITLE), f"{lesson}\n\n{pattern}"
    draft = Lesson(*words, tags=(kind.lower(),), category=category, project=project, source=source)
    return Finding(kind, title, pattern, lesson, (*evidence,), draft, weight * log2(1 + len(sessions)))


def _where(activities: Activities, sessions: Sequence[Session]) -> str:
    """`7 of 20 sessions in billing`."""
    projects = list(dict.fromkeys(session.project for session in sessions))
    total = sum(root.project in projects for root in activities.roots)
    names = " and ".join(map(activities.cache.catalog.project_name, projects[:2]))
    return f"{len(sessions):,} of {count_of(total, 'session')} in " + (
        names if len(projects) <= 2 else f"{len(projects):,} projects"
    )


def _span(times: Sequence[float]) -> str:
    span = day_span(min(times), max(times))
    return f"from {span}" if " to " in span else f"on {span}"


def _instructions(activities: Activities) -> Iterator[Finding]:
    for each in repeated_instructions(activities):
        roots = each.roots
        is_reminder = 2 * sum(case.event.turn > _OPENING for case in each.cases) >= len(each.cases)
        yield _finding(
            FindingKind.INSTRUCTION,
            each.title,
            roots,
            (5 if each.is_chore else 6.5) if is_reminder else 2,
            title=f"{each.title} in {count_of(len(roots), 'session')}",
            pattern=f"Said {count_of(len(each.cases), 'time')}, in {_where(activities, roots)}, "
            f"{_span([case.time for case in each.cases])}.",
            lesson=f"Add to {instructions_file(roots)}: {each.line}",
            evidence=[case.place for case in each.examples()],
        )


def _mistakes(activities: Activities) -> Iterator[Finding]:
    for whole in find_mistakes(activities):
        parts = by_project(whole.cases)[:_MOST_PROJECTS] if whole.cause_name in _LOCAL_CAUSES else [whole.cases]
        recurring = [Mistake(whole.cause_name, cases) for cases in parts if len(roots_of(cases)) > 1]
        if specific := [each for each in recurring if specific_fix(each)]:
            yield from (_mistake(activities, each, is_specific=True) for each in specific)
        elif _is_notable(whole):
            yield _mistake(activities, whole, is_specific=False)


def _is_notable(mistake: Mistake) -> bool:
    """Whether it is worth telling of, though there is no fix particular to it."""
    sessions = len(mistake.roots)
    if mistake.cause_name:
        fewest = 2 if mistake.cause_name == causes.OVERREACH else _FEWEST_FOR_STOCK_ADVICE
        return bool(mistake.cause.title) and sessions >= fewest
    is_local = len(by_project(mistake.cases)) == 1
    return sessions > 1 and is_local and not mistake.is_routine and bool(mistake.cases[0].event.message)


def _mistake(activities: Activities, mistake: Mistake, is_specific: bool) -> Finding:
    roots, trend = mistake.roots, trend_of(mistake, activities.roots)
    weight = _CAUSE_WEIGHTS.get(mistake.cause_name, 4) if is_specific else 1.2 if mistake.cause_name else 2.5
    weight = 4 if mistake.cause_name == causes.OVERREACH else weight
    fix = suggested_fix(mistake)
    return _finding(
        FindingKind.MISTAKE,
        mistake.cause.title or mistake.signature,
        roots,
        weight * {"rising": 1.1, "falling": 0.9}.get(trend or "", 1),
        title=f"{mistake.cause.title or f'“{mistake.title}”'}: {count_of(len(mistake.cases), 'time')} in "
        f"{count_of(len(roots), 'session')}",
        pattern=f"In {_where(activities, roots)}, {_span([case.time for case in mistake.cases])}"
        f"{f', {trend}' if trend else ''}. Category: {mistake.cause.category}. {resolution_text(mistake)}",
        lesson=f"Add to {instructions_file(roots)}: {fix}" if is_specific or mistake.cause.advice else fix,
        evidence=[case.place for case in mistake.examples()],
        category="error",
    )


def _missing_specs(activities: Activities, scan: Scan) -> Iterator[Finding]:
    """A correction can lie in several subsystems. It is evidence for the one with the most sessions corrected."""
    corrected = [
        (each, [incident for incident in each.examples(len(each.incidents)) if incident.trouble.kind == "correction"])
        for each in scan.subsystems
        if each.diagnosis.is_alarm and each.path and not each.path.startswith(".")
    ]
    used: set[int] = set()
    named: list[tuple[str | None, str]] = []
    for each, incidents in sorted(corrected, key=lambda pair: -len({incident.session for incident in pair[1]})):
        said = [incident for incident in incidents if incident.trouble.identity not in used]
        telling = sorted(said, key=lambda incident: not _explains(incident.trouble.words))
        best = {activities.sessions[incident.session]: incident for incident in reversed(telling)}
        if len(best) < 2 or len(said) < _FEWEST_CORRECTIONS or 3 * len(said) < 2 * len(incidents):
            continue
        if any(project == each.project and path.startswith(each.path or "") for project, path in named):
            continue  # a folder within it has been named, which says more
        named.append((each.project, each.path or ""))
        used.update(incident.trouble.identity for incident in said)
        roots = list(best)
        yield _finding(
            FindingKind.MISSING_SPEC,
            each.path or "",
            roots,
            3.2,
            title=f"You corrected the agent {count_of(len(said), 'time')} while it worked on {each.path}",
            pattern=f"In {_where(activities, roots)}. Its trouble score is {each.score:,}, or {each.rate} in 100 turns"
            f"{f', {each.trend}' if each.trend else ''}; {each.diagnosis.value}.",
            lesson=f"Write a short spec of `{each.path}` that states what these corrections had to explain, and point "
            f"to it from {instructions_file(roots)}.",
            evidence=[
                TurnRef(incident.session, incident.trouble.turn) for incident in telling if incident in best.values()
            ][:5],
        )


def _explains(words: str) -> bool:
    """Whether a correction says how things should be, rather than only that they are wrong."""
    return re.search(_EXPLAINING, words) is not None


def _anti_patterns(activities: Activities) -> Iterator[Finding]:
    failed = {
        failed_call.identity for activity in activities.by_session.values() for failed_call in activity.failed_calls
    }
    for each in find_workflows(activities)[1]:
        if each.name == workflows.UNREAD_EDIT:  # those that were rejected are told of as a mistake
            each.cases = [case for case in each.cases if case.event.identity not in failed]
        roots = each.roots
        if len(roots) < _FEWEST_FOR_STOCK_ADVICE:
            continue
        subjects = ", ".join(f"`{about}` ({count:,})" for about, count in each.subjects() if count > 1)
        is_about_size = each.name in (workflows.FLOODING, workflows.RAW_OUTPUT)
        long_files = [f"`{about}`" for about, count in each.subjects() if count > 1 and each.name == workflows.FLOODING]
        advice = each.kind.advice + (f" Above all for {' and '.join(long_files[:2])}." if long_files else "")
        yield _finding(
            FindingKind.ANTI_PATTERN,
            each.name,
            roots,
            2 if is_about_size or each.name == workflows.HIDDEN_FAILURE else 1.1,
            title=f"{each.kind.title}: {count_of(len(each.cases), 'time')} in {count_of(len(roots), 'session')}",
            pattern=f"In {_where(activities, roots)}, for about {compact(each.tokens)} tokens. "
            f"{f'Most often {subjects}. ' if subjects else ''}Those sessions ended: {outcomes_text(each.outcomes)}.",
            lesson=f"Add to {instructions_file(roots)}: {advice}",
            evidence=each.examples(),
            category="error",
        )


def _rereading(activities: Activities) -> Iterator[Finding]:
    projects: dict[str | None, list[Workflow]] = {}
    for each in much_read_files(activities):
        if len(each.roots) >= 3 and each.tokens >= _COSTLY_READING:
            projects.setdefault(each.roots[0].project, []).append(each)
    for first, *others in projects.values():
        also = "; ".join(
            f"`{each.name}`, {compact(each.tokens)} in {count_of(len(each.roots), 'session')}" for each in others[:3]
        )
        yield _finding(
            FindingKind.COSTLY_READING,
            first.name,
            first.roots,
            3,
            title=f"Reading {first.name} again and again took about {compact(first.tokens)} tokens",
            pattern=f"It was read at length in {_where(activities, first.roots)}.{f' Next: {also}.' if also else ''}",
            lesson=f"Split `{first.name}`, or say in {instructions_file(first.roots)} what each part of it is for, so "
            "that a session reads only the part that it needs.",
            evidence=first.examples(),
        )


def _patterns(activities: Activities) -> Iterator[Finding]:
    telling = [each for each in find_patterns(activities).passed[:20] if not CHECKS.isdisjoint(each.actions)]
    for each in telling[:_MOST_PATTERNS]:
        roots = each.roots
        steps = [f"{step} (`{run}`)" if run else step for step, run in zip(each.steps, each.commands, strict=True)]
        yield _finding(
            FindingKind.PATTERN,
            each.name,
            roots,
            1.5,
            title=f"{' → '.join(each.steps)} went through cleanly in {each.confidence:.0%} of {each.frequency:,} runs",
            pattern=f"In {_where(activities, roots)}. Those sessions ended: {outcomes_text(outcomes_of(roots))}.",
            lesson=f"Keep to this order: {', then '.join(steps)}. `sondage skill {each.name}` writes it as a skill.",
            evidence=each.examples(),
            category="pattern",
        )


def watched_patterns(activities: Activities) -> Iterator[Finding]:
    """Too weak for a report, but worth a look."""
    for each in find_patterns(activities).watch_list[:_MOST_WATCHED]:
        roots, is_rare = each.roots, each.sessions < FEWEST_SESSIONS
        clean = "" if each.confidence is None else f", {each.confidence:.0%} of them with no failed step"
        yield _finding(
            FindingKind.WATCHED,
            each.name,
            roots,
            0,
            title=f"{' → '.join(each.steps)}: {count_of(each.frequency, 'run')}{clean}",
            pattern=f"In {_where(activities, roots)}. Those sessions ended: {outcomes_text(outcomes_of(roots))}.",
            lesson="Seen in too few sessions to rely on yet." if is_rare else "It does not go through reliably.",
            evidence=each.examples(),
            category="pattern",
        )


def comparisons(activities: Activities) -> Iterator[Finding]:
    for work, rows in groupby(compare(activities), attrgetter("work")):
        figures = "\n".join(row.describe() for row in rows)
        yield Finding(FindingKind.COMPARISON, f"Agents and models on the same work: {work}", presentable(figures))


def ranked_findings(activities: Activities, scan: Scan) -> list[Finding]:
    """Most useful first."""
    sources = (_instructions, _mistakes, partial(_missing_specs, scan=scan), _anti_patterns, _rereading, _patterns)
    ranked: list[tuple[float, Finding]] = []
    for source in sources:
        found = sorted(source(activities), key=lambda each: -each.weight)[:_MOST_OF_A_KIND]
        ranked += [(each.weight * _FADE**rank, each) for rank, each in enumerate(found)]
    return [finding for _, finding in sorted(ranked, key=lambda pair: -pair[0])]
