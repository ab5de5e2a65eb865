"""Replay a result in a window, or save it as a GIF or a PNG."""

import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .catalog import entry_of
from .errors import InputError
from .output import PathLike, check_output, write_whole
from .rendering.scene import Scene
from .solving import Result

MAX_FRAMES = 120
MOST_FPS, LEAST_FPS, TARGET_SECONDS = 20, 3, 7
FINAL_PAUSE_MS = 2500
NO_DISPLAY = "there is no display to open a window on; save a GIF with --out FILE.gif"


def watch(result: Result, out: PathLike | None = None) -> None:
    """Show how a result's solution is built. `out` names a GIF, or a PNG of the last step."""
    check_destination(out)
    steps = len(result.actions)
    if not steps:
        raise InputError(f"{result.solver} found nothing that the environment can replay")
    shown = (
        np.unique(np.linspace(0, steps, min(steps + 1, MAX_FRAMES)).round()).astype(int).tolist()
    )
    fps = float(np.clip(len(shown) / TARGET_SECONDS, LEAST_FPS, MOST_FPS))
    if out is None:
        _show(_frames(result, shown), fps)
    elif Path(out).suffix.lower() == ".png":
        write_whole(out, _png(next(_frames(result, [steps]))))
    else:
        write_whole(out, _gif(list(_frames(result, shown)), fps))


def check_destination(out: PathLike | None) -> None:
    if out is not None:
        if Path(out).suffix.lower() not in (".gif", ".png"):
            raise InputError(f"{out} must end in .gif or .png")
        check_output(out)
        return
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


def _frames(result: Result, steps: list[int]) -> Iterator[np.ndarray]:
    from .rendering.frame import draw_frame

    scene, played = Scene(result.instance), 0
    view = entry_of(result.instance.problem.name).view
    for step in steps:
        for action in result.actions[played:step]:
            scene.play(action)
        played = step
        yield draw_frame(scene, view, result.solver)


def _show(frames: Iterator[np.ndarray], fps: float) -> None:
    from .rendering.window import Window

    window = Window()
    try:
        frame = next(frames)
        while not window.closed:
            window.show(frame, fps)
            frame = next(frames, frame)
    finally:
        window.close()


def _png(frame: np.ndarray) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(frame).save(file, "PNG", optimize=True)
    return file.getvalue()


def _gif(frames: list[np.ndarray], fps: float) -> bytes:
    from PIL import Image

    # One palette for all frames keeps colours steady, and lets the file store only what changes.
    samples = np.concatenate([frames[len(frames) // 3], frames[2 * len(frames) // 3], frames[-1]])
    palette = Image.fromarray(samples).quantize(128, Image.Quantize.MAXCOVERAGE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    durations = [round(1000 / fps)] * len(rest) + [FINAL_PAUSE_MS]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()
