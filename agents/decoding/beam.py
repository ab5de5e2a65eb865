"""Beam search: at each step, keep the partial episodes of highest summed log-probability.

Shapes: B instances, K places in the beam, A actions. An episode that ends, well or at a dead end,
becomes a candidate and gives up its place. A place that holds nothing has a score of -inf.
"""

from collections.abc import Iterator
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
        log_probs, memory = _log_probs(search, encoding, rollouts, memory)
        totals = log_probs + scores[..., None]
        legal = totals > -np.inf
        search.pace.work += places
        # No problem says how long an episode will last; its open actions are a fair guess.
        width = search.pace.affordable(search.samples, times=legal.sum(axis=2).max())
        scores, chosen = _highest(totals, min(width, legal.sum(axis=(1, 2)).max()))
        parents, actions = np.divmod(chosen, totals.shape[2])

        rows = (own * places + parents).ravel()
        state = rollouts.state = rollouts.state.take(rows)
        state.done[:] = state.closed[:] = (scores == -np.inf).ravel()
        if memory is not None:
            memory = memory.reshape(count * places, -1)[rows].reshape(count, scores.shape[1], -1)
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


def _log_probs(
    search: Search, encoding: Any, rollouts: Rollouts, memory: Any
) -> tuple[np.ndarray, Any]:
    """(B, K, A), -inf where illegal, and the next memory. A wide beam takes several passes."""
    logits, memory, _ = search.policy.judge(encoding, rollouts, memory, at_once=search.at_once)
    # In single precision, adding a long episode's score would turn close actions into ties.
    lowered = np.nan_to_num(logits, nan=MASKED).astype(np.float64)
    lowered -= lowered.max(axis=1, keepdims=True)
    lowered -= np.log(np.exp(np.maximum(lowered, -50)).sum(axis=1, keepdims=True))
    mask = rollouts.state.mask  # where it is empty, any action will do to fail the episode
    lowered[~mask & mask.any(axis=1, keepdims=True)] = -np.inf
    return lowered.reshape(len(rollouts.batch), -1, mask.shape[1]), memory


def _highest(totals: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The `width` highest of each instance's (K, A) totals, and their flat indices."""
    flat = totals.reshape(len(totals), -1)
    if width == 1:  # this breaks ties as greedy decoding does
        indices = flat.argmax(axis=1, keepdims=True)
    else:
        indices = np.argpartition(-flat, width - 1, axis=1)[:, :width]
    return np.take_along_axis(flat, indices, axis=1), indices
