"""Weighs the evidence about a prompt or a reply, and says why it adds up to trouble."""

from typing import Literal

from ..cues.agent import AGENT
from ..cues.matcher import Cue, CueSet
from ..cues.person import PERSON
from ..cues.weights import Weights, fitted_weights
from ..turns.facts import Wording
from .neighbours import TurnEvidence

Judged = Literal["correction", "confusion"]
CUE_SETS = {"correction": PERSON, "confusion": AGENT}
_PRIOR_BIAS, _SURER = -3.0, 0.5
_STRONG_CUE = 1.0


def verdict(kind: Judged, evidence: TurnEvidence) -> str:
    """The reason to flag a turn, or nothing."""
    cue_set, weights = CUE_SETS[kind], fitted_weights()[kind]
    if not is_flagged(cue_set, weights, evidence):
        return ""
    cues = [(weights.cues.get(name, 0), cue_set.cues[name]) for name in cue_set.names(evidence.cues)]
    own = _heaviest([each for each in cues if not each[1].from_neighbours], "says", evidence.words)
    around = _heaviest([each for each in cues if each[1].from_neighbours], "the agent answers", evidence.response)
    return ", and ".join(filter(None, (own, around)))


def is_flagged(cue_set: CueSet, weights: Weights, evidence: TurnEvidence) -> bool:
    names = cue_set.names(evidence.cues)
    by_words = evidence.words.weight + evidence.response.weight
    fitted = weights.bias + by_words + sum([weights.cues.get(name, 0) for name in names])
    if evidence.words.is_english:
        return fitted > 0
    # The fit leaves part of the work to English words. Without them it has to be surer, or the cues' priors decide.
    return fitted > _SURER or _PRIOR_BIAS + sum(cue_set.cues[name].prior for name in names) > 0


def _heaviest(cues: list[tuple[float, Cue]], verb: str, wording: Wording) -> str:
    """A strong cue says it best. Failing that, the words speak for themselves."""
    weight, reason = max([(weight, cue.reason) for weight, cue in cues if cue.reason], default=(0.0, ""))
    return f"{verb} “{wording.quote}”" if wording.quote and weight < _STRONG_CUE else reason
