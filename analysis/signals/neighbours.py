"""Adds what the neighbouring turns show to the cues of a prompt or a reply."""

from collections import deque
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from ..cues.agent import AGENT, THOUGHT
from ..cues.person import COMPLAINTS, PERSON
from ..turns.cue_facts import FOUND_NOTHING, PRINTS_ERROR
from ..turns.facts import TurnFacts, Wording

_ADMITS = AGENT.mask("admits apologises")
# What the agent's first reply to a prompt, or a thought before that, says about the prompt.
_RESPONSES = {
    "agent": (
        (AGENT.mask("concedes caught apologises"), PERSON.bit["conceded"]),
        (AGENT.mask("takes_point"), PERSON.bit["point_taken"]),
        (AGENT.mask("agrees"), PERSON.bit["agreed"]),
        (AGENT.mask("reverts withdraws mends diagnoses surprised retries"), PERSON.bit["repairs"]),
    ),
    "thinking": ((THOUGHT.bit["concedes"], PERSON.bit["conceded"]),),
}
_EXPLAINS = AGENT.mask("diagnoses setback")
_REPORTS_ERROR = PERSON.mask("pasted_error fails checks_fail broken")
_REPORTS_BUG = _REPORTS_ERROR | PERSON.bit["faulty"]
_NAMES_FAILURE = PERSON.mask("pasted_error names_failure")
_RESPONSE_TURNS, _REPLIES_HEARD, _REWORK_TURNS = 12, 2, 25
_FAILURE_RECENT, _EDITS_RECENT = 5, 20
_PROMPTS_REMEMBERED = 3


class TurnEvidence(NamedTuple):
    turn: int
    cues: int  # of PERSON or of AGENT
    words: Wording
    response: Wording = Wording()  # of the first reply to a prompt
    response_turn: int = 0


def cues_of(entry: TurnFacts) -> int:
    return entry.clues.cues if entry.clues else 0


def has_failed(entry: TurnFacts) -> bool:
    """By the log's word, or by the output of a check whose exit code was hidden."""
    return bool(entry.step and entry.step.error) and not cues_of(entry) & FOUND_NOTHING


def prompt_evidence(entries: Sequence[TurnFacts], undoing: Container[int]) -> Iterator[TurnEvidence]:
    """For each human turn that comes after the agent has done something."""
    bit = PERSON.bit
    last: TurnFacts | None = None  # what the agent last said or did
    edited = stopped = objected = False
    own_files: set[str] = set()
    sketches: deque[frozenset[int]] = deque(maxlen=_PROMPTS_REMEMBERED)
    unanswered: list[frozenset[int]] = []
    for number, entry in enumerate(entries, 1):
        kind = entry.kind
        if entry.aside:
            continue
        if kind == "tool" or kind == "agent":
            last = entry
            if entry.tool_kind == "edit":
                edited = True
                own_files.update(entry.files or ("",))
            stopped = entry.status == "refused" or (stopped and entry.status == "cancelled")
            if unanswered:
                sketches += unanswered
                unanswered = []
        elif kind == "human" and entry.clues:
            cues, sketch = entry.clues.cues, frozenset(entry.clues.hashes)
            if last:
                said = cues_of(last) if last.kind == "agent" else 0
                if stopped:
                    cues |= bit["after_stop"] | (bit["with_refusal"] if entry.role == "reason" else 0)
                elif entry.role == "answer" or (said & AGENT.bit["asks"] and cues & bit["no"]):
                    cues = cues & ~bit["no"] | bit["answers_question"]
                elif last.kind == "tool":
                    cues |= bit["during_work"]
                if edited:
                    cues |= bit["after_edits"]
                if not own_files:
                    cues |= bit["before_any_edit"] | (bit["nothing_edited"] if cues & _REPORTS_BUG else 0)
                elif cues & _NAMES_FAILURE:
                    cues |= bit["failure_after_edits"]
                if said & AGENT.bit["asks"]:
                    cues |= bit["after_question"]
                if said & AGENT.bit["claims"] and cues & _REPORTS_ERROR:
                    cues |= bit["error_after_claim"]
                if objected:
                    cues |= bit["after_correction"]
                if sketch and any(2 * len(sketch & earlier) > len(sketch | earlier) for earlier in sketches):
                    cues |= bit["repeated"]
                if _reworks(entries, number, own_files):
                    cues |= bit["reworked"]
                yield _with_response(TurnEvidence(number, cues, entry.clues.words), entries, undoing)
                objected = bool(cues & COMPLAINTS)
            unanswered.append(sketch)
            edited = False
        elif entry.role == "interruption":
            stopped = True


def _reworks(entries: Sequence[TurnFacts], number: int, own_files: set[str]) -> bool:
    """Whether the first edit after a prompt is to a file that the agent had already changed."""
    for entry in entries[number : number + _REWORK_TURNS]:
        if entry.kind == "human" or entry.tool_kind == "edit":
            return not own_files.isdisjoint(entry.files)
    return False


def _with_response(evidence: TurnEvidence, entries: Sequence[TurnFacts], undoing: Container[int]) -> TurnEvidence:
    """Adds how the agent took a prompt: its first thought, its first reply and its first edits."""
    bit, cues, number = PERSON.bit, evidence.cues, evidence.turn
    replies = 0
    for later, entry in enumerate(entries[number : number + _RESPONSE_TURNS], number + 1):
        if entry.kind == "human":
            break
        if later in undoing:
            cues |= bit["undone"]
        if entry.tool_kind == "edit" or has_failed(entry) or (entry.kind == "tool" and cues_of(entry) & PRINTS_ERROR):
            replies = _REPLIES_HEARD  # whatever it admits from here on is about its new work
        if entry.aside or entry.kind not in _RESPONSES:
            continue
        if said := cues_of(entry):
            if entry.kind == "agent" and said & _ADMITS and replies < _REPLIES_HEARD:
                cues |= bit["admitted"]
            for phrases, meaning in () if replies else _RESPONSES[entry.kind]:
                cues |= meaning if said & phrases else 0
        if entry.kind == "agent" and entry.clues:
            if not replies:
                evidence = evidence._replace(response=entry.clues.response, response_turn=later)
            replies += 1
    return evidence._replace(cues=cues)


def reply_evidence(entries: Sequence[TurnFacts]) -> Iterator[TurnEvidence]:
    bit = AGENT.bit
    failed_at = edited_at = -_EDITS_RECENT
    complained = attempted = False  # in the latest prompt, and since it
    for number, entry in enumerate(entries, 1):
        if not entry.clues and not has_failed(entry):
            continue
        if entry.kind == "agent" and entry.clues:
            cues = entry.clues.cues
            if number - failed_at <= _FAILURE_RECENT:
                cues |= bit["after_failure"]
            if number - edited_at < _EDITS_RECENT:
                cues |= bit["after_edits"]
            if complained:
                cues |= bit["after_complaint"]
            elif not attempted and cues & _EXPLAINS:
                cues |= bit["explains_report"]
            yield TurnEvidence(number, cues, entry.clues.words)
        elif entry.kind == "tool":
            if has_failed(entry) or cues_of(entry) & PRINTS_ERROR:
                failed_at, attempted = number, True
            elif entry.tool_kind == "edit":
                edited_at, attempted, complained = number, True, False
        elif entry.kind == "human":
            complained, attempted = edited_at > 0 and bool(cues_of(entry) & COMPLAINTS), False
