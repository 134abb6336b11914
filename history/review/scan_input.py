"""The sessions that `sondage scan --json` named."""

import json
from typing import BinaryIO

import msgspec
from msgspec import Struct

from ..base.errors import BadInput
from ..index.summary import Session
from ..sessions.catalog import Catalog

LARGEST_INPUT = 20 << 20  # bytes


class ScannedSession(Struct, frozen=True):
    session_id: str
    agent: str | None = None


class _ScanScope(Struct):
    project: str | None = None
    widened: bool = True  # release 0.1.0 did not say


class ScanInput(Struct):
    session_hotspots: list[ScannedSession]
    scope: _ScanScope | None = None

    @property
    def is_widened(self) -> bool:
        """Whether the scan may have taken in every project unasked."""
        return self.scope is not None and self.scope.project is None and self.scope.widened


def read_scan(file: BinaryIO) -> ScanInput:
    data = file.read(LARGEST_INPUT + 1)
    if len(data) > LARGEST_INPUT:
        raise BadInput(f"--input is larger than {LARGEST_INPUT >> 20} MB.")
    try:
        return msgspec.convert(json.loads(data), ScanInput)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        reason = error if data.strip() else "it is empty"
        raise BadInput(f"--input takes what `sondage scan --json` prints, and this is not it: {reason}.") from None


def sessions_named(catalog: Catalog, hotspots: list[ScannedSession]) -> tuple[list[Session], list[str]]:
    """The sessions in the order given, and why any could not be found. It is an error to find none of them."""
    found: dict[tuple[str, str], Session] = {}
    problems = []
    for each in hotspots:
        try:
            session = catalog.by_key.get((each.agent or "", each.session_id)) or catalog.find(each.session_id)
            found[session.key] = session
        except BadInput as error:
            problems.append(str(error))
    if problems and not found:
        raise BadInput(problems[0])
    return list(found.values()), problems
