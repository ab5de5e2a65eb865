"""Say why a command is slow to start, the first time that it needs some compiled code."""

import sys
from typing import Any

from numba.core import event

NOTE = "co-gym: note: compiling for first use, which can take half a minute; later runs skip this"


class _Announcer(event.Listener):
    told = False

    def on_start(self, event: Any) -> None:
        if not self.told:
            self.told = True
            print(NOTE, file=sys.stderr, flush=True)

    def on_end(self, event: Any) -> None:
        pass


ANNOUNCER = _Announcer()


def announcing_compilation() -> Any:
    return event.install_listener("numba:compile", ANNOUNCER)
