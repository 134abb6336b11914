"""What insights keep of a session. It is made at index time, and is small enough to read for every session at once."""

from typing import Literal

from msgspec import Struct

CHARACTERS_A_TOKEN = 4
Remedy = Literal["other command", "other path", "command first", "edit", "read first", "person", "same", "other input"]


class Event(Struct, array_like=True, gc=False):
    turn: int
    time: float | None
    identity: int  # the same in every log that copies the turn


class StepRun(Event, array_like=True, gc=False):
    """Calls in a row that do the same kind of thing: five reads are one move."""

    action: str
    tool: str
    command: str
    opens: bool  # the first since the person spoke
    failed: bool
    size: int


class Recovery(Struct, array_like=True, gc=False):
    turn: int  # the call that worked
    remedy: Remedy
    what: str = ""  # the command, path or files that the remedy names


class FailedCall(Event, array_like=True, gc=False):
    """A call that failed, and was not meant to."""

    signature: str
    message: str
    action: str
    command: str  # a tool's name, for a call that ran no command
    file: str
    is_about_input: bool
    recovery: Recovery | None


class WorkflowRun(Event, array_like=True, gc=False):
    """One occurrence of a workflow or an anti-pattern."""

    name: str
    size: int
    about: str = ""  # the file or command


class StatedRule(Event, array_like=True, gc=False):
    """A sentence in which the person says how to work."""

    text: str
    follows_edits: bool


class Activity(Struct, array_like=True):
    model: str | None = None  # the one that made most of the calls
    step_runs: list[StepRun] = []
    failed_calls: list[FailedCall] = []
    workflow_runs: list[WorkflowRun] = []
    stated_rules: list[StatedRule] = []
    readings: list[
        WorkflowRun
    ] = []  # for each file that was read at length: its longest read, and the size of them all
