"""What a prompt or a reply shows of trouble, before its neighbours are considered."""

import re
from zlib import crc32

from msgspec.structs import replace

from ...parsers.core.model import Turn
from ..cues.agent import AGENT
from ..cues.person import COMPLAINTS, PERSON, QUIBBLES
from ..cues.weights import Weights, fitted_weights
from ..cues.wording import Lexicon, all_terms, heaviest_words, is_english, opening_terms, tokens_of, weight_of
from ..text.own_words import ends_of, own_words, shows_error, unquoted
from ..text.redaction import presentable
from ..text.sanitise import one_line
from .facts import CueFacts, Wording

_SHORT_PROMPT, _LONG_PROMPT, _LONG_REPLY = 100, 600, 700
_REPLY_EXAMINED, _REPLY_HEARD = 1000, 240
_SKETCH_SIZE, _FEWEST_WORDS = 12, 4
_ROUTINE_OPENING, _TELLING = -0.5, 1.0  # in log-odds
_LONGEST_QUOTE = 48
_SHOUT = re.compile(r"\b(?:NO|NOT|NEVER|DON'?T|STOP|WHY|WHAT|ONLY|STILL|WRONG|YOU|THE|THIS)\b|[!?]{2}")


def heard(turn: Turn, text: str, stand_in: str = "it") -> str:
    """The words that a prompt or a reply is judged by. `text` is the turn's, masked or not."""
    if turn.kind == "human":
        return _gist(own_words(_typed(turn, text).replace("[image]", ""), stand_in))
    # An agent owns up at once. What comes later in a long reply is a report.
    return unquoted(text[:_REPLY_EXAMINED], stand_in)[:_REPLY_HEARD]


def _typed(turn: Turn, text: str) -> str:
    text = ends_of(text)
    if turn.role == "arguments":
        return text.partition(" ")[2]
    if turn.role == "answer":
        return "\n".join(line.partition(" → ")[2] for line in text.split("\n"))
    return text


def _gist(words: str) -> str:
    """In a long prompt the point comes first or last; the middle is a brief, or prose that was pasted."""
    return words if len(words) <= _LONG_PROMPT else f"{words[:400]} {words[-200:]}"


def prompt_clues(turn: Turn) -> CueFacts:
    text, words = _typed(turn, turn.text), heard(turn, turn.text)
    cues = PERSON.found_in(words)
    is_long = len(words) > _LONG_PROMPT
    for name, holds in (
        ("pasted_error", shows_error(text)),
        ("pasted_output", not is_long and text.count("\n") - text.count("\n\n") - words.count("\n") >= 3),
        ("names_failure", "error" in text.lower() or "fail" in text.lower()),
        ("blunt", cues & COMPLAINTS and len(words) <= _SHORT_PROMPT),
        ("curt", cues & QUIBBLES and not cues & COMPLAINTS and len(words) <= _SHORT_PROMPT),
        ("image", "[image]" in text or "[Image" in text),
        ("shouts", _SHOUT.search(words)),
        ("long", is_long),
    ):
        if holds:
            cues |= PERSON.bit[name]
    weights = fitted_weights()["correction"]
    own, _ = wordings(tokens_of(words), weights, weights)
    return CueFacts(cues, _sketch(words), _quoted(own, turn, weights.words))


def _sketch(words: str) -> tuple[int, ...]:
    """The smallest hashes of a prompt's longer words: prompts that share most of these share most of their words."""
    opening = words[:300].encode(errors="replace").lower().translate(None, b".,!?'")
    hashes = sorted({crc32(word) & 0xFFFF for word in opening.split() if len(word) > 3})
    return tuple(hashes[:_SKETCH_SIZE]) if len(hashes) >= _FEWEST_WORDS else ()


def reply_clues(turn: Turn) -> CueFacts:
    words = heard(turn, turn.text)
    cues = AGENT.found_in(words)
    if len(turn.text) > _LONG_REPLY:
        cues |= AGENT.bit["long"]
    if "?" in turn.text[-120:]:
        cues |= AGENT.bit["asks"]
    confusion, correction = fitted_weights()["confusion"], fitted_weights()["correction"]
    own, response = wordings(tokens_of(words), confusion, correction)
    return CueFacts(cues, (), _quoted(own, turn, confusion.words), _quoted(response, turn, correction.response))


def wordings(tokens: list[str], own: Weights, answered: Weights) -> tuple[Wording, Wording]:
    """A text by itself, and as the answer to a prompt, for which its opening is enough."""
    opening = opening_terms(tokens)
    weight = weight_of(opening, own.opening)
    if weight > _ROUTINE_OPENING:  # many turns open so plainly that the rest is not worth the time
        weight += weight_of(all_terms(tokens), own.words)
    as_response = weight_of(opening, answered.response)
    return Wording(round(weight, 2), is_english(tokens, own.words)), Wording(round(as_response, 2))


def _quoted(wording: Wording, turn: Turn, lexicon: Lexicon) -> Wording:
    if wording.weight < _TELLING:
        return wording
    quote = heaviest_words(heard(turn, presentable(turn.text), "…"), lexicon)
    return replace(wording, quote=one_line(quote, _LONGEST_QUOTE))
