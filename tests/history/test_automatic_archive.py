"""What is copied unasked, and what becomes of those copies."""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta

import pytest
from filelock import FileLock

from sondage.history.base.app_dirs import AppDirs, private_folder
from sondage.history.sources.archive_layout import archive_folder
from sondage.history.sources.homes import Homes
from support.archives import age, copies, copy_of, kept_files, spill
from support.asking import hits, places
from support.claude_log import ClaudeLog
from support.command import json_of, sondage, text_of
from support.explorer import explorer
from support.gemini_log import GeminiLog
from support.mcp_client import connected

NOTICE = "auto_archive = false"


@pytest.fixture(params=[ClaudeLog, GeminiLog])
def new_log(request, home):
    ids = (f"{number:08}-0000-4000-8000-{number:012}" for number in range(1, 9))  # Gemini's file names hold the start
    return lambda text, days: age(used(request.param(home, session_id=next(ids)), days).prompt(text), days)


def used(log, days_ago):
    log.clock = datetime.now(log.clock.tzinfo) - timedelta(days=days_ago)
    return log


def subagent_of(log, home):
    child = log.subagent("a1") if isinstance(log, ClaudeLog) else GeminiLog(home, parent=log)
    return child.prompt("find the sloes")


def keep_for(home, days):
    settings = {
        ".claude": {"cleanupPeriodDays": days},
        ".gemini": {"general": {"sessionRetention": {"maxAge": f"{days}d"}}},
    }
    for folder, values in settings.items():
        (private_folder(home / folder) / "settings.json").write_text(json.dumps(values))


def turn_off():
    (private_folder(AppDirs.of_user().config.parent) / "config.toml").write_text(NOTICE)


def is_at_work():
    return any(AppDirs.of_user().cache.rglob("upkeep.started"))


def wait_for_upkeep():
    deadline = time.monotonic() + 60
    while is_at_work():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def index():
    text_of("index")
    return len(copies())


def test_logs_over_a_week_old_are_copied_and_outlive_their_purge(new_log):
    young, old = new_log("thin the plums", 6), new_log("bottle the damsons", 31)
    assert index() == 1 and copy_of(old) and not copy_of(young)
    old.path.unlink()
    assert index() == 1 and places("damsons") == [(old.id, 1)]


def test_a_command_starts_one_process_and_only_when_something_is_due(new_log, detached):
    log = new_log("bottle the damsons", 10)
    assert hits("damsons") and hits("damsons") and not copies() and len(detached) == 1
    index()
    (detached.pop().index_folder / "upkeep.started").unlink()
    log.prompt("more")
    age(log, 9.5)
    index()
    new_log("thin the plums", 0)
    assert hits("damsons") and not detached


def test_the_process_does_its_work_after_the_command_has_closed_its_pipes(home):
    log = age(ClaudeLog(home).prompt("bottle the damsons"), 10)
    with FileLock(private_folder(archive_folder(AppDirs.of_user())) / "archive.lock"):
        command = [sys.executable, "-m", "sondage.app", "search", "damsons"]
        assert b"damsons" in subprocess.run(command, capture_output=True, timeout=60, check=True).stdout
        assert is_at_work() and not copies()
    wait_for_upkeep()
    assert copy_of(log)


def test_it_is_announced_once_and_not_to_a_hook(new_log):
    new_log("bottle the damsons", 10)
    assert NOTICE not in sondage("hook", "--wait").err + sondage("hook", "--start", "--cwd", "/src/orchard").err
    said = sondage("list", "--json")
    assert NOTICE in said.err and str(archive_folder(AppDirs.of_user())) in said.err and json.loads(said.out)
    assert sondage("list").err == ""


def test_doctor_gives_the_size_of_the_copies_and_of_every_index(new_log, scratch):
    new_log("bottle the damsons", 10)
    text_of("index", "--home", scratch / "work")
    index()
    found, text = json_of("doctor"), text_of("doctor")
    assert found["archive"]["bytes"] >= copies()[0].stat().st_size and found["archive"]["path"] in text
    folders = sorted(map(str, (AppDirs.of_user().cache / "index").iterdir()))
    assert [each["path"] for each in found["indexes"] if each["bytes"] and each["path"] in text] == folders


@pytest.mark.parametrize("reason", ["shortened", "turned off", "named home", "configured home"])
def test_where_nothing_is_copied_commands_warn_until_the_user_archives(new_log, home, scratch, monkeypatch, reason):
    new_log("bottle the damsons", 25)
    options = ["--home", home] if reason == "named home" else []
    if reason == "shortened":
        keep_for(home, 29)
    elif reason == "turned off":
        turn_off()
    else:
        monkeypatch.setenv("HOME", str(scratch / "work"))
        (private_folder(scratch / "state") / "config.toml").write_text(f"homes = ['{home}']")
    for command in ("index", "list"):
        said = sondage(command, *options).err
        assert "1 log is within 7 days of deletion" in said and NOTICE not in said and not copies()
    text_of("archive", *options)
    assert sondage("list", *options).err == ""


@pytest.mark.parametrize(("days", "copied"), [(90, 1), (3650, 0)])
def test_a_longer_retention_gives_no_warning(new_log, home, days, copied):
    new_log("bottle the damsons", 40)
    keep_for(home, days)
    assert index() == copied
    turn_off()
    assert json_of("doctor")["at_risk"] == []


def test_a_failure_to_copy_is_told_and_not_retried_at_once(new_log, detached):
    new_log("bottle the damsons", 25)
    (private_folder(AppDirs.of_user().data) / "archive").write_text("in the way")
    assert "Cannot write the archive" in sondage("index").err
    assert "deletion" in sondage("list").err and "Cannot write the archive" in text_of("doctor") and not detached


