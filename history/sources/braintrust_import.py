"""Keeps imported Braintrust traces: one file a trace, one raw span a line, each span in its newest version."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from ...parsers.braintrust.format import trace_folder
from ...parsers.braintrust.spans import parents_of
from ...parsers.core.json_values import Record, as_record, as_text, embedded_json
from ..base.app_dirs import private_folder, replacing
from ..base.errors import SondageError, describe
from .braintrust_export import export_files, export_rows

_BATCH = 250  # rows; a model span repeats the whole history, and can be megabytes long
_SMALL_TRACE, _MOST_WAITING = 1 << 20, 100 << 20  # bytes
_Change = Literal["new", "updated", "unchanged"]


class ImportReport(Struct):
    """What an import met. A span that came several times counts once."""

    traces: int
    new_spans: int
    updated_spans: int
    unchanged_spans: int
    warnings: list[str]


def import_braintrust_file(file: Path, imports: Path) -> ImportReport:
    """Import an export, or a folder of its parts."""
    with _merging(imports) as merger:
        for part in export_files(file):
            rows = export_rows(part)
            while batch := list(islice(rows, _BATCH)):
                merger.add(batch)
        if not merger.spans and merger.skipped:
            raise SondageError(f"{file} holds no Braintrust spans: no row has a span_id or span_attributes.")
    return merger.report()


def import_braintrust_project(
    name: str, imports: Path, api_key: str, api_url: str | None = None, progress: Callable[[str], None] | None = None
) -> ImportReport:
    """Import a project's logs. What has come is kept if it stops; `progress` is given lines to show."""
    from .braintrust_api import BraintrustApi

    tell = progress or (lambda line: None)
    with _merging(imports) as merger, closing(BraintrustApi(api_key, api_url, tell)) as api:
        for project_id in api.project_ids(name):
            for page in api.pages(project_id):
                merger.add(page)
                tell(f"Fetched {merger.spans:,} spans")
    return merger.report()


@contextmanager
def _merging(imports: Path) -> Iterator["_Merger"]:
    merger = _Merger(trace_folder(imports))
    try:
        try:
            yield merger
        finally:
            merger.save_all()
    except (OSError, SondageError) as error:
        cause = f"Cannot import: {describe(error)}." if isinstance(error, OSError) else str(error)
        if merger.changes:
            raise SondageError(f"{cause} The {len(merger.changes):,} spans read until then are kept.") from error
        if isinstance(error, OSError):
            raise SondageError(cause) from error
        raise


class _Merger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.changes: dict[tuple[str, str], _Change] = {}  # by trace and span
        self.spans = self.skipped = 0
        self._waiting: dict[str, list[tuple[Record, bytes]]] = defaultdict(list)
        self._waiting_bytes: Counter[str] = Counter()
        self._unlinked = ""  # the stand-in trace for rows that name none
        self._span_counts: dict[str, int] = {}
        self._broken: set[str] = set()

    def add(self, rows: Iterable[Any]) -> None:
        """Saving rewrites a trace's file, so a long one waits until it can double: that keeps the work linear."""
        traces: set[str] = set()
        for row in rows:
            if (line := _line_of(row)) is None:
                self.skipped += 1
                continue
            if not (trace := as_text(row.get("root_span_id"))):
                trace = self._unlinked = self._unlinked or f"unlinked-{_digest(_identity(row, line).encode())}"
            self.spans += 1
            self._waiting[trace].append((row, line))
            self._waiting_bytes[trace] += len(line)
            traces.add(trace)
        for trace in traces:
            path = self._folder / _file_name(trace)
            if not path.exists() or path.stat().st_size <= max(_SMALL_TRACE, self._waiting_bytes[trace]):
                self._save(trace)
        if self._waiting_bytes.total() > _MOST_WAITING:
            self.save_all()

    def save_all(self) -> None:
        for trace in list(self._waiting):
            self._save(trace)

    def _save(self, trace: str) -> None:
        from filelock import FileLock

        with FileLock(private_folder(self._folder) / ".lock", mode=0o600):
            self._merge(trace, self._waiting[trace])
        del self._waiting[trace], self._waiting_bytes[trace]

    def _merge(self, trace: str, spans: list[tuple[Record, bytes]]) -> None:
        path = self._folder / _file_name(trace)
        held: dict[str, tuple[Record, bytes]] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            row = as_record(embedded_json(line))
            held[_identity(row, line)] = row, line
        changes: dict[tuple[str, str], _Change] = {}
        for row, line in spans:
            identity = _identity(row, line)
            before = changes.get((trace, identity)) or self.changes.get((trace, identity), "unchanged")
            if identity not in held or _is_newer(row, held[identity][0]):
                changes[trace, identity] = "new" if identity not in held or before == "new" else "updated"
                held[identity] = row, line
            else:
                self.changes.setdefault((trace, identity), changes.get((trace, identity), before))
        if changes:
            with replacing(path) as file:
                file.writelines(line + b"\n" for _, line in held.values())
        self.changes |= changes
        self._note_shape(trace, [row for row, _ in held.values()])

    def _note_shape(self, trace: str, rows: list[Record]) -> None:
        self._span_counts[trace] = len(rows)
        present = {as_text(row.get("span_id")) for row in rows}
        self._broken.discard(trace)
        for row in rows:
            # A session may hang under an outside span, which need not be in the same project.
            names_session = as_record(row.get("metadata")).get("session_id")
            if not names_session and (parents := parents_of(row)) and present.isdisjoint(parents):
                self._broken.add(trace)

    def report(self) -> ImportReport:
        alone = sum(count == 1 for trace, count in self._span_counts.items() if trace != self._unlinked)
        unlinked = self._span_counts.get(self._unlinked, 0)
        findings = {
            "Rows skipped because they are damaged or are not spans: {:,}.": self.skipped,
            "Traces of a single span, with no hierarchy below it: {:,}. An export of traces holds only such summaries;"
            " export spans to get the conversations.": alone,
            "Spans that name no trace: {:,}. The hierarchy is missing, so they are put in order of time.": unlinked,
            "Traces with part of their hierarchy missing: {:,}. They are shown as far as they go.": len(self._broken),
        }
        warnings = [text.format(count) for text, count in findings.items() if count]
        if not self.changes:
            warnings.append("There were no spans to import.")
        counts = Counter(self.changes.values())
        return ImportReport(len(self._span_counts), counts["new"], counts["updated"], counts["unchanged"], warnings)


def _line_of(row: Any) -> bytes | None:
    """A span as it is kept, or None if the row is none."""
    if not isinstance(row, dict):
        return None
    if not any(map(row.get, ("span_id", "root_span_id", "span_attributes"))) and not {"id", "input"} <= row.keys():
        return None
    try:
        return json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode()
    except RecursionError:
        return None


def _identity(row: Record, line: bytes) -> str:
    return as_text(row.get("id")) or as_text(row.get("span_id")) or _digest(line)


def _version(row: Record) -> int:
    digits = str(row.get("_xact_id"))
    return int(digits) if digits.isdecimal() and len(digits) < 40 else 0


def _is_newer(row: Record, held: Record) -> bool:
    """Where neither has a version, the later import wins."""
    return _version(row) > _version(held) or (_version(held) == 0 and row != held)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _file_name(trace: str) -> str:
    """An id is not trusted as a path. The hash keeps ids apart that differ only in case or in odd characters."""
    return f"{re.sub('[^a-z0-9]+', '-', trace.lower())[:60].strip('-') or 'trace'}-{_digest(trace.encode())}.jsonl"
