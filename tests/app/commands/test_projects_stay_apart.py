"""What is written or sent from one project holds nothing of another."""

from pathlib import Path

import pytest

from support.asking import flag
from support.claude_log import ClaudeLog
from support.command import json_of, sondage, text_of
from support.reviewers import troubled_log

REVIEW = ("review", "--dry-run", "--backend", "claude")
WRITERS = ["extract --out-dir out", "flags --export out.md", "lessons export -o out.md", "report -o out.md"]
WRITERS += ["report --save 1", "skill 1 --out-dir out", "scan --init --subsystems out.json", " ".join(REVIEW)]


@pytest.fixture(autouse=True)
def cider(scratch, home):
    """The test starts in the folder that holds both repositories. Only this one has a history."""
    for name in ("cider", "new"):
        (scratch / "work" / name / ".git").mkdir(parents=True)
    log = troubled_log(home, 3, log=ClaudeLog(home, cwd=str(scratch / "work/cider")).prompt("Guard the yeast"))
    flag(log, 1)
    text_of("lessons", "add", "--title", "Our yeast", "--content", "Keep it cold.", "--cwd", "cider")
    return log


def written():
    return "".join(path.read_text() for path in Path().rglob("*") if path.is_file())


@pytest.mark.parametrize("command", WRITERS)
def test_outside_any_project_nothing_is_written_or_sent(command):
    outcome = sondage(*command.split())
    assert outcome.code == 2 and "belongs to no project" in outcome.err and "--global" in outcome.err
    assert not written() and not outcome.out


@pytest.mark.parametrize("command", [*WRITERS, "list", "search guard", "scan", "report", "flags", "lessons export"])
def test_a_new_repository_keeps_to_itself(command, monkeypatch):
    Path("new/docs").mkdir()
    monkeypatch.chdir("new/docs")
    outcome = sondage(*command.split())
    assert "yeast" not in outcome.out + written() and "--global" in outcome.out + outcome.err


def test_reading_outside_any_project_still_sees_everything():
    assert "yeast" in text_of("list") and "yeast" in text_of("lessons", "recall")


def test_a_lesson_for_everywhere_is_exported_without_another_projects_turns(cider):
    text_of("lessons", "add", "--title", "Lock up", "--content", "Always.", "--global", "--evidence", f"{cider.id}:1")
    exported = text_of("lessons", "export", "--cwd", "new")
    assert "Lock up" in exported and "yeast" not in exported
    assert "Guard the yeast" in text_of("lessons", "export", "--cwd", "cider")


def test_review_takes_a_scan_of_everything_only_if_someone_asked_for_that(cider, scratch, monkeypatch):
    scan = scratch / "scan.json"
    scan.write_text(text_of("scan", "--json"))
    assert [json_of("scan", *options)["scope"]["widened"] for options in ((), ("--global",))] == [True, False]
    assert sondage(*REVIEW, "--input", scan).code == 2
    assert len(json_of(*REVIEW, "--input", scan, "--global")["requests"]) == 1
    monkeypatch.chdir("new")
    assert json_of(*REVIEW, "--input", scan)["requests"] == []
    scan.write_text(text_of("scan", "--json", "--global"))
    assert json_of(*REVIEW, "--input", scan)["requests"][0]["session"] == cider.id
