"""Did a rule work? How often it had to be said before and after it was adopted, for the amount of work."""

from collections.abc import Sequence
from math import exp, lgamma, log
from typing import Literal

from msgspec import Struct

from ...analysis.text.formatting import count_of
from ..index.summary import Session
from .statements import Statement

EffectVerdict = Literal["too early", "working", "not working", "unclear"]
_SEVERAL = 3  # sessions that the earlier rate must have given by now
_CHANCE = 0.05
_NO_BETTER = 0.7  # of the earlier rate


class RuleCounts(Struct, frozen=True):
    times: int
    sessions: int  # in which it was said. These are what is compared, as one bad session repeats itself.
    prompts: int

    def __str__(self) -> str:
        said = f"in {count_of(self.sessions, 'session')}" if self.sessions else "never"
        return f"{said} over {count_of(self.prompts, 'prompt')}"


class Effect(Struct, frozen=True):
    before: RuleCounts
    after: RuleCounts
    later: list[Statement]
    is_in_place: bool = True  # the line is still in its file

    @property
    def expected(self) -> float:
        """The sessions in which it would have been said since, at the earlier rate."""
        return self.before.sessions * self.after.prompts / max(self.before.prompts, 1)

    @property
    def verdict(self) -> EffectVerdict:
        if not self.is_in_place:
            return "unclear"
        if self.expected < _SEVERAL:
            return "too early"
        if self.after.sessions >= _NO_BETTER * self.expected:
            return "not working"
        return "working" if self.after.sessions <= self.expected / 2 and self._chance() <= _CHANCE else "unclear"

    @property
    def summary(self) -> str:
        counts = f"Before: said {self.before}. Since: {self.after}."
        if not self.is_in_place:
            return f"{counts} The line is no longer in the file."
        if not self.before.sessions:
            return f"{counts} There is no earlier rate to compare with."
        if not self.after.prompts:
            return f"Before: said {self.before}. No session has started since."
        return f"{counts} The earlier rate would have given {self.expected:.1f}."

    def _chance(self) -> float:
        """Of so few of all the cases falling after the adoption, were the rate unchanged."""
        cases, share = self.before.sessions + self.after.sessions, self.after.prompts
        after, before = (log(each / (share + self.before.prompts)) for each in (share, self.before.prompts))
        return sum(
            exp(lgamma(cases + 1) - lgamma(k + 1) - lgamma(cases - k + 1) + k * after + (cases - k) * before)
            for k in range(self.after.sessions + 1)
        )


def effect_of(adopted: float, said: Sequence[Statement], prompts: dict[Session, int], is_in_place: bool) -> Effect:
    """A session counts as later only if it started later, since agents read their rules as they start."""

    def period(is_later: bool) -> RuleCounts:
        cases = [each.session for each in said if (each.session.started >= adopted) == is_later]
        work = sum(count for session, count in prompts.items() if (session.started >= adopted) == is_later)
        return RuleCounts(len(cases), len(set(cases)), work)

    return Effect(period(False), period(True), [each for each in said if each.session.started >= adopted], is_in_place)
