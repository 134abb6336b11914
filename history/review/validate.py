"""Reads a model's reply. It is untrusted: only what cites something real is kept, as masked text on one line."""

import json
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from typing import Any

from msgspec import Struct

from ...analysis.text.hashing import stable_hash
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..base.errors import SondageError
from .excerpts import Quote, SessionExcerpt

KINDS = {
    "circular_attempts": "the same failing idea is tried again and again",
    "silent_abandonment": "an approach or a part of the task is dropped without a word",
    "self_contradiction": "the agent reverses a claim or decision without acknowledging it",
    "symptom_fixation": "effects are patched while the cause stays",
    "knowledge_rederivation": "turns are spent rediscovering what a document should have said",
    "wrong_mental_model": "the agent acts on a false belief about how something works",
    "human_correction_ignored": "the person corrects the agent, and it carries on as before",
}
RESOLUTIONS = ("solved", "worked_around", "abandoned", "unknown")
SEVERITIES = ("low", "medium", "high", "critical")
LONGEST_REPLY = 2 << 20  # bytes

_LONGEST_TEXT = 2000
_MOST_OPENINGS = 50  # braces in the prose before the answer


class ReviewFailure(SondageError):
    """One request gave no usable answer. The others go on."""


class ModelFinding(Struct, frozen=True):
    id: str
    kind: str
    what: str
    advice: str
    evidence: tuple[Quote, ...]


class Analysis(Struct, frozen=True):
    summary: str
    findings: list[ModelFinding]
    dropped: int  # findings of no known kind, or that cited no turn that was sent
    dropped_citations: int  # of the findings that were kept
    subsystems: list[str]
    missing_knowledge: list[str]
    resolution: str
    severity: str


class Theme(Struct, frozen=True):
    """A recurring pattern, or a missing spec."""

    title: str
    text: str
    sessions: list[str]  # ids


class Trigger(Struct, frozen=True):
    files: str
    consult: str
    why: str
    sessions: list[str]
    matches: list[str]  # the files around the trouble that the pattern takes in


class Synthesis(Struct, frozen=True):
    patterns: list[Theme]
    missing_specs: list[Theme]
    triggers: list[Trigger]
    health: str
    dropped: int


def kind_title(kind: str) -> str:
    return kind.replace("self_", "self-").replace("rederivation", "re-derivation").replace("_", " ").capitalize()


def checked_analysis(reply: str, transcript: SessionExcerpt) -> Analysis:
    answer = answer_in(reply, "findings")
    findings, dropped_citations = [], 0
    for item in _objects(answer["findings"]):
        kind, what = _choice(item.get("kind"), KINDS), _text(item.get("what"))
        cited = _numbers(item.get("turns"))
        evidence = tuple(transcript.quotes[at] for at in cited if at in transcript.quotes)
        if kind != "unknown" and what and evidence:
            advice = _text(item.get("advice"))
            name = f"{stable_hash(repr((transcript.session.key, kind, what, advice, evidence))):016x}"[-8:]
            findings.append(ModelFinding(name, kind, what, advice, evidence))
            dropped_citations += len(cited) - len(evidence)
    return Analysis(
        summary=_text(answer.get("summary")),
        findings=list(dict.fromkeys(findings)),
        dropped=len(answer["findings"]) - len(findings),
        dropped_citations=dropped_citations,
        subsystems=_texts(answer.get("subsystems")),
        missing_knowledge=_texts(answer.get("missing_knowledge")),
        resolution=_choice(answer.get("resolution"), RESOLUTIONS),
        severity=_choice(answer.get("severity"), SEVERITIES),
    )


def checked_synthesis(reply: str, transcripts: Sequence[SessionExcerpt]) -> Synthesis:
    """The ranking is ours: by how many real sessions each item cites."""
    answer = answer_in(reply, "missing_specs")

    def cited(item: dict[str, Any]) -> list[SessionExcerpt]:
        return [transcripts[at - 1] for at in _numbers(item.get("sessions")) if 1 <= at <= len(transcripts)]

    def themes(key: str, title: str, text: str, fewest: int) -> list[Theme]:
        offered = [
            Theme(_text(item.get(title)), _text(item.get(text)), [each.session.id for each in cited(item)])
            for item in _objects(answer.get(key))
        ]
        kept = [each for each in offered if each.title and len(each.sessions) >= fewest]
        return sorted(kept, key=lambda each: -len(each.sessions))

    triggers = []
    for item in _objects(answer.get("triggers")):
        files, consult, sources = _text(item.get("files")), _text(item.get("consult")), cited(item)
        if files and consult and sources:
            matches = sorted({path for each in sources for path in each.files if _takes_in(files, path)})
            sessions = [each.session.id for each in sources]
            triggers.append(Trigger(files, consult, _text(item.get("why")), sessions, matches))
    patterns, specs = themes("patterns", "name", "what", 2), themes("missing_specs", "title", "contents", 1)
    offered = sum(len(_listed(answer.get(key))) for key in ("patterns", "missing_specs", "triggers"))
    dropped = offered - len(patterns) - len(specs) - len(triggers)
    return Synthesis(patterns, specs, triggers, _text(answer.get("health")), dropped)


def excerpt(text: str) -> str:
    """The opening of what a backend said, fit for an error message."""
    return one_line(presentable(text), 300) or "(nothing)"


def answer_in(reply: str, key: str, kind: type = list) -> dict[str, Any]:
    """Models wrap their JSON in fences, prose and thoughts. The answer is the first object with such a key."""
    text = reply.partition("</think>")[2] if reply.lstrip().startswith("<think>") else reply
    for opening in islice(re.finditer(r'\{\s*"', text), _MOST_OPENINGS):
        try:
            answer: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(text, opening.start())[0]
        except (ValueError, RecursionError):
            continue
        if isinstance(answer.get(key), kind):
            return answer
    raise ReviewFailure(f'The reply is not the JSON that was asked for, with "{key}". It begins: {excerpt(reply)}')


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in _listed(value) if isinstance(item, dict)]


def _texts(value: Any) -> list[str]:
    return list(dict.fromkeys(one_line(presentable(item), _LONGEST_TEXT) for item in _listed(value) if _is_text(item)))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _text(value: Any) -> str:
    return "; ".join(_texts(value))


def _numbers(value: Any) -> list[int]:
    """12, "12" and "turn 12" all cite turn 12."""
    numbers = {item for item in _listed(value) if type(item) is int}
    for text in filter(_is_text, _listed(value)):
        numbers.update(map(int, re.findall(r"\b[0-9]{1,9}\b", text)))
    return sorted(numbers)


def _choice(value: Any, choices: Collection[str]) -> str:
    letters = re.sub("[^a-z]", "", _text(value).lower())
    return next((choice for choice in choices if choice.replace("_", "") == letters), "unknown")


def _takes_in(patterns: str, path: str) -> bool:
    globs = (each.replace("**/", "*").removeprefix("./").rstrip("/") for each in re.split(r"[,;]\s+", patterns))
    return any(fnmatchcase(f"/{path}/", f"*/{glob}/*") for glob in globs)


def timed_out(timeout: float) -> ReviewFailure:
    return ReviewFailure(f"No answer within {timeout:g} s. Raise --timeout, or lower --max-transcript.")


def too_long() -> ReviewFailure:
    return ReviewFailure(f"The reply is longer than {LONGEST_REPLY >> 20} MB.")
