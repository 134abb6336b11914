"""Handoffs and ledgers: the notes that a session leaves for the next one, in Markdown or YAML."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Literal

from msgspec import Struct

from .dates import written_moment
from .decisions import Choice, choices_under, says_nothing
from .lenient_yaml import yaml_tree
from .markdown import markdown_tree
from .tree import Node

# What each field is called. A heading may add words to these; a key or a label may not.
_NAMES = {
    "goal": "goal|goals|objective",
    "now": "now|in progress|current task",
    "next": "next|next steps|next actions|remaining|action items|action items next steps|todo|to do",
    "done": "done|this session|done this session|completed|accomplished",
    "questions": "questions|open questions|unresolved questions",
    "blockers": "blockers|blocked|blocked by",
    "decisions": "decisions|key decisions|final decisions|design decisions|decisions made|technical decisions"
    "|architecture decisions|architectural decisions|key design decisions",
    "decision": "decision",
    "learnings": "learnings|findings|key learnings",
    "worked": "worked|what worked",
    "failed": "failed|what failed",
    "tasks": "task s|tasks|phase status",
    "task": "task",
    "focus": "current focus",
    "next action": "next action",
    "date": "date|updated|last updated|timestamp|created|written|last modified|created at|updated at",
    "id": "session id|root span id",
    "stream": "session name|session|work stream",
    "title": "topic|title",
    **{name: name for name in ("status", "outcome", "branch", "test", "type")},
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names.split("|")}
_ONE_LINE = ("date", "id", "stream", "title", "status", "outcome", "branch", "test", "type", "task", "decision")
_CONTAINERS = (
    "ledger",
    "state",
    "current state",
    "checkpoints",
    "resume context",
    "git",
    "handoff",
    "metadata",
    "status",
)
_CHECKBOX = re.compile(r"\[(?:(?P<done>[xX✓])|(?P<now>→|->|~)|(?P<next> ))\] *")
_PROGRESS = re.compile(
    r"(?i)(?P<next>\b(?:pending|planned|todo|not started|not done|blocked)\b)|(?P<now>\b(?:in[ _-]progress|wip)\b)"
    r"|(?P<done>\b(?:validated|completed?|done)\b|✅)"
)
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=[-_])[0-9a-f]{8}$")


class Handoff(Struct, frozen=True, eq=False):
    path: str
    stream: str  # the line of work that it belongs to
    title: str
    time: float
    is_dated: bool = False  # else `time` is only when the file was last changed
    kind: Literal["handoff", "ledger", "plan"] = "handoff"
    goal: str | None = None
    now: str | None = None
    next: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()  # those still open
    blockers: tuple[str, ...] = ()
    done: tuple[str, ...] = ()
    decisions: tuple[Choice, ...] = ()
    learnings: tuple[str, ...] = ()
    worked: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    status: str | None = None
    outcome: str | None = None
    branch: str | None = None
    test: str | None = None
    session_ids: tuple[str, ...] = ()  # whole ids, or their first eight digits
    text: str = ""  # the whole file
    problem: str | None = None  # why the file could not be read
    modified: float = 0


def read_handoff(text: str, path: PurePath, stream: str, modified: float) -> Handoff:
    """Any text reads as a handoff, if an empty one. `stream` is the name that the file's place gives it."""
    lines = text.split("\n")
    tree = markdown_tree(lines) if path.suffix.lower() in (".md", ".markdown") else yaml_tree(lines)
    fields = _Fields(tree)
    work = fields.work()
    heading = next((node for node in tree if node.is_heading and _field_of(node) in (None, "stream")), None)
    title = fields.first("title")
    if heading and not title:
        title = heading.text if heading.name in ("handoff", "session", "work stream") else heading.whole
    moments = [written_moment(each) for each in (*fields.values("date"), path.stem)]
    written = max(filter(None, moments[:-1]), default=None)
    if moments[-1] and (not written or (not written[1] and moments[-1][0] > written[0])):
        written = moments[-1]  # the name often has the time of day that the header lacks
    written = written or written_moment(title or "")
    names = (*fields.values("stream"), stream, path.stem)
    ids = [*fields.values("id"), *(found[0] for name in names if (found := _SESSION_ID.search(name.lower())))]
    is_plan = fields.first("type") == "plan" or re.search(r"(?i)^plan\b|\bplan$", title or path.stem)
    is_ledger = path.parent.name.lower() == "ledgers"
    finished = fields.first("now")  # all that is left under Now once every item is ticked
    goal = fields.first("goal") or fields.first("task")
    questions = (
        re.sub(r"(?i)^unconfirmed\W+", "", text) for state, text in fields.items("questions") if state != "done"
    )
    return Handoff(
        str(path),
        stream=stream or fields.first("stream") or "general",
        title=title or goal or path.stem,
        time=written[0] if written else modified,
        is_dated=written is not None,
        kind="ledger" if is_ledger else "plan" if is_plan and not work["now"] else "handoff",
        goal=goal or (title if any(work.values()) else None),
        now="; ".join(work["now"]) or (f"{finished} (done)" if finished else fields.first("focus")),
        next=tuple(work["next"] or fields.texts("next action")),
        questions=tuple(each for each in questions if not re.match(r"(?i)(?:confirmed|resolved|answered) ?:", each)),
        blockers=fields.texts("blockers"),
        done=tuple(work["done"]),
        decisions=fields.decisions(),
        learnings=fields.texts("learnings"),
        worked=fields.texts("worked"),
        failed=fields.texts("failed"),
        status=fields.first("status"),
        outcome=fields.first("outcome"),
        branch=fields.first("branch"),
        test=fields.first("test"),
        session_ids=tuple(dict.fromkeys(ids)),
        text=text,
        modified=modified,
    )


