"""What every question starts from."""

from msgspec import Struct

from ...analysis.text.privacy import Privacy
from ...history.base.errors import BadInput
from ...history.base.repositories import folder_name
from ...history.index.summary import Session
from ...history.sessions.cache import SessionCache
from ...history.sessions.scope import Scope


class History(Struct, frozen=True):
    """The user's history, as it is seen from one folder."""

    cache: SessionCache
    privacy: Privacy
    folder: str  # where handoffs and the subsystems file are looked for
    semantic_model: str

    def is_here(self, scope: Scope) -> bool:
        """Whether the scope is the project of this folder. The demo's folder only shares its project's name."""
        if self.cache.homes.is_demo and folder_name(self.folder) == folder_name(scope.project or ""):
            return True
        return scope.project == self.cache.catalog.scope_at(self.folder, widen=False).project

    def place(self, address: str, within: Scope | None = None) -> tuple[Session, int | None]:
        """A session, and the turn if the address names one as SESSION:TURN."""
        name, colon, number = address.rpartition(":")
        if not (colon and number.isascii() and number.isdigit() and len(number) < 12):
            return self.cache.catalog.find(address, within), None
        session = self.cache.catalog.find(name, within)
        if not 1 <= int(number) <= session.turns:
            raise BadInput(f"There is no turn {number} in {session.id}. Its turns are 1 to {session.turns}.")
        return session, int(number)

    def address(self, session: Session, turn: int | None = None) -> str:
        short = self.cache.catalog.short_id(session)
        return f"{short}:{turn}" if turn else short
