"""What one turn's text shows of trouble, before its neighbours are considered."""

import re
from zlib import crc32

from ...parsers.core.model import Call, Turn
from ..cues.agent import AGENT, AMISS, GOING_BACK, THOUGHT
from ..cues.person import COMPLAINTS, PERSON, QUIBBLES
from ..shell.empty_results import found_nothing, is_test_file, runs_tests
from ..shell.hidden_failures import hides_failure
from ..text.own_words import ends_of, own_words, shows_error, unquoted
from .facts import CueFacts

# The cues of a tool turn.
FOUND_NOTHING, RUNS_TESTS, MEANT_TO_FAIL, PRINTS_ERROR, EDITS_TESTS, WRITES_WHOLE = 1, 2, 4, 8, 16, 32

_SHORT_PROMPT, _LONG_PROMPT, _LONG_REPLY = 100, 600, 700
_REPLY_EXAMINED, _THOUGHT_EXAMINED, _OUTPUT_EXAMINED = 1000, 240, 400
_REPLY_HEARD = 500
_SKETCH_SIZE, _FEWEST_WORDS = 12, 4
_SHOUT = re.compile(r"\b(?:NO|NOT|NEVER|DON'?T|STOP|WHY|WHAT|ONLY|STILL|WRONG|YOU|THE|THIS)\b|[!?]{2}")


def clues_of(turn: Turn) -> CueFacts | None:
    if turn.call:
        return _of_call(turn, turn.call)
    if turn.kind == "human":
        return _of_prompt(turn)
    if turn.kind == "agent":
        cues = _of_reply(turn.text)
    elif turn.kind == "thinking":
        cues = THOUGHT.found_in(turn.text[:_THOUGHT_EXAMINED])
    else:
        return None
    return CueFacts(cues) if cues else None


def _of_prompt(turn: Turn) -> CueFacts:
    text = ends_of(turn.text)
    if turn.role == "arguments":
        text = text.partition(" ")[2]
    elif turn.role == "answer":
        text = "\n".join(line.partition(" → ")[2] for line in text.split("\n"))
    words = own_words(text.replace("[image]", ""))
    # In a long prompt the point comes first or last; the middle is a brief, or prose that was pasted.
    cues = PERSON.found_in(words if len(words) <= _LONG_PROMPT else f"{words[:400]} {words[-200:]}")
    for name, holds in (
        ("pasted_error", shows_error(text)),
        ("pasted_output", text.count("\n") - text.count("\n\n") - words.count("\n") >= 3),
        ("blunt", cues & COMPLAINTS and len(words) <= _SHORT_PROMPT),
        ("curt", cues & QUIBBLES and not cues & COMPLAINTS and len(words) <= _SHORT_PROMPT),
        ("image", "[image]" in text or "[Image" in text),
        ("shouts", _SHOUT.search(words, 0, _LONG_PROMPT)),
        ("long", len(words) > _LONG_PROMPT),
    ):
        if holds:
            cues |= PERSON.bit[name]
    return CueFacts(cues, _sketch(words))


def _sketch(words: str) -> tuple[int, ...]:
    """The smallest hashes of a prompt's longer words: prompts that share most of these share most of their words."""
    opening = words[:300].encode(errors="replace").lower().translate(None, b".,!?'")
    hashes = sorted({crc32(word) & 0xFFFF for word in opening.split() if len(word) > 3})
    return tuple(hashes[:_SKETCH_SIZE]) if len(hashes) >= _FEWEST_WORDS else ()


def _of_reply(text: str) -> int:
    # An agent owns up at once. What comes later in a long reply is a report.
    cues = AGENT.found_in(unquoted(text[:_REPLY_EXAMINED])[:_REPLY_HEARD])
    if cues & AMISS and cues & GOING_BACK:
        cues |= AGENT.bit["both_halves"]
    if cues and len(text) > _LONG_REPLY:
        cues |= AGENT.bit["long"]
    return cues | AGENT.bit["asks"] if "?" in text[-120:] else cues


def _of_call(turn: Turn, call: Call) -> CueFacts | None:
    if call.status == "failed" and found_nothing(call):
        return CueFacts(FOUND_NOTHING)
    if call.status == "failed" or hides_failure(call):
        if runs_tests(call):
            announced = AGENT.found_in(turn.text[:300]) & AGENT.bit["expects_failure"]
            return CueFacts(RUNS_TESTS | MEANT_TO_FAIL if announced else RUNS_TESTS)
    elif call.edits and call.status in ("ok", "unknown"):
        hashes: list[int] = []
        for edit in call.edits:
            seed = crc32(edit.path.encode(errors="replace"))
            hashes += (crc32(edit.old.encode(errors="replace"), seed), crc32(edit.new.encode(errors="replace"), seed))
        cues = EDITS_TESTS if all(map(is_test_file, call.files)) else 0
        return CueFacts(cues | (WRITES_WHOLE if len(call.edits) == 1 and not call.edits[0].old else 0), tuple(hashes))
    elif call.kind == "shell" and "2>&1" in call.subject and shows_error(call.output[-_OUTPUT_EXAMINED:]):
        return CueFacts(PRINTS_ERROR)  # too little for a signal, but the agent may remark on it
    return None
