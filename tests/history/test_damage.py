"""Damaged state and hostile logs: the cause is named, and everything else still works."""

import gc
import json
import os
import random
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
import zstandard

from sondage.history.base.app_dirs import AppDirs
from sondage.history.base.errors import SondageError
from sondage.history.sources import homes
from sondage.history.sources.archive_layout import COPY, Mirror
from sondage.parsers.core import jsonl
from support.asking import flag, hits, places, sessions
from support.claude_log import ClaudeLog
from support.command import fresh_cache, json_of, sondage, text_of
from support.faults import build_folder, finish, index_contents, permissions_enforced, read_only, start


@pytest.fixture
def log(home):
    return ClaudeLog(home).prompt("graft the medlar").reply("Grafted in spring.")


def skipped():
    return {each["path"]: each["reason"] for each in json_of("doctor")["skipped"]}


def scribble(path):
    data = bytearray(path.read_bytes())
    middle = len(data) // 3
    data[middle : middle + 12] = random.Random(1).randbytes(12)[: len(data) - middle]
    path.write_bytes(data)


HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "garbage": lambda path: path.write_bytes(random.Random(0).randbytes(path.stat().st_size)),
    "scribbled": scribble,
}
FILES = ["current", "index.sqlite", "meta.json", ".managed.json", "*.term", "*.idx", "*.pos", "*.fast", "*.fieldnorm"]


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", [*FILES, "*.store"])
def test_a_damaged_index_file_is_rebuilt_unasked(log, name, harm):
    text_of("index")
    gc.collect()  # closes the database, as the end of a real command does
    (path,) = build_folder().parent.rglob(name)
    HARMS[harm](path)
    assert places('"graft the medlar"') == [(log.id, 1)]
    assert places("sprnig") == [(log.id, 2)]
    log.prompt("another medlar")
    assert sorted(places("medlar")) == [(log.id, 1), (log.id, 3)]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM meta",
        "DROP TABLE words",
        "UPDATE pages SET data = x'00'",
        "UPDATE parts SET data = substr(data, 1, 20)",
        "UPDATE sessions SET summary = x'c1'",
    ],
)
def test_damage_inside_the_database_is_rebuilt_and_keeps_flags(log, statement):
    flag(log, 2, note="mine")
    with closing(sqlite3.connect(build_folder() / "index.sqlite")) as connection, connection:
        connection.execute(statement)
    assert [turn["text"] for turn in json_of("context", log.id, "--grep", "spring")["turns"]][1] == "Grafted in spring."
    assert [(each["turn"], each["note"]) for each in json_of("flags")["flags"]] == [(2, "mine")]


def test_the_terms_folder_may_vanish(log):
    text_of("index")
    shutil.rmtree(build_folder() / "terms")
    assert places("medlar", "--no-refresh") == [(log.id, 1)]


def test_two_versions_keep_their_own_indexes_until_one_goes_unused(log, monkeypatch):
    text_of("index")
    old = build_folder()
    monkeypatch.setattr(homes, "index_version", lambda: "0ddba11")
    assert places("medlar", "--no-refresh") == [(log.id, 1)]
    assert build_folder() != old and old.exists()
    os.utime(old.parent, (0, time.time() - 8 * 24 * 3600))
    text_of("index", "--rebuild")
    assert not old.parent.exists()


def spoil_schema(path):
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xffABLE"))


def test_a_schema_that_is_not_text_is_rebuilt(log):
    text_of("index")
    gc.collect()
    spoil_schema(build_folder() / "index.sqlite")
    assert places("medlar") == [(log.id, 1)]


