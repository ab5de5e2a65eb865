"""The transition of `vrp`. A state's table `van` (R, ·) describes the route under way.

A shift may begin late, to save waiting. So a van keeps its CLOCK on the earliest timetable, the
time that it has been BUSY, and the LATEST that it could have left and still met every window.
"""

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel
from ..inputs import ROUNDING_ALLOWANCE
from ..routing.tsp import leg
from .tables import (
    AVOIDED,
    CLOSES,
    COLLECTS,
    DEMAND,
    HAS_WINDOWS,
    HOME,
    HOME_TIME,
    IS_OPEN,
    LEAST_HOME,
    LEAST_HOME_TIME,
    LIMIT,
    LONE_PICKUPS,
    MAX_DURATION,
    MAX_LENGTH,
    OPENS,
    PER_TIME,
    SERVICE,
    TRAVEL_SHARE,
    VEHICLES,
    drive_time,
    road_times,
)  # fmt: skip

CLOCK, BUSY, LATEST, LENGTH, LOAD, COLLECTING, VANS_USED, SERVED, TO_DELIVER = range(9)
"""LOAD counts deliveries until the van begins COLLECTING, and pickups from then on."""
CONTEXT_WIDTH = 12
_SHADE = 1 - ROUNDING_ALLOWANCE


def first_state(batch: Arrays) -> Arrays:
    count, width = batch.present.shape
    state = Arrays(
        mask=np.zeros((count, width), np.bool_),
        context=np.zeros((count, CONTEXT_WIDTH), np.float32),
        focus=np.zeros((count, 2), np.int64),  # the depot and the current place
        marks=batch.present[:, :, None].astype(np.float32),  # 1 while a customer waits
        van=np.zeros((count, 9)),
        partners=np.full((count, width, 2), -1, np.int16),  # a cache for `move_features`
        consolation=np.zeros(count),
        first_stops=np.zeros((count, width), np.bool_),  # where an empty van may begin
    )
    state.marks[:, 0] = 0
    state.van[:, TO_DELIVER] = (batch.demands * ~batch.collects).sum(axis=1)
    ended, depot = np.zeros(count, np.bool_), np.zeros(count, np.int64)
    _advance(batch, state, np.arange(count), np.zeros(count), ended, ended.copy(), depot)
    state.first_stops[:] = state.mask
    state.mask[:, 0] |= ended  # no van can leave, so the only move fails
    return state


