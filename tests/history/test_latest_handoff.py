"""Which handoff is the latest, and what is remembered of them between runs."""

import os
import time
from datetime import datetime
from pathlib import Path

import pytest

from sondage.history.decisions import handoffs
from sondage.parsers.handoffs.dates import written_moment
from support.command import json_of, sondage
from support.orchard import SECRET
from support.thoughts import write_handoff

LEDGER = "ledgers/CONTINUITY_CLAUDE-grafting.md"


def latest():
    return json_of("handoffs", "--now")["handoffs"][0]["goal"]


def write(text, name, changed=None):
    path = write_handoff(Path.cwd(), text, name)
    if changed:
        os.utime(path, (changed, changed))
    return path


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        *((text, "00:00") for text in ("September 14, 2025", "Sunday, 14th of Sept. 2025", "14-sep-2025", "9/14/2025")),
        *((text, "00:00") for text in ("14/09/2025", "14.9.2025", "2025.09.14", "2025年9月14日", "notes_20250914")),
        *((text, "15:30") for text in ("Sep 14, 2025 at 3:30 p.m.", "3:30 PM, 14 September 2025", "20250914T153000Z")),
        *((text, "15:30") for text in ("Sun, 14 Sep 2025 17:30:00 +0200", "Sun Sep 14 15:30:00 UTC 2025")),
        *((text, "15:30") for text in ("2025-09-14_15-30_frost", "2025-09-14T08:30:00.5-07:00")),
        ("Sep 14 2025, 3pm", "15:00"),
        ("2025-09-14-1234-fix-the-gate", "00:00"),
    ],
)
def test_dates_as_people_write_them(text, moment):
    assert written_moment(text) == (datetime.fromisoformat(f"2025-09-14T{moment}").timestamp(), moment != "00:00")


@pytest.mark.parametrize("text", ["ticket 2025", "market 12 2025", "v1.2.3", "2025-02-30", "a20250914f", "soon"])
def test_what_is_no_date(text):
    assert written_moment(text) is None


def test_a_date_in_words_counts_in_a_label_and_in_the_title():
    write("date: 2025-08-01\ngoal: Pick", "handoffs/z.yaml")
    write("**Updated:** 2 September 2025\n## Goal\nPress", "handoffs/y.md")
    assert latest() == "Press"
    write("# Handoff of Oct 3rd, 2025\n## Goal\nBottle", "handoffs/x.md", changed=1)
    assert latest() == "Bottle"


def test_an_undated_ledger_goes_by_its_own_time_unless_a_checkout_set_that():
    checkout = time.time() - 3600
    write("date: 2025-08-01\ngoal: Pick", "handoffs/a.yaml", checkout)
    write("## Goal\nGraft", LEDGER, checkout)
    assert latest() == "Pick" and "grafting.md has no date" in sondage("handoffs", "--now").err
    write("## Goal\nGraft", LEDGER)
    assert latest() == "Graft"
    write("## Goal\nGraft", LEDGER, changed=1_600_000_000)
    assert latest() == "Pick"


def test_a_date_in_the_future_does_not_stay_on_top():
    write("date: 2095-08-01\ngoal: Slip", "handoffs/a.yaml", changed=1_600_000_000)
    write("date: 2025-08-01\ngoal: Pick", "handoffs/b.yaml")
    assert latest() == "Pick"


def test_a_later_run_parses_only_what_changed_and_the_cache_holds_no_secret(scratch, monkeypatch):
    paths = [
        write(f"goal: Row {row} uses {SECRET}\ndecisions:\n  - Mulch it", f"handoffs/{row}.yaml") for row in range(30)
    ]
    parsed, read = [], handoffs._read
    monkeypatch.setattr(handoffs, "_read", lambda path, *rest: parsed.append(path) or read(path, *rest))

    def new_run(*options):
        handoffs._kept.cache_clear()
        parsed.clear()
        return json_of("handoffs", *options)

    assert new_run() == new_run() and parsed == []
    paths[0].write_text("goal: Replant")
    paths[1].unlink()
    assert (new_run()["total"], parsed) == (29, [paths[0]])
    assert SECRET in str(new_run("--no-redact"))
    (cache,) = (scratch / "state/cache/handoffs").iterdir()
    assert SECRET.encode() not in cache.read_bytes() and not cache.stat().st_mode & 0o077
    cache.write_bytes(cache.read_bytes()[:99])
    assert new_run()["total"] == len(parsed) == 29
