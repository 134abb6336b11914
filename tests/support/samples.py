"""The same short session in every generation of every format. A format's samples are in its own `<name>_log.py`."""

from importlib import import_module

import pytest

from sondage.parsers.registry import FORMATS

SAMPLES = {agent: import_module(f"support.{agent}_log").SAMPLES for agent in FORMATS}
each_sample = pytest.mark.parametrize(
    ("agent", "generation", "write"),
    [
        pytest.param(agent, generation, write, id=f"{agent} {generation}")
        for agent in FORMATS
        for generation, write in SAMPLES[agent].items()
    ],
)


def files_under(folder):
    return {path: path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
