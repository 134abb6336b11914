import os
import shutil

import pytest
import zstandard

from sondage.history.base.app_dirs import AppDirs
from support.archives import age, copies, copy_of, kept_files, spill
from support.asking import flag, hits, places, sessions
from support.claude_log import ClaudeLog
from support.command import json_of, text_of
from support.gemini_log import GeminiLog


@pytest.fixture
def log(home):
    return ClaudeLog(home).prompt("bottle the damsons").reply("Bottled.")


def archive():
    report = json_of("archive")
    return report["copied"], report["unchanged"]


def test_a_copy_is_the_log_compressed_and_private(log):
    archive()
    (copy,) = copies()
    assert zstandard.decompress(copy.read_bytes()) == log.path.read_bytes()
    data = AppDirs.of_user().data
    assert not any(path.stat().st_mode & 0o077 for path in (data, *data.rglob("*")))


def test_only_what_changed_is_copied(log, home):
    ClaudeLog(home).prompt("other")
    assert [archive(), archive()] == [(2, 0), (0, 2)]
    log.prompt("more")
    assert archive() == (1, 1)


def test_a_session_is_listed_once_before_and_after_its_log_goes(log):
    child = log.subagent("a1").prompt("find the sloes")
    child.path.with_suffix(".meta.json").write_text('{"description": "Forage"}')
    flag(log, 2)
    archive()
    before = sessions("--subagents")
    assert [hit["path"] for hit in hits("damsons")] == [str(log.path)]
    for path in (log.path, *child.path.parent.iterdir()):
        path.unlink()
    assert [each | {"path": ""} for each in sessions("--subagents")] == [each | {"path": ""} for each in before]
    assert places("damsons") == [(log.id, 1)] and places("sloes") == [("agent-a1", 1)]
    assert json_of("flags")["flags"][0]["turn"] == 2 and json_of("doctor")["archived_sessions"] == 2
    assert archive() == (0, 0) and len(copies()) == 2


def test_scope_options_narrow_what_is_copied(log, home):
    ClaudeLog(home, cwd="/src/shed").prompt("private")
    assert json_of("archive", "--agent", "gemini")["copied"] == 0
    text_of("archive", "--cwd", "/src/orchard")
    assert [copy.name for copy in copies()] == [f"{log.id}.jsonl.zst"]


def test_a_moved_log_is_not_doubled_by_its_copy(log):
    archive()
    log.path.parent.rename(log.path.parent.with_name("renamed"))
    assert places("damsons") == [(log.id, 1)]


@pytest.mark.parametrize("lines", [0, 1])
def test_a_shorter_log_never_replaces_its_copy(log, lines):
    archive()
    held = copies()[0].read_bytes()
    log.path.write_bytes(b"".join(log.path.read_bytes().splitlines(keepends=True)[:lines]))
    archive()
    assert copies()[0].read_bytes() == held and places('"bottled"') == [(log.id, 2)]


@pytest.mark.parametrize("keep", [0, 40])
def test_a_damaged_copy_is_made_again(log, keep):
    archive()
    copies()[0].write_bytes(copies()[0].read_bytes()[:keep])
    assert archive() == (1, 0)


def test_a_forgotten_session_goes_with_its_subagents_and_is_not_copied_again(log, home):
    log.subagent("a1").prompt("find the sloes")
    kept = ClaudeLog(home).prompt("other")
    archive()
    log.path.unlink()
    assert json_of("archive", "--forget", log.id)["removed"] == 2
    assert archive() == (0, 1) and [copy.name for copy in copies()] == [f"{kept.id}.jsonl.zst"]
    assert not hits("damsons", "--no-refresh")


def test_a_log_written_anew_leaves_its_earlier_copy_in_place(log):
    first = log.path.read_bytes()
    archive()
    log.path.unlink()
    log.prompt("start again").reply("A much longer answer than before. " * 50).prompt("and more")
    archive()
    assert {zstandard.decompress(copy.read_bytes()) for copy in copies()} == {first, log.path.read_bytes()}
    assert len(json_of("list")["sessions"]) == 1


def test_forgetting_a_session_deletes_its_earlier_copies_too(log):
    child = log.subagent("a1").prompt("find the sloes")
    archive()
    for each in (log, child):
        each.path.unlink()
        each.prompt("start again").reply("A much longer answer than before. " * 50)
    archive()
    assert len(copies()) == 4
    assert json_of("archive", "--forget", log.id)["removed"] == 4
    assert copies() == []


def test_a_forgotten_session_leaves_no_file_and_its_later_subagents_are_not_copied(log):
    spill(log, "a wasp in the press")
    archive()
    copies()[0].with_name(".sondage-x1.part").write_text("half a copy")
    text_of("archive", "--forget", log.id)
    log.subagent("late").prompt("find the sloes")
    assert archive() == (0, 0) and kept_files() == []


def test_forgetting_a_subagent_leaves_its_parent_the_side_files(log):
    child = spill(log.subagent("a1").prompt("find the sloes"), "sloes by the gate", log)
    spill(log, "a wasp in the press")
    archive()
    text_of("archive", "--forget", child.id)
    shutil.rmtree(log.path.parent)
    assert places("wasp") == [(log.id, 3)] and not hits("sloes")


