"""A review: a model reads the worst sessions one by one, and then their findings together."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from ..analysis.plain import one_line
from .cache import SessionCache
from .errors import BadInput, describe
from .lessons import Lesson, add_lesson, evidence_from
from .records import Session
from .review_backends import Backend
from .review_cache import Answer, AnswerCache
from .review_checks import Analysis, ReviewFailure, Synthesis, checked_analysis, checked_synthesis, kind_title
from .review_prompts import Prompt, session_prompt, synthesis_prompt
from .review_turns import Transcript
from .scope import Scope


class SessionReview(Struct):
    transcript: Transcript
    prompt: Prompt
    analysis: Analysis | None = None
    is_cached: bool = False
    failure: str | None = None

    @property
    def session(self) -> Session:
        return self.transcript.session


class Review:
    """Making one sends nothing: it holds the prompts and the cached answers until `send` is called."""

    def __init__(
        self,
        answers: AnswerCache,
        backend: Backend,
        transcripts: Iterable[Transcript],
        synthesise: bool,
        fresh: bool,
        scrub: Callable[[str], str] = str,
    ) -> None:
        self._answers, self._synthesise, self._fresh, self._scrub = answers, synthesise, fresh, scrub
        self.backend = backend
        self.sessions = [SessionReview(each, session_prompt(each)) for each in transcripts]
        self.synthesis: Synthesis | None = None
        self.synthesis_failure: str | None = None
        self.cache_problem: str | None = None
        for each in self.sessions:
            if answer := self._cached([each.session], each.prompt):
                each.analysis, each.is_cached = answer.analysis, True
        if not self.unanswered:
            self._recall_synthesis()

    @property
    def unanswered(self) -> list[SessionReview]:
        return [each for each in self.sessions if not each.analysis]

    @property
    def may_synthesise(self) -> bool:
        """Whether `send` might ask for a synthesis, which takes two sessions with findings."""
        return self._synthesise and not self.synthesis and len(self._fruitful()) + len(self.unanswered) > 1

    @property
    def has_too_little_to_compare(self) -> bool:
        return self._synthesise and len(self._fruitful()) < 2

    @property
    def failures(self) -> int:
        return sum(bool(each.failure) for each in self.sessions) + bool(self.synthesis_failure)

    def requests(self) -> list[tuple[Session | None, Prompt]]:
        """What is still to be sent, as far as it is known: the synthesis, None, waits for the other answers."""
        if self.unanswered:
            return [(each.session, each.prompt) for each in self.unanswered]
        prompt = None if self.synthesis else self._synthesis_prompt()
        return [(None, prompt)] if prompt else []

    def send(self, timeout: float, announce: Callable[[Session | None], None]) -> None:
        """Each answer is cached as it comes, so an interruption loses none. None announces the synthesis."""
        for each in self.unanswered:
            announce(each.session)
            try:
                each.analysis = checked_analysis(self.backend.ask(each.prompt, timeout), each.transcript)
            except ReviewFailure as failure:
                each.failure = str(failure)
            else:
                self._keep([each.session], each.prompt, Answer(self.backend.name, analysis=each.analysis))
        self._recall_synthesis()
        if not self.synthesis and (prompt := self._synthesis_prompt()):
            announce(None)
            transcripts = [transcript for transcript, _ in self._fruitful()]
            try:
                self.synthesis = checked_synthesis(self.backend.ask(prompt, timeout), transcripts)
            except ReviewFailure as failure:
                self.synthesis_failure = str(failure)
            else:
                sessions = [each.session for each in transcripts]
                self._keep(sessions, prompt, Answer(self.backend.name, synthesis=self.synthesis))

    def _synthesis_prompt(self) -> Prompt | None:
        fruitful = self._fruitful()
        return synthesis_prompt(fruitful, self._scrub) if self._synthesise and len(fruitful) > 1 else None

    def _fruitful(self) -> list[tuple[Transcript, Analysis]]:
        return [(each.transcript, each.analysis) for each in self.sessions if each.analysis and each.analysis.findings]

    def _recall_synthesis(self) -> None:
        prompt = self._synthesis_prompt()
        if prompt and (answer := self._cached([transcript.session for transcript, _ in self._fruitful()], prompt)):
            self.synthesis = answer.synthesis

    def _cached(self, sessions: list[Session], prompt: Prompt) -> Answer | None:
        return None if self._fresh else self._answers.load(sessions, self.backend.name, prompt)

    def _keep(self, sessions: list[Session], prompt: Prompt, answer: Answer) -> None:
        try:
            self._answers.store(sessions, prompt, answer)
        except OSError as error:  # the answer is still worth showing
            self.cache_problem = f"The answers could not be cached: {describe(error)}"


class ReviewFinding(Struct):
    """A finding of an earlier review, ready for a screen. Its text is masked, and on one line."""

    id: str
    session: Session
    turns: list[int]  # today's numbers for the cited turns; never empty
    kind: str
    title: str  # the kind, in words
    what: str
    advice: str  # may be empty
    severity: str  # of its session
    reviewer: str
    created: float


def cached_reviews(cache: SessionCache, scope: Scope) -> list[ReviewFinding]:
    """The findings of each session's latest review, worst session first. No model is called."""
    sessions = sorted(cache.catalog.select(scope, subagents=True), key=lambda each: -each.score)
    reviewed = AnswerCache(cache.library.places).about(sessions)
    return [finding for session, answers in reviewed for finding in _findings(cache, session, answers[0])]


def find_finding(cache: SessionCache, finding_id: str) -> ReviewFinding:
    """By the id in a report, even if another model has reviewed the session since."""
    for session, answers in AnswerCache(cache.library.places).about(cache.catalog.sessions):
        for finding in (each for answer in answers for each in _findings(cache, session, answer)):
            if finding.id == finding_id:
                return finding
    raise BadInput(f"There is no finding {finding_id!r}, or its turns are gone. `sondage review` shows their ids.")


def finding_fields(cache: SessionCache, finding: ReviewFinding, mask: bool = True) -> dict[str, Any]:
    """The arguments for `add_lesson` that a finding gives."""
    return {
        "title": one_line(finding.advice or finding.what, 100),
        "content": f"{finding.advice}\n\n{finding.title}: {finding.what}".lstrip(),
        "tags": [finding.kind],
        "category": "error",
        "project": finding.session.project,
        "evidence": [evidence_from(cache, finding.session, turn, mask) for turn in finding.turns],
        "source": "review",
    }


def lesson_from_review(cache: SessionCache, finding: ReviewFinding, mask: bool = True) -> Lesson:
    """Store a lesson in the session's project, with its own copy of the cited turns."""
    return add_lesson(cache.data, mask=mask, **finding_fields(cache, finding, mask))


def _findings(cache: SessionCache, session: Session, answer: Answer) -> Iterator[ReviewFinding]:
    if analysis := answer.analysis:
        for each in analysis.findings:
            if turns := list(filter(None, (cache.resolve(session, one.anchor, one.turn) for one in each.evidence))):
                words = each.kind, kind_title(each.kind), each.what, each.advice
                yield ReviewFinding(each.id, session, turns, *words, analysis.severity, answer.reviewer, answer.created)
