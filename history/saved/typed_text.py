"""Keeps an edit of a masked text from storing the mask in place of the user's words."""

import re
from collections import defaultdict

from ...analysis.text.redaction import MASK, redact
from ..base.errors import BadInput


def with_secrets_of(stored: str, edited: str) -> str:
    """The edited text, with what each mask hid put back. A mask is known by the word before it, else by its place."""
    shown, pieces = redact(stored).split(MASK), edited.split(MASK)
    if len(pieces) == 1 or MASK.join(shown) == stored:
        return edited
    hidden = re.fullmatch("(.*?)".join(map(re.escape, shown)), stored, re.DOTALL)
    assert hidden  # masking only replaces
    by_word = defaultdict(list)
    for piece, value in zip(shown, hidden.groups(), strict=False):
        by_word[_last_word(piece)].append(value)
    try:
        values = [by_word[_last_word(piece)].pop(0) for piece in pieces[:-1]]
    except IndexError:
        if len(pieces) != len(shown):
            advice = "Type the value in its place; --no-redact shows it."
            raise BadInput(f"It is not clear what {MASK} stands for, so nothing was saved. {advice}") from None
        values = list(hidden.groups())
    return "".join(piece + value for piece, value in zip(pieces, [*values, ""], strict=True))


def _last_word(text: str) -> str:
    return "".join(text.rsplit(maxsplit=1)[-1:])
