"""A day's transition: drive to a request, or pass the time until the next one is released.

Shapes are those of `day`, with B days and R rollouts. `own` is a row of the batch, and a rollout's
`vehicle` (3,) is its x, y and time. Of the requests, it has seen the first `known`.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed
from .day import (
    BOTTOM,
    CLOSES,
    DEADLINE,
    GRACE,
    IDLE,
    LEFT,
    MEAN_PRIZE,
    OPENS,
    PRIZE,
    RELEASE,
    SIDE,
    SPEED,
    STANDS,
    UNIT,
    X,
    Y,
    length,
    stand_place,
    towards,
)

NOW = 2
MARKS, CONTEXT = 5, 4


@kernel(nogil=True, error_model="numpy")
def drive(
    requests: np.ndarray, settings: np.ndarray, surveys: np.ndarray, size: np.ndarray,
    instance: np.ndarray, vehicle: np.ndarray, known: np.ndarray, served: np.ndarray,
    mask: np.ndarray, marks: np.ndarray, context: np.ndarray, focus: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    """Play `actions` (R,), and describe the new states. An action of -1 only describes."""
    for row in range(len(actions)):
        if done[row]:
            continue
        own, action = instance[row], actions[row]
        day, setting = requests[own], settings[own]
        x, y, now = vehicle[row, X], vehicle[row, Y], vehicle[row, NOW]
        speed, closes = setting[SPEED], setting[CLOSES]
        if action >= IDLE:
            at = action - IDLE
            now += length(day[at, X] - x, day[at, Y] - y) / speed
            x, y, reward[row] = day[at, X], day[at, Y], day[at, PRIZE]
            served[row, at], focus[row, 0] = True, action
        elif action >= 0:
            done[row] = known[row] == size[own]
            until = max(now, closes) if done[row] else day[known[row], RELEASE]
            if action:
                goal_x, goal_y = stand_place(surveys[own, known[row] - 1], action)
                x, y = towards(x, y, goal_x, goal_y, (until - now) * speed)
            now, focus[row, 0] = until, 0
        while known[row] < size[own] and day[known[row], RELEASE] <= now:
            known[row] += 1
        vehicle[row, X], vehicle[row, Y], vehicle[row, NOW] = x, y, now

        survey = surveys[own, known[row] - 1]
        per_side, per_unit = 1 / survey[SIDE], 1 / survey[UNIT]
        per_prize = 1 / survey[MEAN_PRIZE] if survey[MEAN_PRIZE] else 0.0
        for node in range(IDLE + known[row]):
            there_x, there_y, prize, deadline = x, y, 0.0, closes
            if node >= IDLE:
                at = node - IDLE
                there_x, there_y, prize = day[at, X], day[at, Y], day[at, PRIZE]
                deadline = min(day[at, DEADLINE], closes)
                legal = not served[row, at] and now <= deadline + GRACE
            else:
                legal = node <= setting[STANDS]
                if node:
                    there_x, there_y = stand_place(survey, node)
            travel = length(there_x - x, there_y - y) / speed if legal else 0.0
            legal = legal and (node < IDLE or now + travel <= deadline + GRACE)
            if legal:
                marks[row, node, 0] = min(1.0, max(-1.0, (there_x - survey[LEFT]) * per_side))
                marks[row, node, 1] = min(1.0, max(-1.0, (there_y - survey[BOTTOM]) * per_side))
                marks[row, node, 2] = squashed(prize * per_prize)
                marks[row, node, 3] = squashed(2 * travel * per_unit)
                marks[row, node, 4] = squashed((deadline - now - travel) * per_unit)
            elif mask[row, node]:
                for mark in range(MARKS):
                    marks[row, node, mark] = 0
            mask[row, node] = legal
        context[row, 0], context[row, 1] = marks[row, 0, 0], marks[row, 0, 1]
        context[row, 2] = min(1.0, (now - setting[OPENS]) / (closes - setting[OPENS]))
        context[row, 3] = marks[row, 0, 4]
