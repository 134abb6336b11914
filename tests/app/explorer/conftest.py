import pyperclip
import pytest


@pytest.fixture(autouse=True)
def clipboard(monkeypatch):
    """What was copied. No test touches the machine's own clipboard."""
    copied = [""]
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    monkeypatch.setattr(pyperclip, "paste", lambda: copied[-1])
    monkeypatch.delenv("TMUX", raising=False)
    return copied
