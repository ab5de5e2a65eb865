"""Watch solvers side by side: in a window, in a notebook, or as a GIF or a PNG."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .problem import Instance
from .solvers.agent_names import PRETRAINED
from .solvers.base import Request
from .solving import SolverLike, check_decoder_is_used, find_solver
from .support.options import configure
from .support.output import PathLike, check_output, write_whole
from .viewer.comparison import Comparison

if TYPE_CHECKING:
    from .viewer.pictures import Picture

HUMAN = "human"
MOST_SOLVERS = 8
NO_DISPLAY = "there is no display to open a window on; save a GIF with --out FILE.gif"


def watch(
    instances: Instance | Iterable[Instance],
    solvers: SolverLike | Sequence[SolverLike] | None = None,
    *,
    out: PathLike | None = None,
    **settings: Any,
) -> Picture | None:
    """Show how solvers build their solutions, beside the optimum.

    It opens a window. With `out`, or in a notebook, it returns the picture instead.

    Args:
        instances: One instance, or several that the N key goes through.
        solvers: One solver or up to eight, as for `solve`. The solver `human` is you.
        out: A `.gif` to save, or a `.png` of the last step.
        **settings: The keywords of `solve`, such as `decode`.
    """
    request = configure(Request(), settings, "setting")
    several = isinstance(solvers, Sequence) and not isinstance(solvers, str)
    named: list[Any] = list(solvers) if several else [solvers]  # type: ignore[arg-type]
    if not 1 <= len(named) <= MOST_SOLVERS:
        raise InputError(f"watch from 1 to {MOST_SOLVERS} solvers, not {len(named)}")
    if HUMAN in named and out is not None:
        raise InputError("human plays in a window, so it cannot be saved; leave out --out")
    windowed = out is None and (HUMAN in named or not _in_a_notebook())
    if windowed:
        _check_display()
    elif out is not None:
        if Path(out).suffix.lower() not in (".gif", ".png"):
            raise InputError(f"{out} must end in .gif or .png")
        check_output(out)

    comparisons = _comparisons(
        instances if isinstance(instances, Iterable) else [instances], named, request
    )
    if windowed:
        from .viewer.player import Player

        Player(comparisons).run()
        return None
    from .viewer.pictures import animation, still

    picture = (still if str(out).lower().endswith(".png") else animation)(next(comparisons))
    if out is not None:
        write_whole(out, picture.data)
    return picture


def _comparisons(
    instances: Iterable[Instance], named: list[Any], request: Request
) -> Iterator[Comparison]:
    solvers = None
    for instance in instances:
        solvers = [find_solver(instance, one) for one in named if one != HUMAN]
        if not solvers:  # a person alone plays against the shipped agent, if there is one
            solvers = [find_solver(instance, PRETRAINED)]
            if solvers[0][1].refuse(instance, request):
                solvers = [find_solver(instance, None)]
        check_decoder_is_used(request, [solver for _, solver in solvers])
        yield Comparison(instance, solvers, request, HUMAN in named)
    if solvers is None:
        raise InputError("there is no instance to watch")


def _in_a_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _check_display() -> None:
    # Asked with no display, SDL prints complaints of its own.
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise InputError(NO_DISPLAY)
    from .rendering.window import Window, pygame

    try:
        window = Window()
    except pygame.error:
        raise InputError(NO_DISPLAY) from None
    visible = window.visible
    window.close()
    if not visible:
        raise InputError(NO_DISPLAY)
