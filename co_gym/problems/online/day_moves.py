"""Features of a day's legal moves. Shapes are those of `driving`, with L moves in all.

Each move is judged by the best route through the open requests that could follow it, and by where
that route leads: `day_demand` describes those places. Times and prizes are in the survey's units,
and places are travel times from the vehicle. Only released requests are read.
"""

import math

import numpy as np

from ...support.kernels import kernel
from ..features import squashed
from . import day_demand
from .day import (
    CLOSES,
    CLUSTERING,
    IDLE,
    MEAN_WINDOW,
    SPEED,
    UNIT,
    X,
    Y,
    length,
    mean_gap,
    stand_place,
    towards,
)
from .day_routes import (
    AT_X,
    AT_Y,
    DECAY,
    FAST,
    MOST,
    STOP_BITS,
    TRAVEL,
    UNTIL,
    WORTH,
    decayed,
    first_stop,
    measure_legs,
    new_search,
    search,
)
from .driving import NOW
from .open_requests import enter, most_promising

OWN = 28
COUNT = OWN + day_demand.COUNT
PLANNED = 16
"""The most open requests that routes pass through."""
RATE, HOPE, WIDTH = 0.8, 7.0, 3
"""The routes' discount rate, and the settings of their search."""
SOON, LATER = 0.3, 0.7
"""The times at which the vehicle's place is looked at."""
PATIENT, PLAIN, HASTY, SAFE, ENDS, SLACK, SOON_X, SOON_Y, LATER_X, LATER_Y = range(10)
"""Of a route: its value under three discounts, and if it is delayed; and what it does when."""