def make_newer(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [(HARMS["garbage"], "damaged"), (HARMS["halved"], "damaged"), (spoil_schema, "damaged"), (make_newer, "newer")],
)
def test_an_unusable_user_database_is_named_and_never_overwritten(log, harm, cause):
    flag(log, 1)
    path = AppDirs.of_user().data / "sondage.sqlite"
    harm(path)
    held = path.read_bytes()
    listing, searching = sondage("flags"), sondage("search", "medlar")
    assert listing.code == 1 and cause in listing.err and str(path) in listing.err
    assert searching.code == 0 and "medlar" in searching.out and cause in searching.err
    with pytest.raises(SondageError, match=cause):
        flag(log, 2)
    text_of("index", "--rebuild")
    assert path.read_bytes() == held


def test_flagging_into_a_read_only_folder_says_so(log):
    flag(log, 1)
    with read_only(AppDirs.of_user().data):
        with pytest.raises(SondageError, match=r"sondage\.sqlite.*readonly"):
            flag(log, 2)
        assert json_of("flags")["total"] == 1


@pytest.fixture(params=["parsed again", "resumable"])
def either_way(request, monkeypatch):
    if request.param == "resumable":
        monkeypatch.setattr(jsonl, "CHECKPOINT_SIZE", 0)


@pytest.mark.usefixtures("either_way")
class TestChangedLog:
    def test_truncated(self, log):
        text_of("index")
        log.path.write_bytes(log.path.read_bytes().splitlines(keepends=True)[0])
        assert not hits("spring") and sessions()[0]["turns"] == 1

    @pytest.mark.parametrize("word", ["damson", "elderberry"], ids=["same size", "longer"])
    def test_replaced(self, log, word):
        text_of("index")
        log.path.write_text(log.path.read_text().replace("medlar", word))
        assert places(word) == [(log.id, 1)] and not hits("medlar")

    def test_moved(self, log):
        flag(log, 2)
        moved = log.path.parent.rename(log.path.parent.with_name("elsewhere")) / log.path.name
        assert [hit["path"] for hit in hits("medlar")] == [str(moved)]
        assert json_of("flags")["flags"][0]["turn"] == 2

    def test_deleted_while_open(self, log):
        cache = fresh_cache()
        session = cache.catalog.find(log.id)
        log.path.unlink()
        assert not sessions() and not hits("medlar")
        assert cache.turn(session, 1) is None

    def test_a_torn_last_line_is_read_once_it_is_whole(self, log):
        whole = log.prompt("and the loquat").path.read_bytes()
        log.path.write_bytes(whole[:-30])
        assert (sessions()[0]["turns"], sessions()[0]["damaged_lines"]) == (2, 1)
        log.write(whole[-30:])
        assert places("loquat") == [(log.id, 3)] and sessions()[0]["damaged_lines"] == 0


@pytest.mark.parametrize("what", ["file", "folder"])
def test_what_cannot_be_opened_is_named_and_read_once_it_can(log, home, what):
    shut = ClaudeLog(home, cwd="/src/shed").prompt("hidden persimmon")
    path = shut.path if what == "file" else shut.path.parent
    path.chmod(0)
    with permissions_enforced():
        assert skipped() == {str(path): "Permission denied"}
        assert "1 log could not be read" in sondage("list").err and len(sessions()) == 1
    path.chmod(0o700)
    assert hits("persimmon") and not skipped()


def test_links_that_loop_or_dangle(log, home):
    folder = log.path.parent
    for name, target in {"up": "..", "self": "self", "top": home, "a.jsonl": "a.jsonl", "b.jsonl": "gone"}.items():
        (folder / name).symlink_to(target)
    (folder / "folder.jsonl").mkdir()
    assert places("medlar") == [(log.id, 1)]
    assert sorted(skipped()) == [str(folder / "a.jsonl"), str(folder / "b.jsonl")]


def test_a_linked_folder_is_followed(log, scratch):
    folder = log.path.parent
    folder.symlink_to(folder.rename(scratch / "other disk"))
    assert places("medlar") == [(log.id, 1)]


