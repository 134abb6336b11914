"""Weighs the evidence about a prompt or a reply, and says why it adds up to trouble."""

from collections.abc import Iterable, Sequence
from typing import Literal

from ..cues.agent import AGENT
from ..cues.matcher import Cue, CueSet
from ..cues.person import PERSON
from ..cues.weights import Weights, fitted_weights
from ..turns.facts import TurnFacts, Wording
from .neighbours import TurnEvidence, reply_evidence

Judged = Literal["correction", "confusion"]
CUE_SETS = {"correction": PERSON, "confusion": AGENT}
_PRIOR_BIAS, _SURER = -3.0, 0.5
_STRONG_CUE = 1.0
_DOUBTFUL = -3.0  # log-odds; this passes about two replies for each prompt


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
    fitted = _log_odds(weights, evidence, names)
    if evidence.words.is_english:
        return fitted > 0
    # The fit leaves part of the work to English words. Without them it has to be surer, or the cues' priors decide.
    return fitted > _SURER or _PRIOR_BIAS + sum(cue_set.cues[name].prior for name in names) > 0


def doubtful_replies(entries: Sequence[TurnFacts]) -> set[int]:
    """Those that are flagged, and those that come near enough for a better judge to look at."""
    weights = fitted_weights()["confusion"]
    return {
        each.turn
        for each in reply_evidence(entries)
        if _log_odds(weights, each, AGENT.names(each.cues)) > _DOUBTFUL or is_flagged(AGENT, weights, each)
    }


def _log_odds(weights: Weights, evidence: TurnEvidence, cues: Iterable[str]) -> float:
    by_words = evidence.words.weight + evidence.response.weight
    return weights.bias + by_words + sum([weights.cues.get(name, 0) for name in cues])


def _heaviest(cues: list[tuple[float, Cue]], verb: str, wording: Wording) -> str:
    """A strong cue says it best. Failing that, the words speak for themselves."""
    weight, reason = max([(weight, cue.reason) for weight, cue in cues if cue.reason], default=(0.0, ""))
    return f"{verb} “{wording.quote}”" if wording.quote and weight < _STRONG_CUE else reason
