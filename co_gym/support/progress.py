"""Progress bars, on standard error so that results can be piped."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def collect(items: Iterable[T], total: int, description: str, show: bool) -> list[T]:
    if not show:
        return list(items)
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    console = Console(stderr=True)
    if not console.is_terminal:
        return list(items)
    return list(track(items, escape(description), total, console=console, transient=True))
