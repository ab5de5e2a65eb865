"""Neural agents for co-gym's problems: train them, load them, and solve with them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .live_matching import Matcher
    from .live_routing import Decision, Dispatcher
    from .loading import load
    from .registry import register
    from .training.start import train

__all__ = ["Decision", "Dispatcher", "Matcher", "load", "register", "train"]

_HOMES = {
    "Decision": ".live_routing",
    "Dispatcher": ".live_routing",
    "Matcher": ".live_matching",
    "load": ".loading",
    "register": ".registry",
    "train": ".training.start",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `co-gym --help` need not wait for torch.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
