"""A review: a model reads the worst sessions one by one, and then their findings together."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from ...analysis.text.privacy import MASKED, Privacy
from ..base.errors import describe
from ..index.summary import Session
from .answers import AnswerCache, CachedAnswer
from .backends import Backend
from .excerpts import SessionExcerpt
from .prompts import Prompt, session_prompt, synthesis_prompt
from .validate import Analysis, ReviewFailure, Synthesis, checked_analysis, checked_synthesis


class SessionReview(Struct):
    transcript: SessionExcerpt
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
        transcripts: Iterable[SessionExcerpt],
        synthesise: bool,
        fresh: bool,
        privacy: Privacy = MASKED,
    ) -> None:
        self._answers, self._synthesise, self._fresh, self._privacy = answers, synthesise, fresh, privacy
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
                self._keep([each.session], each.prompt, CachedAnswer(self.backend.name, analysis=each.analysis))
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
                self._keep(sessions, prompt, CachedAnswer(self.backend.name, synthesis=self.synthesis))

    def _synthesis_prompt(self) -> Prompt | None:
        fruitful = self._fruitful()
        return synthesis_prompt(fruitful, self._privacy) if self._synthesise and len(fruitful) > 1 else None

    def _fruitful(self) -> list[tuple[SessionExcerpt, Analysis]]:
        return [(each.transcript, each.analysis) for each in self.sessions if each.analysis and each.analysis.findings]

    def _recall_synthesis(self) -> None:
        prompt = self._synthesis_prompt()
        if prompt and (answer := self._cached([transcript.session for transcript, _ in self._fruitful()], prompt)):
            self.synthesis = answer.synthesis

    def _cached(self, sessions: list[Session], prompt: Prompt) -> CachedAnswer | None:
        return None if self._fresh else self._answers.load(sessions, self.backend.name, prompt)

    def _keep(self, sessions: list[Session], prompt: Prompt, answer: CachedAnswer) -> None:
        try:
            self._answers.store(sessions, prompt, answer)
        except OSError as error:  # the answer is still worth showing
            self.cache_problem = f"The answers could not be cached: {describe(error)}"
