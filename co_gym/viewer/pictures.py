"""A comparison as a GIF or a PNG, made without a display."""

import base64
import io
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from ..rendering.palette import PAPER
from .comparison import Comparison
from .panel import draw_panel

MAX_FRAMES, MOST_COLUMNS = 120, 3
MOST_FPS, LEAST_FPS, TARGET_SECONDS = 20, 2, 10
FINAL_PAUSE_MS = 3000


@dataclass(frozen=True)
class Picture:
    """A file's bytes, which a notebook shows inline."""

    data: bytes = field(repr=False)
    kind: str

    def _repr_html_(self) -> str:
        source = f"data:image/{self.kind};base64,{base64.b64encode(self.data).decode()}"
        return f'<img src="{source}" style="max-width: 100%" alt="Solutions side by side">'


def still(comparison: Comparison) -> Picture:
    """The last step."""
    return png([draw_panel(track, len(track.actions)).pixels() for track in comparison.tracks])


def png(panels: list[np.ndarray]) -> Picture:
    file = io.BytesIO()
    Image.fromarray(_joined(panels)).save(file, "PNG")
    return Picture(file.getvalue(), "png")


def animation(comparison: Comparison) -> Picture:
    steps, reference = comparison.steps, comparison.reference
    shown = np.unique(np.linspace(0, steps, min(steps + 1, MAX_FRAMES)).round()).astype(int)
    fixed = [] if reference is None else [draw_panel(reference, len(reference.actions)).pixels()]
    frames = [
        _joined([draw_panel(track, step).pixels() for track in comparison.played] + fixed)
        for step in shown.tolist()
    ]
    # One palette for all frames keeps colours steady, and lets the file store only what changes.
    samples = np.concatenate([frames[len(frames) // 3], frames[2 * len(frames) // 3], frames[-1]])
    palette = Image.fromarray(samples).quantize(192, Image.Quantize.FASTOCTREE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    fps = np.clip(len(frames) / TARGET_SECONDS, LEAST_FPS, MOST_FPS)
    durations = [round(1000 / fps)] * len(rest) + [FINAL_PAUSE_MS]
    file = io.BytesIO()
    first.save(
        file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False
    )
    return Picture(file.getvalue(), "gif")


def _joined(panels: list[np.ndarray]) -> np.ndarray:
    rows = -(-len(panels) // MOST_COLUMNS)
    columns, (height, width, _) = -(-len(panels) // rows), panels[0].shape
    whole = np.empty((rows * height, columns * width, 3), np.uint8)
    for index in range(rows * columns):
        top, left = index // columns * height, index % columns * width
        whole[top : top + height, left : left + width] = (
            panels[index] if index < len(panels) else PAPER
        )
    return whole
