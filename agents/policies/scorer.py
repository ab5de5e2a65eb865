"""The scorer: a small network on the features of each legal move, played without torch.

Each move's features pass through `layers` ReLU layers. The mean over the legal moves is added, one
more layer follows, and a linear term straight from the features joins the logit. With no layers
that term is all. Shapes: R rollouts, A actions, L legal moves in all, F features, W the width.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from co_gym.problem import Problem
from co_gym.rollouts import Layout, Rollouts
from co_gym.support.kernels import kernel

from ..settings import Settings
from .decider import MASKED, Decider, Judgement, shape_mismatch

INPUT_GAIN = 3.0
"""Features lie within ±1, and this gives them about unit spread."""
ONE_THREAD_PRODUCTS = 250_000
"""Past about this many in one call, OpenBLAS starts threads, which then fight with PyTorch's."""


class Weights(NamedTuple):
    """Each matrix is (inputs, outputs). With no layers, W is 0."""

    skip: np.ndarray  # (F,)
    first: np.ndarray  # (F, W)
    hidden: np.ndarray  # (layers + 1, W, W): the later layers, then a move's and the mean's
    biases: np.ndarray  # (layers + 1, W)
    read: np.ndarray  # (W,)

    @staticmethod
    def shapes(features: int, width: int, layers: int) -> dict[str, tuple[int, ...]]:
        width, square = width * bool(layers), (width, width)
        named = {"skip": (features,), "first": (features, width), "read": (width,)}
        named |= {f"hidden.{at}": square for at in range(layers + bool(layers))}
        return named | {f"biases.{at}": (width,) for at in range(layers + bool(layers))}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Weights":
        count, width = (len(arrays) - 3) // 2, len(arrays["read"])
        hidden, biases = (
            np.array([arrays[f"{name}.{at}"] for at in range(count)], np.float32)
            for name in ("hidden", "biases")
        )
        skip, first = (INPUT_GAIN * arrays[name] for name in ("skip", "first"))
        hidden, biases = hidden.reshape(count, width, width), biases.reshape(count, width)
        return cls(skip, first, hidden, biases, arrays["read"].copy())

    def logits(self, rollouts: Rollouts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(R, A), and the rows (L,) and features (L, F) of the moves that were scored."""
        logits, rows, actions = legal_choices(rollouts.state.mask, rollouts.state.done)
        if not len(rows):
            return logits, rows, np.zeros((0, len(self.skip)), np.float32)
        problem: Any = rollouts.problem
        features = problem.move_features(rollouts.batch, rollouts.state, rows, actions)
        _score(*self, features, rows, actions, logits)
        return logits, rows, features


class ScoresMoves(Decider):
    """What the scorer is, whether it plays or learns."""

    max_nodes = 5_000_000
    reads_points, reads_moves = False, True
    settings: Settings
    feature_count: int

    def weights(self) -> Weights:
        raise NotImplementedError

    def refuse(self, rollouts: Rollouts) -> str | None:
        count = getattr(rollouts.problem, "move_feature_count", 0)
        if count != self.feature_count:
            return f"its moves have {count} features, and the agent reads {self.feature_count}"
        size, most = rollouts.batch.size.max(), getattr(rollouts.problem, "most_described", np.inf)
        if size > most:
            return f"its size is {size:,}, and the limit is {most:,}"
        return super().refuse(rollouts)

    def breadth(self, rollouts: Rollouts) -> int:
        return max(rollouts.state.mask.shape[1], rollouts.batch.present.shape[1] // 20)

    def actor(self, problem: Problem) -> Any:
        return _Actor(self.weights())


class Scorer(ScoresMoves):
    def __init__(
        self, settings: Settings, layout: Layout, feature_count: int, network: Callable[[], Any]
    ) -> None:
        self.settings, self.layout, self.feature_count = settings, layout, feature_count
        self._network = network
        self.arrays: Mapping[str, np.ndarray] = {}

    def load_arrays(self, arrays: Mapping[str, np.ndarray]) -> str | None:
        wanted = Weights.shapes(self.feature_count, self.settings.width, self.settings.layers)
        if mismatch := shape_mismatch(arrays, wanted):
            return mismatch
        self.arrays, self._weights = arrays, Weights.of(arrays)
        return None

    def weights(self) -> Weights:
        return self._weights

    def prepare(self, opening: Rollouts, symmetry: int = 0) -> Weights:
        return self._weights

    def judge(
        self, encoding: Weights, rollouts: Rollouts, memory: Any = None,
        record: list[Any] | None = None, at_once: int | None = None,
    ) -> Judgement:  # fmt: skip
        return Judgement(encoding.logits(rollouts)[0])

    def learning_copy(self) -> Any:
        network = self._network()
        network.load_arrays(self.arrays)
        return network


class _Actor(NamedTuple):
    weights: Weights

    def logits(self, seen: Mapping[str, np.ndarray]) -> np.ndarray:
        mask = np.ascontiguousarray(seen["action_mask"])
        logits, rows, actions = legal_choices(mask, np.zeros(len(mask), np.bool_))
        _score(*self.weights, seen["moves"][rows, actions], rows, actions, logits)
        return logits


@kernel(nogil=True)
def legal_choices(mask: np.ndarray, done: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Logits (R, A) that are 0 where legal, and the legal moves of the rollouts with a choice."""
    logits = np.empty(mask.shape, np.float32)
    rows, actions, count = np.empty(mask.size + 1, np.int64), np.empty(mask.size + 1, np.int64), 0
    for row in range(len(mask)):
        before = count
        for action in range(mask.shape[1]):  # no branch, since none could be predicted
            logits[row, action] = np.float32(MASKED) * (not mask[row, action])
            rows[count], actions[count] = row, action
            count += mask[row, action]
        if done[row] or count == before + 1:
            count = before
    return logits, rows[:count], actions[:count]


@kernel(nogil=True, fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
def _score(
    skip: np.ndarray, first: np.ndarray, hidden: np.ndarray, biases: np.ndarray, read: np.ndarray,
    features: np.ndarray, rows: np.ndarray, actions: np.ndarray, logits: np.ndarray,
) -> None:  # fmt: skip
    """Write the moves' `logits` (R, A)."""
    count, width, zero = len(rows), len(read), np.float32(0)
    for move in range(count):
        total = zero
        for feature in range(len(skip)):
            total += skip[feature] * features[move, feature]
        logits[rows[move], actions[move]] = total
    if not width or not count:
        return
    values = _layer(features, first, biases[0])
    for layer in range(len(hidden) - 2):
        values = _layer(values, hidden[layer], biases[layer + 1])

    groups, sizes = np.zeros(count, np.int64), np.zeros(count, np.float32)
    for move in range(count):
        groups[move] = groups[move - 1] + (rows[move] != rows[move - 1]) if move else 0
        sizes[groups[move]] += 1
    means = np.zeros((groups[-1] + 1, width), np.float32)
    for move in range(count):
        group = np.uint64(groups[move])
        share = np.float32(1) / sizes[group]
        for unit in range(width):
            means[group, unit] += share * values[move, unit]
    own, whole = (
        _product(values, hidden[-2], np.zeros_like(read)),
        _product(means, hidden[-1], biases[-1]),
    )
    for move in range(count):
        group, total = np.uint64(groups[move]), zero
        for unit in range(width):
            total += read[unit] * max(zero, own[move, unit] + whole[group, unit])
        logits[rows[move], actions[move]] += total


@kernel(nogil=True, fastmath={"reassoc", "contract", "nsz"})
def _layer(inputs: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = _product(inputs, matrix, bias)
    flat = outputs.reshape(-1)
    for at in range(len(flat)):
        flat[at] = max(np.float32(0), flat[at])
    return outputs


@kernel(nogil=True)
def _product(inputs: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    rows = max(1, ONE_THREAD_PRODUCTS // matrix.size)
    for at in range(0, len(inputs), rows):
        np.dot(inputs[at : at + rows], matrix, outputs[at : at + rows])
    for row in range(len(outputs)):
        for unit in range(len(bias)):
            outputs[row, unit] += bias[unit]
    return outputs
