"""What one turn's text shows of trouble, before its neighbours are considered."""

from zlib import crc32

from ...parsers.core.model import Call, Turn
from ..cues.agent import AGENT, THOUGHT
from ..shell.empty_results import found_nothing, is_slip, is_test_file, runs_tests
from ..text.own_words import shows_error
from .facts import CallFacts, CueFacts
from .speech_cues import prompt_clues, reply_clues

# The cues of a tool turn.
FOUND_NOTHING, RUNS_TESTS, MEANT_TO_FAIL, PRINTS_ERROR, EDITS_TESTS, WRITES_WHOLE, SLIP = 1, 2, 4, 8, 16, 32, 64

_THOUGHT_EXAMINED, _OUTPUT_EXAMINED = 240, 400


def clues_of(turn: Turn, step: CallFacts | None) -> CueFacts | None:
    if turn.call and step:
        return _of_call(turn, turn.call, step)
    if turn.kind == "human":
        return prompt_clues(turn)
    if turn.kind == "agent":
        return reply_clues(turn)
    cues = THOUGHT.found_in(turn.text[:_THOUGHT_EXAMINED]) if turn.kind == "thinking" else 0
    return CueFacts(cues) if cues else None


def _of_call(turn: Turn, call: Call, step: CallFacts) -> CueFacts | None:
    if call.status == "failed" and found_nothing(call):
        return CueFacts(FOUND_NOTHING)
    if call.status == "failed" and is_slip(call):
        return CueFacts(SLIP)
    if step.error:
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