def test_only_a_name_that_is_not_text_is_refused(scratch):
    wide = ClaudeLog(scratch / "山田\u3000太郎").prompt("hello")
    os.link(wide.path, wide.path.with_name("caf\udce9.jsonl"))
    report = json_of("doctor", "--home", scratch / "山田\u3000太郎")
    assert report["folders"][0]["sessions"] == 1 and "not valid text" in report["skipped"][0]["reason"]


def test_a_named_pipe_is_not_waited_for(log):
    os.mkfifo(log.path.with_name("pipe.jsonl"))
    assert len(sessions()) == 1


def test_a_very_long_line_is_kept_and_searchable_to_its_end(log):
    log.shell("cat dump", "rowan " + "filler " * 400_000 + "sloe").prompt("afterwards")
    assert places("rowan") == places("sloe") == [(log.id, 3)] and places("afterwards") == [(log.id, 4)]
    assert len(text_of("expand", f"{log.id}:3")) < 10_000
    assert text_of("expand", f"{log.id}:3", "-C", 0, "--max-chars", 0).rstrip().endswith("sloe")


def test_a_line_past_the_limit_becomes_an_event(log, monkeypatch):
    monkeypatch.setattr(jsonl, "LINE_LIMIT", jsonl.MB)
    log.reply("x" * 3 * jsonl.MB).prompt("afterwards")
    turns = json_of("expand", log.id)["turns"]
    assert [(turn["kind"], turn["line"]) for turn in turns[2:]] == [("event", 3), ("human", 4)]
    assert "longer than 1 MB" in turns[2]["text"] and sessions()[0]["damaged_lines"] == 1


@pytest.mark.parametrize("depth", [500, 10_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_costs_one_line_at_most(log, depth, opening, closing):
    block = {"type": "tool_use", "id": "t", "name": "Deep", "input": {"value": "HERE"}}
    line = json.dumps({"type": "assistant", "message": {"content": [block]}})
    log.write(line.replace('"HERE"', opening * depth + "1" + closing * depth).encode() + b"\n").prompt("afterwards")
    assert places("afterwards") == [(log.id, 4)]
    assert sessions()[0]["damaged_lines"] == (depth > 1024)


def test_a_file_of_noise_is_named(log):
    noise = log.path.with_name("noise.jsonl")
    noise.write_bytes(b"\xff\x00 not json\n" * 5000)
    assert "not a log of JSON lines" in skipped()[str(noise)] and len(sessions()) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [(zstandard.compress(bytes(1 << 24)) * 4000, "unpacks to more than"), (b"no zstd at all", "not a readable zstd")],
    ids=["endless", "garbage"],
)
def test_a_bad_zst_is_refused(log, data, cause):
    text_of("archive")
    copy = Mirror(AppDirs.of_user(), "claude").stem(str(log.path.with_name("bomb.jsonl"))) + COPY
    with open(copy, "wb") as file:
        file.write(data)
    assert cause in skipped()[copy] and len(sessions()) == 1


def test_a_removed_working_folder_is_no_failure(log, scratch, monkeypatch):
    (scratch / "worktree").mkdir()
    monkeypatch.setenv("PWD", str(scratch / "worktree"))
    code, out, errors = finish(start("list", first="import os; os.rmdir(os.getcwd())", cwd=scratch / "worktree"))
    assert (code, errors) == (0, "") and "medlar" in out


@pytest.mark.parametrize("command", ["index", "doctor"])
@pytest.mark.parametrize("suffix", ["idx", "pos", "term"])
def test_a_flipped_bit_in_the_terms_is_found_by_its_checksum(log, command, suffix):
    before = index_contents()
    assert "Rebuilding" not in sondage(command).err
    (path,) = (build_folder() / "terms").glob(f"*.{suffix}")
    data, times = path.read_bytes(), path.stat()
    with path.open("r+b") as file:  # in place, as this process may still have it mapped
        file.write(bytes([data[0] ^ 1]) + data[1:])
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "a checksum is wrong" in sondage(command).err
    assert index_contents() == before
