"""The fitted weights, in log-odds. tests/training/fit.py writes their file."""

from functools import cache
from pathlib import Path

import msgspec

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Weights(msgspec.Struct):
    """A logistic regression: a turn is flagged when all that it shows adds up to more than zero."""

    bias: float
    cues: dict[str, float]
    words: dict[str, float]  # the terms of the turn itself
    opening: dict[str, float]  # those that open it
    response: dict[str, float]  # those that open the reply to it


@cache
def fitted_weights() -> dict[str, Weights]:
    """For `correction` and for `confusion`."""
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=dict[str, Weights])
