"""A clock that stands still while code is compiled or loaded, so that a first run gets its full
time limit."""

import threading
import time
from typing import Any

from numba.core import event

from ..support.pauses import PAUSE


class _Clock(event.Listener):
    def __init__(self) -> None:
        self.depth = 0
        self.paused_at = self.paused_for = 0.0
        self.lock = threading.RLock()

    def on_start(self, event: Any) -> None:
        with self.lock:
            if self.depth == 0:
                self.paused_at = time.monotonic()
            self.depth += 1

    def on_end(self, event: Any) -> None:
        with self.lock:
            if self.depth == 1:
                self.paused_for += time.monotonic() - self.paused_at
            self.depth -= 1

    def now(self) -> float:
        return (self.paused_at if self.depth else time.monotonic()) - self.paused_for


_clock = _Clock()
event.register("numba:compiler_lock", _clock)  # held for loading from the cache too
event.register(PAUSE, _clock)
now = _clock.now