def test_side_files_are_read_beside_the_copy_and_copied_again_when_they_alone_change(log, home):
    spill(log, "a wasp in the press")
    chat = GeminiLog(home).prompt("weigh the crop")
    saved = chat.project / "tool-outputs" / f"session-{chat.id[-8:]}" / "shell_1.txt"
    saved.parent.mkdir(parents=True)
    saved.write_text("forty crates")
    archive()
    next(log.path.with_suffix("").rglob("*.txt")).write_text("a hornet in the press")
    assert archive() == (1, 1)
    shutil.rmtree(log.path.parent)
    assert places("hornet") == [(log.id, 3)]
    assert (copy_of(chat).parents[1] / saved.relative_to(chat.project)).read_text() == "forty crates"


@pytest.mark.parametrize("command", ["archive", "index"])
@pytest.mark.parametrize("harm", [lambda data: data[: len(data) // 2], lambda data: data[:-900] + b"?" + data[-899:]])
def test_a_copy_that_is_cut_or_garbled_is_mended_though_its_time_is_right(log, command, harm):
    for _ in range(300):
        log.prompt(os.urandom(500).hex())
    archive()
    copy, state = copies()[0], copies()[0].stat()
    copy.write_bytes(harm(copy.read_bytes()))
    os.utime(copy, ns=(state.st_atime_ns, state.st_mtime_ns))
    text_of(command)
    assert [zstandard.decompress(each.read_bytes()) for each in copies()] == [log.path.read_bytes()]


@pytest.mark.parametrize("added", [1, 6])
def test_each_turn_of_a_rewritten_log_is_found_and_counted_once(log, added):
    opening = log.path.read_bytes()
    spill(log.prompt("label the jars").reply("Labelled."), "a wasp in the press")
    archive()
    log.path.write_bytes(opening)
    for number in range(added):
        log.prompt(f"strain batch {number}")

    def check():
        assert [len(hits(word)) for word in ("damsons", "jars", "wasp", "strain")] == [1, 1, 1, added]
        assert {hit["session"] for hit in hits("strain")} == {log.id} == {each["id"] for each in sessions()}
        assert json_of("analytics", "tokens", "--global")["totals"]["requests"] == 3

    check()
    assert archive() == (1, 0)
    check()
    shutil.rmtree(log.path.parent)
    check()


def test_a_copy_is_whole_again_once_the_log_that_displaced_it_is_gone(log):
    opening = log.path.read_bytes()
    log.prompt("label the jars")
    archive()
    log.path.write_bytes(opening)
    assert places("damsons") == [(log.prompt("strain it").id, 1)]
    log.path.unlink()
    assert places("damsons") == [(log.id, 1)] and places("jars") == [(log.id, 3)]


def test_a_document_that_grows_has_one_copy_and_one_that_loses_turns_has_two(home):
    chat = GeminiLog(home, "json").prompt("weigh the crop")
    archive()
    chat.prompt("count the crates")
    assert archive() == (1, 0) and len(copies()) == 1
    del chat.records[1:]
    chat.prompt("sell")
    assert archive() == (1, 0) and len(copies()) == 2
    chat.path.unlink()
    assert [len(hits(word)) for word in ("weigh", "crates", "sell")] == [1, 1, 1]


@pytest.mark.parametrize("has_other_logs", [True, False])
def test_copies_follow_a_named_home_that_moves_and_no_other(scratch, has_other_logs):
    log = ClaudeLog(scratch / "old").prompt("bottle the damsons")
    if has_other_logs:
        ClaudeLog(scratch / "old").prompt("other")
    ClaudeLog(scratch / "unrelated").prompt("other")
    text_of("archive", "--home", scratch / "old")
    log.path.unlink()
    (scratch / "old").rename(scratch / "new")
    assert places("damsons", "--home", scratch / "new") == [(log.id, 1)]
    assert not hits("damsons", "--home", scratch / "unrelated") and not hits("damsons")
    assert str(scratch / "old") in text_of("doctor")
    text_of("index", "--home", scratch / "new")
    shutil.rmtree(scratch / "new" / ".claude")
    assert places("damsons", "--home", scratch / "new") == [(log.id, 1)]


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_copies_follow_the_users_own_home(log, home, scratch, monkeypatch, move):
    other = age(ClaudeLog(home).prompt("other"), 10)
    age(log, 40)
    text_of("index")
    log.path.unlink()
    monkeypatch.setenv("HOME", str(move(home, scratch / "laptop")))
    text_of("index")
    assert places("damsons") == [(log.id, 1)] and places("other") == [(other.id, 1)] and len(copies()) == 2


@pytest.mark.parametrize("data", [None, b"\xc1garbage"])
def test_without_its_register_the_archive_is_whole(log, data):
    age(log, 10)
    text_of("index")
    register = next(AppDirs.of_user().data.rglob("register"))
    register.write_bytes(data) if data else register.unlink()
    log.path.unlink()
    text_of("index")
    assert places("damsons") == [(log.id, 1)]
