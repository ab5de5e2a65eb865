"""One track at one step: the problem's view, the policy's choices, and the regret of each step."""

import numpy as np

from ..catalog import entry_of
from ..rendering.canvas import Canvas
from ..rendering.frame import HEIGHT as FRAME_HEIGHT
from ..rendering.frame import MARGIN, WIDTH, draw_scene
from ..rendering.palette import BLUE, FAINT, GREEN, INK, MUTED, PINK, VERMILION, tint
from ..rendering.scene import Scene
from ..solvers.base import Preference
from .track import Track

HEIGHT = FRAME_HEIGHT + 150
CHOICES_Y, VERDICT_Y, STRIP_TOP = FRAME_HEIGHT + 20, FRAME_HEIGHT + 50, FRAME_HEIGHT + 96
STRIP_HEIGHT = 42
INNER = WIDTH - 2 * MARGIN
MOST_LISTED, LEAST_CHANCE = 4, 0.005


def draw_panel(track: Track, step: int, zoom: float = 1.0, smooth: bool = True) -> Canvas:
    scene = track.scene_at(step)
    view = entry_of(track.instance.problem.name).view
    canvas = draw_scene(scene, view, track.title, HEIGHT, zoom, smooth)
    canvas.line((MARGIN, FRAME_HEIGHT), (WIDTH - MARGIN, FRAME_HEIGHT), FAINT)
    if step < len(track.preferences):
        _draw_choices(canvas, scene, track.preferences[step], track.actions[step])
    if step in track.better:
        places = spots(canvas, scene)
        for spot in places[track.better[step]]:
            if np.isfinite(spot).all():
                canvas.circle(spot, canvas.spot_radius, GREEN, 2.5)
        if np.isfinite(spot := places[track.actions[step]]).all():
            canvas.cross(spot, canvas.spot_radius, VERMILION, 2.5)
    _draw_verdict(canvas, track, scene, step)
    if len(track.regrets):
        _draw_regrets(canvas, track, step)
    else:
        canvas.text(track.note, (MARGIN, STRIP_TOP), 12, MUTED, "midleft", room=INNER)
    return canvas


