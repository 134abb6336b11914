import os
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sondage.history.indexing import upkeep
from sondage.parsers.registry import FORMATS

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """No test sees the real home, the real state folder or the agents' variables."""
    agent_variables = [name for each in FORMATS.values() for name in each.variables]
    for name in (*agent_variables, "BRAINTRUST_API_KEY", "BRAINTRUST_API_URL", "OPENAI_API_KEY", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.startswith(("XDG_", "SONDAGE_"))]:
        monkeypatch.delenv(name)
    for folder in ("home", "work"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "home"))
    monkeypatch.setenv("SONDAGE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("SONDAGE_DEBUG", "1")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(tmp_path / "work")
    time.tzset()
    return tmp_path


@pytest.fixture(autouse=True)
def detached(monkeypatch):
    """The homes for which a command in this process would have left work running in the background."""
    started = []
    monkeypatch.setattr(upkeep, "detach", started.append)
    return started


@pytest.fixture
def home(scratch):
    return scratch / "home"


@pytest.fixture
def corpus():
    """Real logs kept beside the checkout; tests that need them skip elsewhere."""
    if not (SHARED / "corpus").is_dir():
        pytest.skip("no corpus beside the checkout")
    return SHARED / "corpus"