def decisions_in(tree: list[Node]) -> tuple[Choice, ...]:
    """What a document, such as a plan, lists as its decisions."""
    return _Fields(tree).decisions()


def _field_of(node: Node) -> str | None:
    name = node.name
    if name in _FIELDS or not node.is_heading:
        return _FIELDS.get(name)
    words = name.split()
    field = next(filter(None, (_FIELDS.get(" ".join(words[:count])) for count in (3, 2, 1))), None)
    return None if field in _ONE_LINE else field


class _Fields:
    def __init__(self, tree: list[Node]) -> None:
        self._found: dict[str, list[Node]] = defaultdict(list)
        self._collect(tree, is_ledger=True, is_top=True)

    def _collect(self, nodes: Iterable[Node], is_ledger: bool, is_top: bool = False) -> None:
        """Headings count anywhere. Labels count only in a ledger: elsewhere "Next:" may open any sentence."""
        for node in nodes:
            field = _field_of(node)
            is_container = node.name.startswith(_CONTAINERS) if node.is_heading else node.name in _CONTAINERS
            if field == "decision":
                self._found["decisions"].append(Node("", "", node.line, [node]))
            elif field and (node.text or not is_container) and (is_ledger or node.is_heading or field == "decisions"):
                self._found[field].append(node)
            elif is_ledger and (_CHECKBOX.match(node.text) or re.match(r"(?i)phase \d", node.label)):
                self._found["tasks"].append(Node("", "", node.line, [node]))
            if is_container or (node.is_heading and (field is None or field in _ONE_LINE)):
                is_title = is_top and (node.text or any(each.is_heading for each in node.children))
                self._collect(node.children, bool(is_container or is_title))
            elif node.is_heading and field != "decisions":
                self._collect([each for each in node.children if each.is_heading and _field_of(each)], False)

    def values(self, field: str) -> list[str]:
        return [node.text for node in self._found[field] if node.text]

    def first(self, field: str) -> str | None:
        if field in _ONE_LINE and (values := self.values(field)):
            return values[0]
        texts = ("; ".join(text for _, text in _items(node, field)) for node in self._found[field])
        return next(filter(None, texts), None) if field not in _ONE_LINE or field in ("task", "test") else None

    def items(self, field: str) -> list[tuple[str | None, str]]:
        return list(dict.fromkeys(item for node in self._found[field] for item in _items(node, field)))

    def texts(self, field: str) -> tuple[str, ...]:
        return tuple(text for _, text in self.items(field))

    def decisions(self) -> tuple[Choice, ...]:
        found = (each for node in self._found["decisions"] for each in choices_under(node) if each.choice)
        return tuple({(each.topic, each.choice): each for each in found}.values())

    def work(self) -> dict[str, list[str]]:
        """What is done, in hand and next. An item's own marker outranks the list that it stands in."""
        work: dict[str, dict[str, None]] = {"done": {}, "now": {}, "next": {}}
        for field in work:
            for state, text in self.items(field):
                work["now" if (field, state) == ("now", "next") else state or field][text] = None
        stated = {field for field in work if self._found[field]}
        for state, text in self.items("tasks"):
            marks = _PROGRESS.search(text.partition(": ")[2]) or _PROGRESS.search(text)
            if (state := state or (marks.lastgroup if marks else None)) and state not in stated:
                work[state][text] = None
        return {field: list(texts) for field, texts in work.items()}


def _items(section: Node, field: str) -> Iterator[tuple[str | None, str]]:
    """Each entry under a heading or a key, with the state that its checkbox gives it."""
    for line in section.text.split("\n") if field not in ("goal", "now") else [" ".join(section.text.split())]:
        yield from _item(line.removeprefix("- "))
    for node in section.children:
        if node.is_heading and _field_of(node):
            continue
        if not node.whole:  # a table's row, or a YAML item with several keys
            main = node.child("task", "question", "item", "description") or next(iter(node.children), node)
            status = node.child("status")
            yield from _item(f"{main.value}: {status.value}" if status else main.value)
        elif node.is_heading or (node.children and not node.text):
            yield from _items(Node("", node.whole if node.text else "", node.line, node.children), field)
        else:
            yield from _item(node.whole)
            marked = [each for each in node.children if _CHECKBOX.match(each.text)]
            yield from _items(Node("", "", node.line, marked), field)


def _item(text: str) -> Iterator[tuple[str | None, str]]:
    checkbox = _CHECKBOX.match(text)
    text = text[checkbox.end() :] if checkbox else text
    if not says_nothing(text) and not text.lower().startswith("none - "):
        yield checkbox.lastgroup if checkbox else None, text