def spots(canvas: Canvas, scene: Scene) -> np.ndarray:
    """(A, 2): where the view drew each action; NaN for stop, and for any that it left out."""
    problem, count = scene.instance.problem, len(scene.legal)
    targets = (count - problem.has_stop) // problem.moves
    found = np.full((count, 2), np.nan)
    for move, points in enumerate(canvas.spots * (problem.moves // max(len(canvas.spots), 1))):
        shown = min(targets, len(points))
        found[move * targets : move * targets + shown] = points[:shown]
    return found


def move_name(canvas: Canvas, scene: Scene, action: int) -> str:
    problem, count = scene.instance.problem, len(scene.legal)
    if problem.has_stop and action == count - 1:
        return "stop"
    if not 0 <= action < count:
        return str(action)
    move, row = divmod(action, (count - problem.has_stop) // problem.moves)
    if canvas.name_move is not None:
        return canvas.name_move(row, move)
    return scene.label(row) + (f" (move {move})" if problem.moves > 1 else "")


def _draw_choices(canvas: Canvas, scene: Scene, preference: Preference, played: int) -> None:
    chances, values = preference
    for spot, chance in zip(spots(canvas, scene), chances.tolist(), strict=True):
        if chance >= LEAST_CHANCE and np.isfinite(spot).all():
            canvas.glow(spot, canvas.spot_radius * (0.5 + 1.1 * chance**0.5), PINK)

    legal = np.flatnonzero(scene.legal)
    ranking = chances if values is None else np.nan_to_num(values, nan=-np.inf)
    listed = legal[np.argsort(-ranking[legal], kind="stable")][:MOST_LISTED].tolist()
    if played not in listed:
        listed[-1] = played
    canvas.glow((MARGIN + 6, CHOICES_Y), 6, PINK)
    heading = "chance" if values is None else "Q-value"
    canvas.text(heading, (MARGIN + 17, CHOICES_Y), 12, MUTED, "midleft")
    width = (INNER - 72) / MOST_LISTED
    for place, action in enumerate(listed):
        left, bold = MARGIN + 76 + place * width, action == played
        canvas.box((left, CHOICES_Y - 10, width - 4, 20), tint(FAINT, 0.4))
        canvas.box((left, CHOICES_Y - 10, (width - 4) * chances[action], 20), tint(PINK, 0.5))
        number = f"{chances[action]:.0%}" if values is None else f"{values[action]:.2f}"
        used = canvas.text(
            number.replace("nan", "–"), (left + width - 8, CHOICES_Y), 11, INK, "midright"
        )
        name, room = move_name(canvas, scene, action), width - used - 18
        canvas.text(name, (left + 4, CHOICES_Y), 11, INK, "midleft", bold, room)


def _draw_verdict(canvas: Canvas, track: Track, scene: Scene, step: int) -> None:
    at = MARGIN, VERDICT_Y
    if step >= len(track.actions):
        canvas.text(track.verdict, at, 14, INK, "midleft", bold=True, room=INNER)
    elif step in track.better:
        name, regret = move_name(canvas, scene, track.actions[step]), track.regrets[step]
        cost = "leads to failure" if regret == np.inf else f"costs {regret:,.4g}"
        cost += " on average" * scene.instance.problem.hides_outcomes
        canvas.cross((MARGIN + 6, VERDICT_Y), 7, VERMILION, 2)
        said, at = f"next: {name}, which {cost}", (MARGIN + 18, VERDICT_Y)
        left = MARGIN + 36 + canvas.text(said, at, 13, INK, "midleft", room=INNER * 0.6)
        canvas.circle((left + 6, VERDICT_Y), 6, GREEN, 2)
        better = ", ".join(move_name(canvas, scene, one) for one in track.better[step].tolist())
        room = WIDTH - MARGIN - left - 18
        canvas.text(f"optimal: {better}", (left + 18, VERDICT_Y), 13, INK, "midleft", room=room)
    elif len(track.regrets):
        name = move_name(canvas, scene, track.actions[step])
        canvas.text(f"next: {name}, optimal from here", at, 13, MUTED, "midleft", room=INNER)


def _draw_regrets(canvas: Canvas, track: Track, step: int) -> None:
    regrets, first = np.array(track.regrets), track.first_costly
    total = regrets.sum()
    heading = "expected " * track.instance.problem.hides_outcomes + "regret by step"
    heading += f", {total:,.4g} in all" if 0 < total < np.inf else ""
    canvas.text(heading, (MARGIN, STRIP_TOP - 16), 12, MUTED, "midleft")
    said = "no costly move" if first is None else f"▼ first costly move: step {first + 1}"
    canvas.text(
        said,
        (WIDTH - MARGIN, STRIP_TOP - 16),
        12,
        MUTED if first is None else VERMILION,
        "midright",
    )

    pitch, floor = INNER / len(regrets), STRIP_TOP + STRIP_HEIGHT
    tallest = regrets[regrets < np.inf].max(initial=0) or 1
    if step < len(regrets):
        canvas.box((MARGIN + step * pitch, STRIP_TOP, pitch, STRIP_HEIGHT + 2), tint(FAINT, 0.7))
    for index, regret in enumerate(regrets.tolist()):
        height = 2 if regret == 0 else max(4, (STRIP_HEIGHT - 10) * min(1, regret / tallest))
        colour = tint(VERMILION if regret else BLUE, 1 if index < step else 0.35)
        canvas.box((MARGIN + (index + 0.1) * pitch, floor - height, 0.8 * pitch, height), colour)
    if first is not None:
        x = MARGIN + (first + 0.5) * pitch
        canvas.polygon(
            [(x - 5, STRIP_TOP - 2), (x + 5, STRIP_TOP - 2), (x, STRIP_TOP + 7)], VERMILION
        )
