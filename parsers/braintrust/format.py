"""Imported Braintrust traces: one file of raw spans a trace, as `sondage import braintrust` keeps them."""

from collections.abc import Iterable
from pathlib import Path

from ..core.format import Format, Home, Log, LogFinder, Reader
from ..core.json_values import Record, as_record, embedded_json
from ..core.model import LogError
from .spans import sessions_among


def trace_folder(imports: Path) -> Path:
    """Imports are the user's data: a different layout must go in a new folder, and this one stay readable."""
    return imports / "braintrust" / "v1"


class Braintrust(Format):
    name = "braintrust"
    label = "Braintrust"
    rule_file, fallback_rule_file, imports_rule_files = "CLAUDE.md", "AGENTS.md", True  # its traces are Claude Code's
    imported = True

    def roots(self, home: Home) -> list[Path]:
        return [trace_folder(home.path)]

    def find(self, home: Home, finder: LogFinder) -> Iterable[Log]:
        return finder.logs(self.name, finder.files(trace_folder(home.path), ".jsonl"))

    def sessions_in(self, log: Log) -> dict[str, str]:
        return dict.fromkeys(sessions_among(_read_rows(log.path), Path(log.path).stem), log.stamp)

    def reader(self, log: Log, key: str) -> "BraintrustReader":
        return BraintrustReader(log, key, key)


class BraintrustReader(Reader):
    def read(self) -> bool:
        from .reader import write_session

        rows = _read_rows(self.log.path)
        write_session(self.out, sessions_among(rows, Path(self.log.path).stem).get(self.key, []))
        for line in (line for line, row in rows.items() if not row):
            self.out.damage(f"Line {line} is damaged and was skipped.", line)
        return False


def _read_rows(path: str) -> dict[int, Record]:
    """By line. A damaged line is an empty row."""
    with open(path, "rb") as file:
        rows = {line: as_record(embedded_json(data)) for line, data in enumerate(file, 1) if not data.isspace()}
    if rows and not any(rows.values()):
        raise LogError("not a trace: no line holds a span")
    return rows
