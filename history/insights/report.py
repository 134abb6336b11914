"""Findings as a Markdown document."""

import re
from collections.abc import Sequence

from ...analysis.shell.error_signatures import error_line
from ...analysis.text.formatting import count_of
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.quoting import block_quote, inline, speaker_of
from ...analysis.turns.call_facts import step_of
from ..saved.lessons import all_lessons, stored_as
from ..sessions.cache import SessionCache
from ..sessions.scope import local_day
from .activity import TurnRef
from .findings import Finding

_QUOTED, _QUOTED_CALL = 300, 160  # characters


def quotation(cache: SessionCache, place: TurnRef, privacy: Privacy = MASKED) -> str:
    """The opening of what was said, or a call and its error."""
    turn = cache.turn(*place)
    if turn is None:
        return ""
    if (call := turn.call) is None:
        return privacy.line(privacy.clean(turn.text), _QUOTED)
    subject = call.subject
    if place.session.cwd and len(place.session.cwd) > 1:
        subject = subject.replace(f"{place.session.cwd}/", "")
    line = privacy.line(privacy.clean(f"{call.name} {subject}"), _QUOTED_CALL)
    if step_of(turn, call).error:
        error = error_line(privacy.clean(call.output), call.kind == "shell")
        return f"{line}\n→ {error or 'failed'}"
    return line if len(call.output) < 8000 else f"{line}\n→ {len(call.output):,} characters"


def report_markdown(cache: SessionCache, findings: Sequence[Finding], subject: str, privacy: Privacy = MASKED) -> str:
    """`subject` says what was looked at."""
    stored = all_lessons(cache.data)
    blocks = ["# Sondage report", f"{count_of(len(findings), 'finding')} in {inline(privacy.clean(subject))}."]
    if not findings:
        blocks.append("Nothing recurs in two sessions or more.")
    for number, finding in enumerate(findings, 1):
        title, pattern, lesson = map(prose, privacy.clean_all([finding.title, finding.pattern, finding.lesson]))
        blocks += [f"## {number}. {finding.kind}", f"**Finding:** {title}", "**Evidence:**"]
        for place in finding.evidence:
            if turn := cache.turn(*place):
                address = prose(f"`{cache.catalog.short_id(place.session)}:{place.turn}`")
                blocks.append(f"{address}, {local_day(turn.time or place.session.ended)}, {speaker_of(turn)}:")
                blocks.append(block_quote(quotation(cache, place, privacy)))
        kept = finding.draft and stored_as(finding.draft, stored)
        state = f"as lesson {kept.id}." if kept else f"not yet. Add `--save {number}` to keep it as a lesson."
        blocks += [f"**Pattern:** {pattern}", f"**Lesson:** {lesson}", f"**Stored:** {state}"]
    return "\n\n".join(blocks) + "\n"


def prose(text: str) -> str:
    """One line of Markdown in which code spans are the only markup."""
    pieces = re.split(r"(?<!`)(`[^`]+`)(?!`)", " ".join(text.split()))
    return "".join(piece if at % 2 else _escaped(piece) for at, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    return inline(f".{text}.")[1:-1]  # the dots keep the spaces at its ends
