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


class _Scan(Struct):
    session_hotspots: list[ScannedSession]


def read_hotspots(file: BinaryIO) -> list[ScannedSession]:
    data = file.read(LARGEST_INPUT + 1)
    if len(data) > LARGEST_INPUT:
        raise BadInput(f"--input is larger than {LARGEST_INPUT >> 20} MB.")
    try:
        return msgspec.convert(json.loads(data), _Scan).session_hotspots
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
