"""A deleted log's text leaves the files of the index."""

import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from sondage.history.base.app_dirs import AppDirs, private_folder
from sondage.history.index.sqlite_store import compress, scrub_mark
from sondage.history.index.term_index import open_terms
from sondage.history.indexing import refresh, scrub
from sondage.history.sources.homes import Homes
from support.archives import age
from support.asking import hits, places
from support.claude_log import ClaudeLog
from support.command import fresh_cache, text_of
from support.faults import build_folder

WORD = "zq81vvk3plum77"


@pytest.fixture
def other(home):
    return ClaudeLog(home).prompt("thin the plums").read("/src/orchard/a.py", "1\tquince = 1").reply("Thinned.")


@pytest.fixture
def log(home, other):
    return ClaudeLog(home).prompt(f"the gate code is {WORD}").reply("Noted.")


def traces():
    files = (path for path in AppDirs.of_user().cache.rglob("*") if path.is_file())
    found = [path.name for path in files if WORD[2:].encode() in path.read_bytes()]
    return [*found, "terms"] if open_terms(build_folder()).searcher().doc_freq("text", WORD) else found


def test_nothing_of_a_deleted_log_is_left_even_with_a_reader_open(log, other):
    reader = fresh_cache()
    assert reader.vocabulary() and traces()
    build = build_folder()
    log.path.unlink()
    assert places("quince") == [(other.id, 2)] and places("thinned", "from:agent") == [(other.id, 3)]
    assert traces() == [] and build_folder() == build


def test_a_large_index_is_scrubbed_after_the_answer(log, monkeypatch, detached):
    monkeypatch.setattr(refresh, "_QUICK_TO_SCRUB", 0)
    text_of("index")
    log.path.unlink()
    assert not hits(WORD) and traces() and len(detached) == 1
    text_of("index")
    assert traces() == [] and not scrub_mark(build_folder().parent).exists()


def test_a_forgotten_copy_leaves_nothing_of_itself_or_of_its_log(log):
    age(log, 40)
    text_of("index")
    log.path.unlink()
    assert hits(WORD)
    text_of("archive", "--forget", log.id)
    assert traces() == []


@pytest.mark.parametrize("event", ["purge", "hand-over", "move", "growth"])
def test_routine_changes_scrub_nothing(log, monkeypatch, event):
    monkeypatch.setattr(scrub, "scrub", lambda *_: pytest.fail("scrubbed"))
    age(log, 40)
    text_of("list" if event == "purge" else "index")
    if event == "move":
        log.path.parent.rename(log.path.parent.with_name("relocated"))
    elif event == "growth":
        log.prompt("more")
    else:
        log.path.unlink()
    text_of("index")
    assert bool(hits(WORD)) == (event != "purge")


@pytest.mark.parametrize("options", [[], ["--rebuild"]])
def test_other_indexes_that_hold_the_log_go_and_unrelated_ones_stay(log, home, scratch, options):
    ClaudeLog(scratch / "unrelated").prompt("other")
    for homes in (["--home", scratch / "unrelated"], ["--home", home, "--home", scratch / "work"], []):
        text_of("index", *homes)
    own = build_folder().parent
    shutil.copytree(own, own.with_name(own.name[:9] + "0ddba11"))
    log.path.unlink()
    text_of("index", *options)
    unrelated = Homes.of_homes(AppDirs.of_user(), [scratch / "unrelated"]).index_folder
    assert traces() == [] and set(own.parent.iterdir()) == {own, unrelated}


def test_its_vectors_go(log, other):
    library = fresh_cache().homes.name
    path = private_folder(AppDirs.of_user().cache / "vectors") / "model.sqlite"
    with closing(sqlite3.connect(path)) as file, file:
        file.executescript("CREATE TABLE vectors (key, data); CREATE TABLE listings (library, session, revision, data)")
        for key, (homes, each, data) in enumerate(
            [(library, log, WORD), ("gone", log, WORD), (library, other, "kept")]
        ):
            listing = compress(struct.pack("<qdq", 1, 0, key))
            file.execute("INSERT INTO listings VALUES (?, ?, 1, ?)", (homes, f"claude {each.id}", listing))
            file.execute("INSERT INTO vectors VALUES (?, ?)", (key, data))
    log.path.unlink()
    text_of("index")
    assert traces() == [] and b"kept" in path.read_bytes()
