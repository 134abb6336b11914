import os
import time

import pytest
import zstandard

from sondage.history.base.app_dirs import AppDirs
from sondage.history.sources.archive_layout import archive_folder
from support.asking import flag, hits, places, sessions
from support.claude_log import ClaudeLog
from support.command import json_of, text_of


@pytest.fixture
def log(home):
    return ClaudeLog(home).prompt("bottle the damsons").reply("Bottled.")


def copies():
    return sorted(archive_folder(AppDirs.of_user()).rglob("*.zst"))


def archive():
    report = json_of("archive")
    return report["copied"], report["unchanged"]


def test_a_copy_is_the_log_compressed_and_private(log):
    archive()
    (copy,) = copies()
    assert zstandard.decompress(copy.read_bytes()) == log.path.read_bytes()
    assert not any(path.stat().st_mode & 0o077 for path in (copy, copy.parent, AppDirs.of_user().data))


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


@pytest.mark.parametrize(("days", "is_due"), [(10, False), (25, True), (90, True)])
def test_doctor_warns_of_logs_near_deletion_until_they_are_archived(log, days, is_due):
    os.utime(log.path, (time.time() - days * 86400,) * 2)
    assert ("sondage archive" in text_of("doctor")) == is_due
    archive()
    assert json_of("doctor")["at_risk"] == []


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
