"""Turns one session's log into what the index stores. Runs in a worker, and hands back pages as it goes."""

import os
import pickle
from collections.abc import Iterator
from contextlib import closing

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...analysis.activity.extract import trace_of
from ...analysis.turns.extract import entry_of
from ...analysis.turns.facts import Outline, short_digest
from ...parsers.core.format import Log, Reader
from ...parsers.core.model import LogError
from ...parsers.registry import FORMATS
from ..base.errors import SondageError
from ..index.sqlite_store import Part, Store, compress, decode
from ..index.summary import Guide
from .page_writer import Page, Pager
from .summarise import has_conversation, offered_titles, summarise

_PAGES_A_MESSAGE = 6
_SLOW_TO_READ = 16 << 20  # bytes


class Job(Struct, array_like=True):
    sid: int
    log: Log
    key: str
    is_new: bool = False  # the index holds nothing of it


class Result(Struct, array_like=True):
    """How a job ended. With no summary, the log holds no session."""

    summary: bytes | None = None
    parts: dict[Part, bytes] = {}
    dropped_pages: list[int] = []
    offered_titles: bytes | None = None
    problem: str | None = None


class Update(Struct, array_like=True):
    sid: int
    pages: list[Page]
    result: Result | None = None  # on a job's last update
    starts_over: bool = False  # whatever came before for this session is void


def digest(job: Job, store: Store) -> Iterator[Update]:
    try:
        reader = None if job.is_new else _resumed_reader(job, store)
        with closing(Pager(store, job.sid, job.is_new, resuming=reader is not None)) as pager:
            yield from _digest(job, store, reader, pager)
    except SondageError:
        raise
    except Exception as error:  # one log must not keep all the others out of the index
        yield Update(job.sid, [], Result(problem=explain(error)))


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory to read it"
    return str(error) if isinstance(error, LogError) else f"its parser failed ({type(error).__name__}: {error})"


def _digest(job: Job, store: Store, reader: Reader | None, pager: Pager) -> Iterator[Update]:
    if reader:
        outline = decode(store.part(job.sid, "outline") or b"", Outline)
        before = decode(store.part(job.sid, "guide") or b"", Guide)
    else:
        reader, outline, before = FORMATS[job.log.agent].reader(job.log, job.key), Outline(), Guide()
    out, entries = reader.out, outline.entries
    out.recall = pager.recall
    pages: list[Page] = []
    more = True
    while more:
        out.fresh = {}
        more = reader.read()
        for number, turn in sorted(out.fresh.items()):
            entry = entry_of(turn, out.info.id, number, entries[number - 2] if number > 1 else None)
            entries[number - 1 : number] = [entry]
        for page in pager.pack(out.fresh, out.count):
            if len(pages) == _PAGES_A_MESSAGE:
                yield Update(job.sid, pages)
                pages = []
            pages.append(page)
    # Most logs never grow again, so one gets a checkpoint only once it has, or if a second reading would be felt.
    has_checkpoint = (not job.is_new or job.log.size > _SLOW_TO_READ) and reader.make_checkpoint()
    if not has_conversation(entries):
        yield Update(job.sid, [], Result(offered_titles=offered_titles(out), problem=_why_empty(reader)))
        return
    session, guide = summarise(job.sid, job.log, out, entries, lambda n: out.fresh.get(n) or pager.recall(n), before)
    session.revision = int.from_bytes(os.urandom(4))
    outline.replies = [replace(reply, id=short_digest(reply.id)) for reply in out.replies.values()]
    parts: dict[Part, bytes] = {
        "guide": compress(msgspec.msgpack.encode(guide)),
        "outline": compress(msgspec.msgpack.encode(outline)),
        "trace": compress(msgspec.msgpack.encode(trace_of(entries, guide.troubles))),
    }
    if has_checkpoint:
        parts["checkpoint"] = compress(pickle.dumps(reader))
    yield Update(job.sid, pages, Result(msgspec.msgpack.encode(session), parts, pager.dropped(), offered_titles(out)))


def _resumed_reader(job: Job, store: Store) -> Reader | None:
    checkpoint = store.part(job.sid, "checkpoint")
    if checkpoint is None:
        return None
    reader: Reader = pickle.loads(checkpoint)  # written by this very code, into a folder that only this user can open
    if not reader.can_resume(job.log):
        return None
    reader.log = job.log
    return reader


def _why_empty(reader: Reader) -> str | None:
    """A log with no conversation is usually just unused, but it may be one that we no longer understand."""
    info = reader.out.info
    if info.unknown_records:
        return f"no conversation found, only unknown records ({', '.join(info.unknown_records)}): a new format?"
    return f"no conversation found; {info.damaged_lines} damaged lines" if info.damaged_lines else None
