"""Reading turns back: where they are cut, and the files that they are written to."""

from pathlib import Path

import pytest

from support.claude_log import ClaudeLog
from support.command import json_of

FILLER = "The rows were walked. " * 40


@pytest.mark.parametrize(
    ("text", "opens_cut", "ends_cut"),
    [(f"quince {FILLER}.", False, True), (f"{FILLER}quince {FILLER}.", True, True), (f"{FILLER}quince", True, False)],
    ids=["first", "middle", "last"],
)
def test_a_cut_turn_keeps_its_hit_and_marks_only_the_ends_that_were_cut(home, text, opens_cut, ends_cut):
    log = ClaudeLog(home).prompt(text)
    [turn] = json_of("context", log.id, "--grep", "quince", "--max-chars", 100)["turns"]
    shown = turn["text"]
    assert "quince" in shown and len(shown) <= 100
    assert (shown.startswith("…"), shown.endswith("…")) == (opens_cut, ends_cut)
    assert len(shown.strip("…")) + turn["cut_characters"] == len(text)


def test_an_extract_never_replaces_a_link_even_a_broken_one(home):
    ClaudeLog(home).prompt("Graft the quince")
    [name] = json_of("extract", "--global", "--out-dir", "out")["written"]
    Path(name).unlink()
    Path(name).symlink_to("on-an-unplugged-disk.md")
    assert json_of("extract", "--global", "--out-dir", "out")["left_alone"] == [name]
    assert Path(name).is_symlink()


@pytest.mark.parametrize("arguments", ["context --max-chars 25", "expand --max-chars 5", "extract --max-msg-len 25"])
def test_an_address_is_anonymised_before_it_can_be_cut(home, arguments):
    log = ClaudeLog(home).prompt(f"Ask night.picker@orchard.example. {FILLER}")
    [turn] = json_of(*arguments.split(), log.id, "--anonymize")["turns"]
    assert turn["text"].startswith("Ask [email]. The")
