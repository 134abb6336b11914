"""Writing logs of JSON lines, and checks that hold for any reader of them."""

import itertools
import json
import pickle
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
from hypothesis import strategies as st

from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.core.model import Edit, LogError, Reply, SessionInfo, Turn
from sondage.parsers.registry import FORMATS
from support.parsing import read_whole

from .parsing import read_home

# What every format's sample session says, and the file that it changes.
PROMPT, REPLY, PRUNE = "Why does the pruning job stall?", "The limit was too low.", "/src/orchard/jobs/prune.py"
_serial = itertools.count(1)


class LineLog:
    """Each method appends to the file and returns the log, so that a conversation reads as one chain."""

    path: Path

    def __init__(self):
        self.clock = datetime(2026, 5, 4, 9, tzinfo=UTC) + timedelta(milliseconds=next(_serial))
        self.records = []

    def tick(self, seconds=20):
        self.clock += timedelta(seconds=seconds)
        return self.clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def new_id(self):
        """A version 7 UUID, which starts with the time."""
        return str(uuid.UUID(int=int(self.clock.timestamp() * 1000) << 80 | 7 << 76 | 2 << 62 | next(_serial)))

    def write(self, record):
        self.records.append(record)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(record if isinstance(record, bytes) else json.dumps(record).encode() + b"\n")
        return self


def only_session(home, agent, env=None):
    [session] = read_home(home, agent, env)
    return session


def said(turns):
    return [(turn.role or turn.kind, turn.call.subject if turn.call else turn.text) for turn in turns]


def statuses(turns):
    return [turn.call.status for turn in turns if turn.call]


def tokens(out):
    return [(reply.input, reply.output, reply.cache_read, reply.cache_write) for reply in out.replies.values()]


def assert_is_the_sample(turns, reading=PRUNE, has_results=True):
    """`reading` is the subject of the call that reads the file."""
    calls = [("tool", subject) for subject in (reading, PRUNE, "pytest -q")]
    assert said(turns) == [("prompt", PROMPT), *calls, ("agent", REPLY)]
    assert statuses(turns) == (["ok", "ok", "failed"] if has_results else ["unknown"] * 3)
    assert (turns[2].call.kind, turns[2].call.edits) == ("edit", (Edit(PRUNE, "limit = 1", "limit = 5"),))


def assert_reads_alike_as_it_grows(home, agent):
    """Append the log a line at a time, with a checkpoint after each, as the index does."""
    [log] = FORMATS[agent].find(Home(home), LogFinder())
    whole, whole_turns = read_whole(log)
    lines = Path(log.path).read_bytes().splitlines(keepends=True)
    reader, stored = FORMATS[agent].reader(log, ""), {}
    for count in range(1, len(lines) + 1):
        Path(log.path).write_bytes(b"".join(lines[:count]))
        more = True
        while more:
            reader.out.recall = lambda number: msgspec.msgpack.decode(stored[number], type=Turn)
            more = reader.read()
            stored.update((number, msgspec.msgpack.encode(turn)) for number, turn in reader.out.fresh.items())
            reader = pickle.loads(pickle.dumps(reader))
    assert [msgspec.msgpack.decode(stored[number], type=Turn) for number in sorted(stored)] == whole_turns
    assert (reader.out.info, reader.out.replies) == (whole.info, whole.replies)


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=3,
)


def _slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _slots(value[key])


def mutated(data, records):
    """A copy with some values, at any depth, replaced by others of the log or by any JSON."""
    records = json.loads(json.dumps(records))
    slots = list(_slots(records))
    values = st.sampled_from([json.dumps(holder[key]) for holder, key in slots]).map(json.loads)
    changes = st.tuples(st.integers(0, len(slots) - 1), _JSON | values)
    for position, value in data.draw(st.lists(changes, min_size=5, max_size=40)):
        holder, key = slots[position]
        holder[key] = value
    return records


def assert_reads_soundly(home, agent):
    """The log is refused with a cause, or all that it gives is well typed and within the transcript."""
    try:
        out, turns = only_session(home, agent)
    except LogError as error:
        assert str(error).startswith("not a ")
        return
    assert_sound(out, turns)


def assert_sound(out, turns):
    whole = (turns, list(out.replies.values()), out.info)
    kinds = tuple[list[Turn], list[Reply], SessionInfo]
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(whole), type=kinds) == whole
    uids = [turn.uid for turn in turns if turn.uid]
    assert len(uids) == len(set(uids))
    assert all(1 <= first <= last <= len(turns) for first, last in out.info.abandoned)


def rewrite(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
