"""What differs from one terminal to the next: the clipboard, colours and keyboards."""

import os

import pyperclip
import pytest
from rich.color import ColorSystem
from textual._xterm_parser import XTermParser

from sondage.app.explorer.key_sequences import accept_every_layout
from sondage.widgets.base.palette import THEMES, palette_of
from support.explorer import explorer
from support.orchard import orchard


@pytest.fixture
def no_clipboard(monkeypatch):
    def refuse(text):
        raise pyperclip.PyperclipException

    monkeypatch.setattr(pyperclip, "copy", refuse)


async def notice_after_copying(home):
    orchard(home)
    async with explorer() as user:
        await user.press("r")
        await user.until(lambda: "opy" in user.screen or "opied" in user.screen)
        return user.notice


async def test_a_copy_reaches_the_system_clipboard(home, clipboard):
    assert (await notice_after_copying(home)).startswith("Copied") and "--resume" in clipboard[-1]


async def test_a_copy_that_cannot_be_confirmed_is_not_claimed(home, no_clipboard):
    assert (await notice_after_copying(home)).startswith("No clipboard was found")


async def test_a_copy_goes_to_tmux_where_there_is_no_clipboard(home, no_clipboard, scratch, monkeypatch):
    (scratch / "tmux").write_text(f"#!/bin/sh\ncat > '{scratch}/buffer'\n")
    (scratch / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", f"{scratch}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("TMUX", "a stand-in")
    assert "tmux" in await notice_after_copying(home) and "--resume" in (scratch / "buffer").read_text()


@pytest.mark.parametrize(
    ("sequence", "keys"),
    [("1079::112;5u", ["ctrl+p"]), ("112;5:3u", []), ("97:65;2u", ["A"]), ("99999999999::;5u", [])],
)
def test_keys_of_other_layouts(sequence, keys):
    accept_every_layout()
    assert [event.key for event in XTermParser().feed(f"\x1b[{sequence}")] == keys


@pytest.mark.parametrize("theme", THEMES, ids=lambda theme: theme.name)
def test_colours_that_differ_still_differ_among_256(theme):
    def count(system, limit):
        styles = palette_of(theme, system).values()
        return [
            len({colour.downgrade(limit).get_truecolor() for colour in colours if colour})
            for colours in ([each.color for each in styles], [each.bgcolor for each in styles])
        ]

    assert count("256", ColorSystem.EIGHT_BIT) == count("truecolor", ColorSystem.TRUECOLOR)
