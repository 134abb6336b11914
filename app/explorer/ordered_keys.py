"""Keys typed faster than the screen changes still act in order.

Textual hands a key to whichever widget has the focus at that moment, while earlier keys may still be on their way.
Typed quickly, `/retry` would run the commands on `r`, `e`, `t` and `y`.
"""

import asyncio
from typing import TypeVar

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

R = TypeVar("R")


class OrderedKeysApp(App[R]):
    def __init__(self) -> None:
        super().__init__()
        self.typed: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()

    def on_ready(self) -> None:
        self.run_worker(self._feed_keys(), "keys", group="keys", description="")

    async def on_event(self, event: events.Event) -> None:
        is_urgent = isinstance(event, events.Key) and event.key == "ctrl+c"
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and not is_urgent:
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def ready_for_key(self) -> None:
        """Wait for whatever else an earlier key has set going."""

    async def _feed_keys(self) -> None:
        while True:
            event = await self.typed.get()
            await self.ready_for_key()
            if isinstance(event, events.Key) and event.key == "enter":
                await self._palette_answered()
            await super().on_event(event)
            for _ in ("the key bubbles up and acts", "then the messages that its action posted do"):
                for node in (self.focused or self.screen).ancestors_with_self:
                    await _caught_up(node)
            self.typed.task_done()

    async def _palette_answered(self) -> None:
        """Or enter would run the best match for the first letter alone."""
        while self.screen.has_class("--textual-command-palette") and any(
            each.node is self.screen and not each.is_finished for each in self.workers
        ):
            await asyncio.sleep(0.01)


async def _caught_up(node: MessagePump) -> None:
    """Wait until a node has handled all that is in its queue now, or has closed."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    if node.is_running and node.call_later(lambda: reached.set_result(None)):
        closed = () if isinstance(node, App) else (node.task,)
        await asyncio.wait((reached, *closed), return_when=asyncio.FIRST_COMPLETED)
