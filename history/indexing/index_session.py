"""Turns one session's log into what the index stores. Runs in a worker, and hands back pages as it goes."""

import os
import pickle
from collections.abc import Iterator
from contextlib import closing

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...analysis.activity.extract import activity_of
from ...analysis.activity.model import Activity
from ...analysis.text.hashing import short_hash
from ...analysis.turns.extract import update_entries
from ...analysis.turns.facts import Outline
from ...parsers.core.format import Log, Reader
from ...parsers.core.model import LogError, Turn
from ...parsers.registry import FORMATS
from ..base.errors import SondageError
from ..index.sqlite_store import IndexStore, PartName, compress, decode
from ..index.summary import SessionMap
from .page_writer import PackedPage, PageWriter
from .summarise import has_conversation, offered_titles, summarise

_PAGES_A_MESSAGE = 6
_SLOW_TO_READ = 16 << 20  # bytes


class Job(Struct, array_like=True):
    sid: int
    log: Log
    key: str
    is_new: bool = False  # the index holds nothing of it


class JobResult(Struct, array_like=True):
    """How a job ended. With no summary, the log holds no session."""

    summary: bytes | None = None
    parts: dict[PartName, bytes] = {}
    dropped_pages: list[int] = []
    offered_titles: bytes | None = None
    problem: str | None = None


class Update(Struct, array_like=True):
    sid: int
    pages: list[PackedPage]
    result: JobResult | None = None  # on a job's last update
    starts_over: bool = False  # whatever came before for this session is void


def index_session(job: Job, store: IndexStore) -> Iterator[Update]:
    try:
        reader = None if job.is_new else _resumed_reader(job, store)
        with closing(PageWriter(store, job.sid, job.is_new, resuming=reader is not None)) as pager:
            yield from _read_into_pages(job, store, reader, pager)
    except SondageError:
        raise
    except Exception as error:  # one log must not keep all the others out of the index
        yield Update(job.sid, [], JobResult(problem=explain(error)))


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, MemoryError):
        return "there was not enough memory to read it"
    return str(error) if isinstance(error, LogError) else f"its parser failed ({type(error).__name__}: {error})"


def _read_into_pages(job: Job, store: IndexStore, reader: Reader | None, pager: PageWriter) -> Iterator[Update]:
    if reader:
        outline = decode(store.part(job.sid, "outline") or b"", Outline)
        before = decode(store.part(job.sid, "session_map") or b"", SessionMap)
        activity = decode(store.part(job.sid, "activity") or b"", Activity)
    else:
        reader, outline, before = FORMATS[job.log.agent].reader(job.log, job.key), Outline(), SessionMap()
        activity = Activity()
    out, entries = reader.out, outline.entries
    out.recall = pager.recall
    pages: list[PackedPage] = []
    more = True
    while more:
        out.fresh = {}
        more = reader.read()
        update_entries(entries, out.fresh, pager.recall, out.info.id)
        for page in pager.pack(out.fresh, out.count):
            if len(pages) == _PAGES_A_MESSAGE:
                yield Update(job.sid, pages)
                pages = []
            pages.append(page)
    # Most logs never grow again, so one gets a checkpoint only once it has, or if a second reading would be felt.
    has_checkpoint = (not job.is_new or job.log.size > _SLOW_TO_READ) and reader.make_checkpoint()
    if not has_conversation(entries):
        yield Update(job.sid, [], JobResult(offered_titles=offered_titles(out), problem=_why_empty(reader)))
        return

    def turn_at(number: int) -> Turn:
        return out.fresh.get(number) or pager.recall(number)

    session, session_map = summarise(job.sid, job.log, out, entries, turn_at, before)
    session.revision = int.from_bytes(os.urandom(4))
    outline.replies = [replace(reply, id=short_hash(reply.id)) for reply in out.replies.values()]
    parts: dict[PartName, bytes] = {
        "session_map": compress(msgspec.msgpack.encode(session_map)),
        "outline": compress(msgspec.msgpack.encode(outline)),
        "activity": compress(msgspec.msgpack.encode(activity_of(entries, session_map.troubles, turn_at, activity))),
    }
    if has_checkpoint:
        parts["checkpoint"] = compress(pickle.dumps(reader))
    yield Update(
        job.sid, pages, JobResult(msgspec.msgpack.encode(session), parts, pager.dropped(), offered_titles(out))
    )


def _resumed_reader(job: Job, store: IndexStore) -> Reader | None:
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
