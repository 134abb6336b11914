"""Drives the explorer through Textual's Pilot."""

import asyncio
from contextlib import asynccontextmanager

from msgspec.structs import replace

from sondage.app.context.run import Options, Run
from sondage.app.explorer.app import Explorer

LARGE, SMALL = (160, 45), (80, 24)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.main = pilot, pilot.app, pilot.app.main
        self.transcript = self.main.transcript

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def type(self, text):
        await self.press(*text)

    async def search(self, text):
        await self.press("/", *text, "enter")

    async def settle(self):
        """Until the keys are handled and no job is left."""
        async with asyncio.timeout(30):
            while True:
                await self.pilot.pause()
                await self.app.typed.join()
                await self.pilot.pause()
                if not any(each.group in ("jobs", "layout") and not each.is_finished for each in self.app.workers):
                    return

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.05)
        await self.settle()

    async def sees(self, text):
        """Until a text is on screen, while a job may still be running."""
        async with asyncio.timeout(30):
            while text not in self.screen:
                await asyncio.sleep(0.05)

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def place(self):
        return self.transcript.document.session.id, self.transcript.cursor

    @property
    def turn(self):
        return self.transcript.document.turn(self.transcript.cursor)

    @property
    def titles(self):
        return [row.session.title for row in self.main.sessions.items]

    @property
    def notice(self):
        return "\n".join(each.message for each in self.app._notifications)


def make_app(address=None, live=False, **options):
    """`live` starts the indexing process, as a real start does. Otherwise the index is built first."""
    run = Run(Options(**options))
    if not live:
        run.refresh()
        run.options = replace(run.options, no_refresh=True)
    run.cache_as_it_is()
    return Explorer(run, run.history.place(address) if address else None)


@asynccontextmanager
async def explorer(address=None, size=LARGE, **options):
    async with make_app(address, **options).run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver
