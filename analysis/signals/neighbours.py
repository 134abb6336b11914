"""Adds what the neighbouring turns show to the cues of a prompt or a reply, and weighs the sum."""

from collections import deque
from collections.abc import Container, Iterator, Mapping, Sequence

from ..cues.agent import AGENT, THOUGHT
from ..cues.matcher import CueSet
from ..cues.person import COMPLAINTS, PERSON
from ..turns.cue_facts import FOUND_NOTHING, PRINTS_ERROR
from ..turns.facts import TurnFacts

_ADMITS = AGENT.mask("admits apologises")
# What the agent's first reply to a prompt, or a thought before that, says about the prompt.
_RESPONSES = {
    "agent": (
        (AGENT.mask("concedes caught apologises"), PERSON.bit["conceded"]),
        (AGENT.mask("takes_point"), PERSON.bit["point_taken"]),
        (AGENT.mask("agrees"), PERSON.bit["agreed"]),
        (AGENT.mask("reverts withdraws mends diagnoses surprised retries"), PERSON.bit["repairs"]),
    ),
    "thinking": ((THOUGHT.bit["concedes"], PERSON.bit["conceded"]), (THOUGHT.bit["agrees"], PERSON.bit["agreed"])),
}
_EXPLAINS = AGENT.mask("diagnoses setback")
_REPORTS_ERROR = PERSON.mask("pasted_error fails checks_fail broken")
_REPORTS_BUG = _REPORTS_ERROR | PERSON.mask("faulty harms")
_RESPONSE_TURNS, _REPLIES_HEARD = 12, 2
_FAILURE_RECENT, _EDITS_RECENT = 5, 20
_PROMPTS_REMEMBERED = 3


def cues_of(entry: TurnFacts) -> int:
    return entry.clues.cues if entry.clues else 0


def has_failed(entry: TurnFacts) -> bool:
    """By the log's word, or by the output of a check whose exit code was hidden."""
    return bool(entry.step and entry.step.error) and not cues_of(entry) & FOUND_NOTHING


def prompt_evidence(entries: Sequence[TurnFacts], undoing: Container[int]) -> Iterator[tuple[int, int]]:
    """The number and PERSON cues of each human turn that comes after the agent has done something."""
    bit = PERSON.bit
    last: TurnFacts | None = None  # what the agent last said or did
    edited = ever_edited = stopped = objected = False
    sketches: deque[frozenset[int]] = deque(maxlen=_PROMPTS_REMEMBERED)
    unanswered: list[frozenset[int]] = []
    for number, entry in enumerate(entries, 1):
        kind = entry.kind
        if entry.aside:
            continue
        if kind == "tool" or kind == "agent":
            last = entry
            edited = edited or entry.tool_kind == "edit"
            stopped = entry.status == "refused" or (stopped and entry.status == "cancelled")
            if unanswered:
                sketches += unanswered
                unanswered = []
        elif kind == "human":
            cues = cues_of(entry)
            sketch = frozenset(entry.clues.hashes if entry.clues else ())
            if last:
                said = cues_of(last) if last.kind == "agent" else 0
                if stopped:
                    cues |= bit["after_stop"] | (bit["with_refusal"] if entry.role == "reason" else 0)
                elif entry.role == "answer" or (said & AGENT.bit["asks"] and cues & bit["no"]):
                    cues |= bit["answers_question"]
                elif last.kind == "tool":
                    cues |= bit["during_work"]
                if edited:
                    cues |= bit["after_edits"]
                    ever_edited = True
                elif not ever_edited and cues & _REPORTS_BUG:
                    cues |= bit["nothing_edited"]
                if said & AGENT.bit["claims"] and cues & _REPORTS_ERROR:
                    cues |= bit["error_after_claim"]
                if objected:
                    cues |= bit["after_correction"]
                if sketch and any(2 * len(sketch & earlier) > len(sketch | earlier) for earlier in sketches):
                    cues |= bit["repeated"]
                yield number, cues | _response(entries, number, undoing)
                objected = bool(cues & COMPLAINTS)
            unanswered.append(sketch)
            edited = False
        elif entry.role == "interruption":
            stopped = True


def _response(entries: Sequence[TurnFacts], number: int, undoing: Container[int]) -> int:
    """How the agent took the prompt at `number`: its first thought, its first reply and its first edits."""
    bit, cues = PERSON.bit, 0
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
        replies += entry.kind == "agent"
    return cues


def reply_evidence(entries: Sequence[TurnFacts]) -> Iterator[tuple[int, int]]:
    """The number and AGENT cues of each agent turn that has any."""
    bit = AGENT.bit
    failed_at = edited_at = -_EDITS_RECENT
    complained = attempted = False  # in the latest prompt, and since it
    for number, entry in enumerate(entries, 1):
        if not entry.clues and not has_failed(entry):
            continue
        if entry.kind == "agent":
            cues = cues_of(entry)
            if number - failed_at <= _FAILURE_RECENT:
                cues |= bit["after_failure"]
            if number - edited_at < _EDITS_RECENT:
                cues |= bit["after_edits"]
            if complained:
                cues |= bit["after_complaint"]
            elif not attempted and cues & _EXPLAINS:
                cues |= bit["explains_report"]
            yield number, cues
        elif entry.kind == "tool":
            if has_failed(entry) or cues_of(entry) & PRINTS_ERROR:
                failed_at, attempted = number, True
            elif entry.tool_kind == "edit":
                edited_at, attempted, complained = number, True, False
        elif entry.kind == "human":
            complained, attempted = edited_at > 0 and bool(cues_of(entry) & COMPLAINTS), False


def verdict(cue_set: CueSet, weights: Mapping[str, float], mask: int) -> str:
    """Why these cues add up to trouble, or nothing if they do not."""
    names = [name for name in cue_set.names(mask) if name in weights]
    if weights["bias"] + sum(weights[name] for name in names) <= 0:
        return ""
    cues = [cue_set.cues[name] for name in sorted(names, key=lambda name: -weights[name])]
    own = [cue.reason for cue in cues if cue.reason and not cue.from_neighbours]
    around = [cue.reason for cue in cues if cue.reason and cue.from_neighbours]
    return ", and ".join(own[:1] + around[:1])
