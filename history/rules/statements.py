"""Each time that the person said how to work: by the offline estimate, or by their model's labels."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ...parsers.core.model import Turn
from ..index.summary import Session
from ..labels.reading import labelled_rules, labelled_turns
from ..sessions.cache import SessionCache
from ..sessions.copies import CopyFilter, oldest_first
from .practices import PRACTICES, practices_in
from .wording import RuleWording, instruction_in, typed_sentences, wording_of

_TEMPLATE_SIZE, _TEMPLATE_LINES = 700, 4


class Statement(Struct, frozen=True, eq=False):
    session: Session
    turn: int
    time: float
    line: int | None
    text: str  # the sentence as it was typed, secrets masked
    wording: RuleWording | None = None
    practices: tuple[str, ...] = ()
    label_key: str = ""  # equal for the same rule, by the model that labelled it
    form: int = 0  # equal for prompts of several sentences that differ only in their numbers


class _Prompt(NamedTuple):
    identity: int
    opening: str  # of a long prompt only
    statements: list[Statement]


class Statements(NamedTuple):
    all: list[Statement]  # oldest first
    prompts: dict[Session, int]  # the amount of work, without what a resumed log repeats


def statements_in(cache: SessionCache, sessions: Iterable[Session]) -> Statements:
    copies = CopyFilter()
    own = {each: copies.originals(_prompts(cache, each)) for each in oldest_first(sessions)}
    openings = Counter(opening for some in own.values() for opening in {each.opening for each in some} if opening)
    typed = (each for some in own.values() for each in some if openings[each.opening] < 2)  # the rest are templates
    return Statements([each for prompt in typed for each in prompt.statements], {s: len(own[s]) for s in own})


def with_labels(cache: SessionCache, estimated: Statements) -> list[Statement]:
    """Where the user's model has read a turn, what it found takes the place of the estimate."""
    read = labelled_turns(cache, estimated.prompts)
    found = [each for each in estimated.all if each.turn not in read.get(each.session, ())]
    for session, number, key, sentence in labelled_rules(cache, estimated.prompts) if read else ():
        if turn := cache.turn(session, number):
            line = one_line(presentable(sentence), 400)
            wording, text = wording_of(line)._replace(line=line), presentable(turn.text)
            sentences = typed_sentences(text) or [one_line(text)]
            quote = max(sentences, key=lambda each: len(set(wording.words).intersection(wording_of(each).words)))
            found.append(Statement(session, number, turn.time or session.ended, turn.line, quote, wording, (), key))
    return sorted(found, key=lambda each: each.time) if read else found


def _prompts(cache: SessionCache, session: Session) -> list[_Prompt]:
    def load() -> tuple[list[_Prompt], int]:
        prompts, has_edited = [], False
        for number, entry in enumerate(cache.outline(session).entries, 1):
            has_edited = has_edited or entry.tool_kind == "edit" or bool(entry.child)
            is_prompt = entry.kind == "human" and not entry.aside and entry.role != "answer"
            if is_prompt and (turn := cache.turn(session, number)):
                prompts.append(_Prompt(entry.identity, *_read(session, number, turn, has_edited)))
        return prompts, sum(150 + 900 * len(each.statements) for each in prompts)

    return cache.remember((session.sid, session.revision, session, "rule statements"), load)


def _read(session: Session, number: int, turn: Turn, has_edited: bool) -> tuple[str, list[Statement]]:
    sentences = typed_sentences(turn.text)
    if any(instruction_in(each) or practices_in(each) for each in sentences):
        sentences = typed_sentences(presentable(turn.text))  # masking is slow, and most prompts need none
    shape = re.sub(r"\S*[\d/]\S*", "", turn.text[:_TEMPLATE_SIZE])
    place = session, number, turn.time or session.ended, turn.line
    statements = []
    for sentence in sentences:
        practices = [each for each in practices_in(sentence) if has_edited or not PRACTICES[each].after_edits]
        wording = instruction_in(sentence)
        if practices or (wording and (wording.is_firm or not practices_in(sentence))):
            form = hash(shape) if len(sentences) > 2 else 0
            statements.append(Statement(*place, sentence, wording, tuple(practices), form=form))
    is_long = len(turn.text) > _TEMPLATE_SIZE or len([*filter(None, turn.text.split("\n", 20))]) >= _TEMPLATE_LINES
    return shape[:200] if is_long else "", statements
