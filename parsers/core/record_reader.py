"""What the readers of Codex, pi and Gemini CLI logs have in common."""

from .format import Log
from .json_values import Record, load_record
from .jsonl import LineReader
from .model import LogError, Role, Turn, TurnKind


class DialogueReader(LineReader[Record]):
    """Stamps each turn with the time, line and model of the record in hand."""

    parse = staticmethod(load_record)
    expected: str  # what the file should have been, for the message when it is not

    def __init__(self, log: Log, key: str, session_id: str) -> None:
        super().__init__(log, key, session_id)
        self.time: float | None = None
        self.model: str | None = None
        self.recognised = False  # some record belonged to the format
        self.is_subagent = False

    @property
    def place(self) -> int | None:
        """The line of the record in hand, unless it came from anywhere but a line of this log."""
        return self.line or None

    def read(self) -> bool:
        more = super().read()
        info = self.out.info
        if not more and not self.recognised and (info.damaged_lines or info.unknown_records):
            raise LogError(f"not {self.expected}: none of its lines is a record of that format")
        return more

    def turn(self, kind: TurnKind, text: str, role: Role = "", uid: str = "") -> Turn:
        if role == "prompt" and self.is_subagent:
            kind, role = "event", "brief"
        model = self.model if kind in ("agent", "thinking") or role == "plan" else None
        return Turn(kind, text, role, self.time, self.place, uid, model=model)

    def say(self, kind: TurnKind, text: str, role: Role = "", uid: str = "") -> int:
        """Append a turn and return its number."""
        return self.out.add(self.turn(kind, text, role, uid))

    def abandon_from(self, first: int) -> None:
        """Mark this turn and all later ones as rewound."""
        branches = self.out.info.abandoned
        if first <= self.out.count:
            while branches and branches[-1][1] >= first - 1:
                first = min(first, branches.pop()[0])
            branches.append((first, self.out.count))


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0].strip()


def with_exit_code(output: str, code: int) -> str:
    """A command's output, led by its exit code if it failed."""
    return f"Exit code {code}\n{output}".rstrip() if code else output.rstrip()