@kernel(nogil=True, fastmath=FAST, error_model="numpy")
def move_features(
    requests: np.ndarray, settings: np.ndarray, surveys: np.ndarray, instance: np.ndarray,
    vehicles: np.ndarray, known: np.ndarray, rows: np.ndarray, actions: np.ndarray, mapped: bool,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `actions` (L,) of the rollouts `rows` (L,), which are in order."""
    found = np.zeros((len(rows), COUNT), np.float32)
    table, legs, numbers, sets = new_search()
    routes, outlooks = np.zeros(PLANNED, np.int64), np.empty((len(rows), 10))
    recent, places, end = day_demand.new_table(), np.empty((3, 2)), 0
    while end < len(rows):
        first = served_from = end
        row = rows[first]
        while end < len(rows) and rows[end] == row:
            served_from += actions[end] < IDLE
            end += 1
        day, setting, vehicle = requests[instance[row]], settings[instance[row]], vehicles[row]
        survey = surveys[instance[row], known[row] - 1]
        unit = survey[UNIT]
        gap = mean_gap(day, known[row], vehicle[NOW], unit) / unit
        left = (setting[CLOSES] - vehicle[NOW]) / unit
        planned = most_promising(day, setting, survey, vehicle, actions[served_from:end], PLANNED)
        count, column = len(planned), 0
        for at in range(count):
            enter(table, at, day[planned[at] - IDLE], setting, survey, vehicle)
            measure_legs(table, legs, at, at + 1, RATE)
        day_demand.recall(recent, day, known[row], survey, vehicle)

        # The requests come first, since an idle move is judged by their routes.
        for turn in range(end - first):
            move = first + (turn + served_from - first) % (end - first)
            action, features, outlook = actions[move], found[move], outlooks[move]
            place, prize = MOST, 0.0
            if action >= IDLE:
                if column < count and planned[column] == action:
                    place, column = column, column + 1
                else:
                    enter(table, place, day[action - IDLE], setting, survey, vehicle)
                    measure_legs(table, legs, place, count, RATE)
                x, y, prize = table[AT_X, place], table[AT_Y, place], table[WORTH, place]
                time, goal_x, goal_y = length(x, y), x, y
                _, route = search(
                    table,
                    legs,
                    numbers,
                    sets,
                    count,
                    place,
                    time,
                    decayed(RATE * time),
                    WIDTH,
                    HOPE,
                )
                if place < MOST:
                    routes[place] = (route & (1 << 54) - 1) << STOP_BITS | place + 1
                features[0], features[1] = 0.5, squashed(prize)
                features[2] = squashed(2 * (table[UNTIL, place] - time))
                features[3] = squashed(prize / (1 + 8 * time))
            else:
                time, goal_x, goal_y = min(gap, left), 0.0, 0.0
                if action:
                    goal_x, goal_y = stand_place(survey, action)
                    goal_x = (goal_x - vehicle[X]) / (unit * setting[SPEED])
                    goal_y = (goal_y - vehicle[Y]) / (unit * setting[SPEED])
                x, y = towards(0.0, 0.0, goal_x, goal_y, time)
                table[AT_X, place], table[AT_Y, place] = x, y
                measure_legs(table, legs, place, count, RATE)
                route = _best_delayed(table, legs, routes, count, time)
                features[4] = 0.5 * (action == 0)
                features[5] = length(x, y) / (2 * time + 1e-9)
            _follow(table, legs, place, time, prize, route, outlook)
            places[0, 0], places[0, 1] = x, y
            places[1, 0], places[1, 1] = outlook[SOON_X], outlook[SOON_Y]
            places[2, 0], places[2, 1] = outlook[LATER_X], outlook[LATER_Y]
            if action < IDLE:
                places[1, 0], places[1, 1] = towards(0.0, 0.0, goal_x, goal_y, SOON)
            day_demand.describe(features[OWN:], places, recent, setting, survey, vehicle, mapped)
            features[6] = squashed(3 * time)
            features[7] = squashed(outlook[ENDS])
            features[8] = squashed(4 * outlook[SLACK])
            features[9] = squashed((left - time) / 1.5)
            _describe_others(features[10:], table, legs, count, place, time)

        # The routes' values count against the best that any move has.
        for kind in range(4):
            best = 0.0
            for move in range(first, end):
                best = max(best, outlooks[move, kind])
            for move in range(first, end):
                found[move, 15 + kind] = squashed(outlooks[move, kind] - best)
                found[move, 19 + kind] = squashed(best / 4)
        for move in range(first, end):
            found[move, 23] = squashed(math.log(10 * gap))
            found[move, 24] = squashed((end - served_from) / 8)
            found[move, 25] = survey[CLUSTERING]
            found[move, 26] = squashed(survey[MEAN_WINDOW] / unit - 1)
            found[move, 27] = 1 - squashed(left)
    return found


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def _best_delayed(
    table: np.ndarray, legs: np.ndarray, routes: np.ndarray, count: int, delay: float
) -> int:
    """The best of the requests' `routes` from the table's last place, less the stops missed."""
    best, best_route = 0.0, 0
    for one in range(count):
        route, kept, shift = routes[one], 0, 0
        last, time, discount, value = MOST, delay, 1.0, 0.0
        while route:
            stop, route = first_stop(route), route >> STOP_BITS
            if time + legs[TRAVEL, last, stop] <= table[UNTIL, stop]:
                time, discount = time + legs[TRAVEL, last, stop], discount * legs[DECAY, last, stop]
                last, value = stop, value + discount * table[WORTH, stop]
                kept, shift = kept | (stop + 1) << shift, shift + STOP_BITS
        if value > best:
            best, best_route = value, kept
    return best_route


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def _follow(
    table: np.ndarray, legs: np.ndarray, place: int, time: float, prize: float, route: int,
    outlook: np.ndarray,
) -> None:  # fmt: skip
    """Write the `outlook` of reaching a `place` at `time`, and then driving the `route`."""
    for column in range(len(outlook)):
        outlook[column] = 0.0
    x = y = before = 0.0
    slack, spare = 1.0, 1.0
    while True:
        discount = decayed(RATE * time)
        outlook[PATIENT] += prize / (1 + 0.3 * time)
        outlook[PLAIN] += prize * discount
        outlook[HASTY] += prize * discount**3
        outlook[SAFE] += prize * discount * spare
        for column, moment in (SOON_X, SOON), (LATER_X, LATER):
            if before <= moment:
                share = min(1.0, (moment - before) / (time - before + 1e-9))
                outlook[column] = x + share * (table[AT_X, place] - x)
                outlook[column + 1] = y + share * (table[AT_Y, place] - y)
        if not route:
            break
        x, y, before = table[AT_X, place], table[AT_Y, place], time
        stop, route = first_stop(route), route >> STOP_BITS
        time, prize, place = time + legs[TRAVEL, place, stop], table[WORTH, stop], stop
        slack, spare = min(slack, table[UNTIL, stop] - time), table[UNTIL, stop] - time
        spare = 1 - decayed(6 * max(0.0, spare))
    outlook[ENDS], outlook[SLACK] = time, slack


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def _describe_others(
    features: np.ndarray, table: np.ndarray, legs: np.ndarray, count: int, place: int, time: float
) -> None:
    """The other requests' prize: put out of reach, near, lasting, best next, and on the way."""
    lost = near = lasting = following = passed = 0.0
    for other in range(count):
        if other == place:
            continue
        prize, decay = table[WORTH, other], legs[DECAY, place, other] ** 2
        direct = length(table[AT_X, other], table[AT_Y, other])
        spare = table[UNTIL, other] - time - legs[TRAVEL, place, other]
        if spare < 0:
            lost += prize * decayed(2 * direct)
        else:
            near += prize * decay**3
            lasting += prize * decay * min(spare, 0.7)
            following = max(following, prize * decay**2)
        detour = direct + legs[TRAVEL, place, other] - time
        passed = max(passed, prize * decayed(10 * max(0.0, detour)))
    features[0], features[1], features[2] = squashed(lost), squashed(near / 2), squashed(lasting)
    features[3], features[4] = squashed(following), squashed(passed)