def drive(batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
    _advance(batch, state, state.instance, state.reward, state.done, state.failed, actions)


def _advance(batch: Arrays, state: Arrays, *rollouts: np.ndarray) -> None:
    _step(
        batch.geometry, batch.metric, road_times(batch), batch.size, batch.stops, batch.rules,
        batch.worst, hasattr(batch, "cautious"), state.mask, state.context, state.focus,
        state.marks, state.van, state.consolation, state.first_stops, *rollouts,
    )  # fmt: skip


@kernel(inline="always")
def _in_limits(
    length: float, clock: float, busy: float, latest: float, max_length: float, dusk: float,
    shift: float,
) -> bool:  # fmt: skip
    """Whether a route that ends with these totals keeps to its limits."""
    in_time = (clock * _SHADE <= min(dusk, latest + shift)) & (busy * _SHADE <= shift)
    return in_time & (length * _SHADE <= max_length) & (length < np.inf)


@kernel(nogil=True, error_model="numpy")
def _step(
    geometry: np.ndarray, metric: np.ndarray, times: np.ndarray, size: np.ndarray,
    stops: np.ndarray, rules: np.ndarray, worst: np.ndarray, cautious: bool, mask: np.ndarray,
    context: np.ndarray, focus: np.ndarray, marks: np.ndarray, van: np.ndarray,
    consolation: np.ndarray, first_stops: np.ndarray, instance: np.ndarray, reward: np.ndarray,
    done: np.ndarray, failed: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    safe, in_time = np.zeros(mask.shape[1], np.bool_), np.empty(mask.shape[1], np.uint64)
    for row in range(len(actions)):
        if done[row]:
            continue
        own, here, last = (
            np.uint64(instance[row]),
            np.uint64(actions[row]),
            np.uint64(focus[row, 1]),
        )
        dawn, dusk, limit = stops[own, 0, OPENS], stops[own, 0, CLOSES], rules[own, LIMIT]
        max_length, shift = rules[own, MAX_LENGTH], rules[own, MAX_DURATION]
        focus[row, 1] = here
        if here == 0:
            reward[row] = -stops[own, last, HOME] if last else 0.0
            clock, busy, latest, length, load, collecting = dawn, 0.0, np.inf, 0.0, 0.0, 0.0
            van[row, VANS_USED] += 1
        else:
            cost = leg(metric[own], geometry, own, last, here)
            time = drive_time(times, rules, own, last, here, cost)
            latest = min(van[row, LATEST], stops[own, here, CLOSES] - van[row, BUSY] - time)
            clock = max(van[row, CLOCK] + time, stops[own, here, OPENS]) + stops[own, here, SERVICE]
            busy, length = (
                van[row, BUSY] + time + stops[own, here, SERVICE],
                van[row, LENGTH] + cost,
            )
            collecting, load = stops[own, here, COLLECTS], stops[own, here, DEMAND]
            van[row, TO_DELIVER] -= load * (1 - collecting)
            load += van[row, LOAD] * (collecting == van[row, COLLECTING])
            reward[row], marks[row, here, 0] = -cost, 0
            van[row, SERVED] += 1
        van[row, CLOCK], van[row, BUSY], van[row, LATEST] = clock, busy, latest
        van[row, LENGTH], van[row, LOAD], van[row, COLLECTING] = length, load, collecting

        home, home_time = stops[own, here, HOME], stops[own, here, HOME_TIME]
        can_end = here != 0 and _in_limits(
            length + home, clock + home_time, busy + home_time, latest, max_length, dusk, shift
        )
        vans_left = rules[own, VEHICLES] - van[row, VANS_USED]
        mask[row, 0] = any_legal = can_end and vans_left > 0
        safe[0] = any_safe = any_legal and home < rules[own, AVOIDED]
        delivery_room = -1.0 if collecting else limit
        pickup_room = limit if here != 0 or rules[own, LONE_PICKUPS] else -1.0
        count = np.uint64(0)
        if here == 0 and last != 0 and not cautious:  # every van sets out as the first one did
            for place in range(np.uint64(1), np.uint64(mask.shape[1])):
                mask[row, place] = legal = first_stops[row, place] & (marks[row, place, 0] != 0)
                any_legal |= legal
        else:  # listing the open stops needs no branch, which would often be mispredicted
            for place in range(np.uint64(1), np.uint64(mask.shape[1])):
                mask[row, place] = safe[place] = False
                in_time[count] = place
                waits = marks[row, place, 0] != 0
                count += np.uint64(waits & (clock * _SHADE <= stops[own, place, CLOSES]))
        for listed in range(count):
            place = in_time[listed]
            closes = stops[own, place, CLOSES]
            if stops[own, place, COLLECTS]:
                legal = load * collecting + stops[own, place, DEMAND] <= pickup_room
            else:
                legal = load + stops[own, place, DEMAND] <= delivery_room
            cost = leg(metric[own], geometry, own, here, place)
            time, service = (
                drive_time(times, rules, own, here, place, cost),
                stops[own, place, SERVICE],
            )
            start = max(clock + time, stops[own, place, OPENS])
            by, worked = min(latest, closes - busy - time), busy + time + service
            back = stops[own, place, LEAST_HOME_TIME]
            legal &= (start * _SHADE <= closes) & _in_limits(
                length + cost + stops[own, place, LEAST_HOME], start + service + back,
                worked + back, by, max_length, dusk, shift,
            )  # fmt: skip
            mask[row, place] = legal
            any_legal |= legal
            if cautious and legal and cost < rules[own, AVOIDED]:
                back = stops[own, place, HOME_TIME]
                safe[place] = _in_limits(
                    length + cost + stops[own, place, HOME], start + service + back, worked + back,
                    by, max_length, dusk, shift,
                )  # fmt: skip
                any_safe |= safe[place]
        if cautious and any_safe:
            for place in range(np.uint64(mask.shape[1])):
                mask[row, place] = safe[place]

        served = van[row, SERVED] / size[own]
        if served == 1 and can_end:
            reward[row] -= home
            done[row] = True
        elif not any_legal:
            done[row] = failed[row] = True
            consolation[row] = -worst[own] / 2 * served

        loads = max(0.0, van[row, TO_DELIVER]) / limit
        context[row, 0] = 1 - load / limit
        context[row, 1] = served
        context[row, 2] = min(1.0, (clock - dawn) * rules[own, PER_TIME])
        context[row, 3] = min(1.0, length / max_length)
        context[row, 4] = min(1.0, max(busy, clock - latest) / shift)
        context[row, 5] = collecting
        context[row, 6] = loads / (loads + 3)
        context[row, 7] = 1 / (1 + vans_left)
        context[row, 8] = min(1.0, loads / (1 + vans_left))
        context[row, 9] = rules[own, IS_OPEN]
        context[row, 10] = rules[own, HAS_WINDOWS]
        context[row, 11] = rules[own, TRAVEL_SHARE]
