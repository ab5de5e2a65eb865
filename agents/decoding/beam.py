"""Beam search: at each step, keep the partial episodes of highest summed log-probability.

Shapes: B instances, K places in the beam, A actions. An episode that ends, well or at a dead end,
becomes a candidate and gives up its place. A place that holds nothing has a score of -inf.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from co_gym.rollouts import Rollouts

from ..policies.decider import MASKED
from .play import Episodes, play
from .search import MAX_BYTES, Search

MAX_WIDTH = 100_000
BYTES_AN_ACTION = 64
"""Its logit, its score and the copies made in ranking them, and a step of history."""


def beam(search: Search) -> Iterator[Episodes]:
    policy, rollouts, count = search.policy, Rollouts.of(search.instances), len(search.instances)
    encoding, memory = policy.prepare(rollouts), None
    own, by_key = np.arange(count)[:, None], rollouts.problem.graded_by_key
    scores, history = np.zeros((count, 1)), np.zeros((0, count, 1), np.int32)  # (T, B, K)
    likeliest = np.full((count, 1), -np.inf)
    while (scores > -np.inf).any():
        if search.pace.overdue:
            leaders = history[:, own, scores.argmax(axis=1)[:, None]].astype(np.int64)
            yield play(
                policy, encoding, Rollouts.of(search.instances), None, leaders, pace=search.pace
            )
            return
        places = scores.shape[1]
        scores, chosen, memory = _extended(search, encoding, rollouts, memory, scores)
        parents, actions = np.divmod(chosen, rollouts.state.mask.shape[1])

        rows = (own * places + parents).ravel()
        state = rollouts.state = rollouts.state.take(rows)
        state.done[:] = state.closed[:] = (scores == -np.inf).ravel()
        history = np.concatenate([history[:, own, parents], actions[None]], dtype=np.int32)
        if not rollouts.step(actions.ravel()):
            continue

        ended = state.done.reshape(scores.shape) & (scores > -np.inf)
        episodes = Episodes(
            history,
            np.full(scores.shape, len(history)),
            np.where(ended, state.total.reshape(scores.shape), -np.inf),
            ended & state.failed.reshape(scores.shape),
            moments=[],
            likelihoods=np.where(ended, scores, -np.inf) if by_key else None,
        )
        yield episodes
        if by_key:  # the likeliest will win, and scores only fall
            likeliest = np.maximum(likeliest, episodes.merits.max(axis=1, keepdims=True))
        scores = np.where(ended | (scores <= likeliest), -np.inf, scores)


def refuse_beam(opening: Rollouts, width: int) -> str | None:
    state = opening.state
    each = 2 * sum(array.nbytes for array in vars(state).values())
    most = min(MAX_WIDTH, int(MAX_BYTES / (each + BYTES_AN_ACTION * state.mask.size)))
    if width > most:
        return f"a beam of {width:,} would take too much memory; the widest here is {most:,}"
    return None


def _extended(
    search: Search, encoding: Any, rollouts: Rollouts, memory: Any, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Any]:
    """The next beam's scores, flat indices into (K, A), and memory. A wide beam takes several
    passes of the network."""
    policy: Any = search.policy
    mask = rollouts.state.mask  # where it is empty, any action will do to fail the episode
    allowed = (mask | ~mask.any(axis=1, keepdims=True)).reshape(*scores.shape, -1)
    allowed &= scores[..., None] > -np.inf
    rank: Callable[..., Any] = highest
    if policy.plays_on_device:
        from .on_device import highest_on_device as rank  # it needs torch

        (logits, _, memory), given = policy.consult(
            encoding, rollouts, memory, at_once=search.at_once, along=(scores, allowed)
        )
    else:
        logits, memory, _ = policy.judge(encoding, rollouts, memory, at_once=search.at_once)
        given = scores, allowed
    search.pace.work += scores.shape[1]
    # No problem says how long an episode will last; its open actions are a fair guess.
    choices = allowed.sum(axis=2)
    width = search.pace.affordable(search.samples, times=choices.max())
    return rank(logits, memory, *given, int(min(width, choices.sum(axis=1).max())))


def highest(
    logits: np.ndarray, memory: Any, scores: np.ndarray, allowed: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, Any]:
    """Each instance's `width` best ways to extend its `scores` (B, K) by an `allowed` (B, K, A)
    action: their scores, their flat indices, and their parents' `memory` (B, K, M)."""
    # In single precision, adding a long episode's score would turn close actions into ties.
    lowered = np.nan_to_num(logits, nan=MASKED).astype(np.float64).reshape(allowed.shape)
    lowered -= lowered.max(axis=2, keepdims=True)
    lowered -= np.log(np.exp(np.maximum(lowered, -50)).sum(axis=2, keepdims=True))
    totals = np.where(allowed, lowered + scores[..., None], -np.inf).reshape(len(scores), -1)
    if width == 1:  # this breaks ties as greedy decoding does
        indices = totals.argmax(axis=1, keepdims=True)
    else:
        indices = np.argpartition(-totals, width - 1, axis=1)[:, :width]
    if memory is not None:
        memory = memory[np.arange(len(scores))[:, None], indices // allowed.shape[2]]
    return np.take_along_axis(totals, indices, axis=1), indices, memory
