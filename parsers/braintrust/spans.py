"""Puts a trace's spans in the order in which they happened, and divides them among its sessions."""

from collections import defaultdict

from msgspec import Struct

from ..core.json_values import Record, as_record, as_text, epoch_time, iso_time


class TraceSpan(Struct):
    row: Record
    line: int
    id: str
    kind: str
    name: str
    metadata: Record
    time: float | None
    group: int = 0  # the line of the nearest task span above it: a turn, a subagent or the session
    aside: bool = False

    @property
    def is_subagent(self) -> bool:
        return self.kind == "task" and (self.name.startswith("subagent:") or "agent_id" in self.metadata)


def parents_of(row: Record) -> list[str]:
    parents = row.get("span_parents")
    return [each for each in parents if isinstance(each, str)] if isinstance(parents, list) else []


def sessions_among(rows: dict[int, Record], trace_name: str) -> dict[str, list[TraceSpan]]:
    """Each session's spans, a parent before its children and siblings by time."""
    spans = sorted((_span(row, line) for line, row in rows.items() if row), key=_moment)
    named = {as_text(span.metadata.get("session_id")) for span in spans} - {""}
    children, present = defaultdict(list), {_link(span) for span in spans}
    for span in spans:
        children[next((parent for parent in parents_of(span.row) if parent in present), "")].append(span)

    sessions: dict[str, list[TraceSpan]] = defaultdict(list)
    placed: set[int] = set()
    for top in (*children.pop("", ()), *spans):  # the second pass finds spans whose parents form a ring
        if top.line in placed:
            continue
        if named and _link(top) == top.row.get("root_span_id"):
            owner = ""  # an outside span, unless it names a session itself
        else:
            owner = min(named) if len(named) == 1 else as_text(top.row.get("root_span_id")) or trace_name
        pending = [(top, owner)]
        while pending:
            span, owner = pending.pop()
            if span.line in placed:
                continue
            placed.add(span.line)
            if owner := as_text(span.metadata.get("session_id")) or owner:
                sessions[owner].append(span)
            for child in reversed(children.pop(_link(span), [])):
                child.group = span.line if span.kind == "task" else span.group
                child.aside = span.aside or child.is_subagent
                pending.append((child, owner))
    return sessions


def _link(span: TraceSpan) -> str:
    return as_text(span.row.get("span_id")) or span.id or f"line {span.line}"


def _span(row: Record, line: int) -> TraceSpan:
    attributes, metrics = as_record(row.get("span_attributes")), as_record(row.get("metrics"))
    time = epoch_time(metrics.get("start")) or epoch_time(metrics.get("end")) or iso_time(row.get("created"))
    kind, name = as_text(attributes.get("type")) or "task", as_text(attributes.get("name"))
    span_id = as_text(row.get("id")) or as_text(row.get("span_id"))
    span = TraceSpan(row, line, span_id, kind, name, as_record(row.get("metadata")), time)
    span.aside = span.is_subagent
    return span


def _moment(span: TraceSpan) -> tuple[float, bool, int, int, float, int]:
    """Older traces count whole seconds, so ties are common. A later request has a longer history."""
    history, number = span.row.get("input"), span.name.removeprefix("Turn ")
    return (
        span.time or 0,
        span.kind != "task",
        int(number) if number.isdecimal() and len(number) < 10 else 0,
        len(history) if span.kind == "llm" and isinstance(history, list) else 0,
        iso_time(span.row.get("created")) or 0,
        span.line,
    )
