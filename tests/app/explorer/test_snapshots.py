"""Pictures of the explorer. After a change that is meant, run pytest on this file with --snapshot-update."""

import pytest

from support.explorer import LARGE, SMALL, Driver, make_app
from support.orchard import orchard


@pytest.mark.parametrize("size", [LARGE, SMALL], ids=["160x45", "80x24"])
@pytest.mark.parametrize(
    ("keys", "shown"),
    [([], "3 by recency"), (["T", "/", *"valve", "enter", "f", *"mind this", "enter"], "⚑ mind this")],
    ids=["start", "flagged-hit-light"],
)
def test_the_main_screen(home, snap_compare, size, keys, shown):
    orchard(home)

    async def act(pilot):
        user = Driver(pilot)
        await user.press(*keys)
        assert shown in user.screen

    assert snap_compare(make_app(), terminal_size=size, run_before=act)