def test_a_deleted_log_takes_its_automatic_copies_and_its_subagents_with_it(new_log, home):
    log, other = new_log("bottle the damsons", 10), new_log("thin the plums", 10)
    child = age(subagent_of(log, home), 35)
    assert index() == 3
    for each in (log, child):
        each.path.unlink()
    assert not hits("damsons") and not hits("sloes")
    assert index() == 1 and copy_of(other)


def test_a_deleted_logs_side_files_go_though_its_subagents_log_is_left(home):
    log = age(spill(ClaudeLog(home).prompt("bottle the damsons"), "a wasp"), 10)
    age(subagent_of(log, home), 10)
    index()
    log.path.unlink()
    assert index() == index() == 0 and kept_files() == ["register"]


def test_a_resumed_log_that_is_deleted_takes_its_copy_however_old(new_log):
    log = new_log("bottle the damsons", 40)
    index()
    used(log, 0).prompt("and the sloes")
    index()
    log.path.unlink()
    assert index() == 0


@pytest.mark.parametrize("container", ["json", "jsonl"])
def test_a_gemini_log_restored_without_its_time_keeps_its_copy_when_purged(home, container):
    log = GeminiLog(home, container)
    log.records[0]["lastUpdated"] = used(log, 35).tick()
    age(log.prompt("bottle the damsons"), 10)
    assert index() == 1 and not Homes.of_user(AppDirs.of_user()).survey().is_archive_behind
    log.path.unlink()
    assert index() == 1 and hits("damsons")


def test_a_young_parent_that_is_deleted_takes_its_purged_subagent(new_log, home):
    log = new_log("bottle the damsons", 1)
    child = age(subagent_of(log, home), 35)
    index()
    child.path.unlink()
    assert index() == 1 and hits("sloes")
    log.path.unlink()
    assert index() == 0


@pytest.mark.parametrize("together", [True, False])
def test_a_subagent_that_goes_with_its_purged_parent_is_kept(new_log, home, together):
    log = new_log("bottle the damsons", 31)
    child = age(subagent_of(log, home), 20)
    index()
    log.path.unlink()
    if not together:
        index()
    child.path.unlink()
    assert index() == 2 and hits("sloes")


@pytest.mark.parametrize("order", [("archive", "index"), ("index", "archive")])
def test_a_copy_that_was_asked_for_stays(new_log, order):
    log = new_log("bottle the damsons", 10)
    for command in order:
        text_of(command)
    age(log.prompt("more"), 8)
    index()
    log.path.unlink()
    assert index() == 1 and places("more") == [(log.id, 2)]


@pytest.mark.parametrize(("before", "days", "after"), [(30, 31, 365), (90, 31, 30), (30, 10, 5)])
def test_a_change_of_setting_never_makes_a_purge_a_deletion(new_log, home, before, days, after):
    log = new_log("bottle the damsons", days)
    keep_for(home, before)
    index()
    log.path.unlink()
    keep_for(home, after)
    assert index() == 1


def test_a_disappearance_that_is_noticed_after_the_purge_date_is_a_purge(new_log, monkeypatch):
    log = new_log("bottle the damsons", 10)
    index()
    log.path.unlink()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 21 * 86400)
    assert index() == 1 and hits("damsons")


@pytest.mark.parametrize("event", ["moved", "emptied", "replaced", "dangling", "unreadable", "set aside"])
def test_a_log_that_is_only_out_of_reach_keeps_its_copy(new_log, scratch, monkeypatch, event):
    log = new_log("bottle the damsons", 10)
    project = log.path.parents[isinstance(log, GeminiLog)]
    root = project.parent
    index()
    if event in ("moved", "replaced"):
        root.rename(scratch / "away")
    elif event == "set aside":
        log.path.rename(f"{log.path}.unreadable-1")
    else:
        project.rename(scratch / "away")
    if event == "replaced":
        new_log("thin the plums", 0)
    elif event == "dangling":
        project.symlink_to(scratch / "unmounted")
    elif event == "unreadable":
        project.mkdir()

        def refusing(path, scandir=os.scandir):
            if str(path).startswith(str(project)):
                raise PermissionError(13, "Permission denied")
            return scandir(path)

        monkeypatch.setattr(os, "scandir", refusing)
        log.path.parent.mkdir(exist_ok=True)
    assert index() == index() == 1 and places("damsons") == [(log.id, 1)]


def test_a_log_that_moves_takes_its_copy_along_and_can_still_be_deleted(new_log):
    log = new_log("bottle the damsons", 10)
    project = log.path.parents[isinstance(log, GeminiLog)]
    index()
    moved = project.rename(project.with_name("relocated"))
    assert places("damsons") == [(log.id, 1)]
    assert index() == 1 and "relocated" in copies()[0].parts
    project.mkdir()
    shutil.rmtree(moved)
    assert index() == 0


async def test_the_explorer_copies_and_says_so_once(home):
    log = age(ClaudeLog(home).prompt("bottle the damsons"), 10)
    async with explorer(live=True) as user:
        await user.until(lambda: NOTICE in user.notice)
        await user.until(lambda: copy_of(log) and not is_at_work())
    assert sondage("list").err == ""


async def test_the_mcp_server_copies_and_leaves_the_notice_for_the_user(home):
    log = age(ClaudeLog(home).prompt("bottle the damsons"), 10)
    async with connected() as agent:
        assert "warning" not in await agent.ask("list", all_projects=True)
    wait_for_upkeep()
    assert copy_of(log) and NOTICE in sondage("list").err
