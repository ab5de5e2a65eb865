"""The attention model, for a problem that describes its moves.

Attention sees the whole map but little of the state, and the scorer sees only the state. Here each
legal move's features meet its node's embedding and the decoder's query in one hidden layer, whose
output joins the move's logit. Shapes: L legal moves in all, F features, H hidden units.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.rollouts import Layout, Rollouts
from co_gym.support.kernels import kernel

from .additive import FAST_MATH
from .base import Decision, Fixed, Moment, pointed_rows
from .fast_attention import FastAttentionPolicy
from .fused_decoder import Encoding
from .move_table import MoveTable
from .scorer import INPUT_GAIN, legal_choices
from .transfer import HOST

HIDDEN = 32
MARKED_WIDTH = 16
"""The query also sees a mean over the nodes that each mark is set on, such as those that wait."""


@dataclass
class MoveEncoding:
    plain: Encoding
    by_action: Tensor  # (B, N + 1, H); the last row is the stop's
    marked: Tensor  # (B, N, MARKED_WIDTH)
    table: MoveTable


class MoveAttentionPolicy(FastAttentionPolicy):
    reads_moves = True

    def __init__(self, layout: Layout, width: int, layers: int, feature_count: int) -> None:
        context = layout.context + layout.marks * MARKED_WIDTH
        super().__init__(replace(layout, context=context), width, layers)
        self.layout = layout
        self.from_features = nn.Parameter(torch.randn(feature_count, HIDDEN) / feature_count**0.5)
        self.from_node = nn.Linear(width, HIDDEN + MARKED_WIDTH)
        self.from_query = reading_layer(width, feature_count)

    def encode(self, fixed: Fixed) -> Any:
        nodes, relations = self.embedded(fixed)
        own, marked = self.from_node(nodes).split([HIDDEN, MARKED_WIDTH], dim=2)
        by_action = nn.functional.pad(own, (0, 0, 0, 1))
        table = MoveTable(len(self.from_features))
        return MoveEncoding(
            self.tables(fixed, nodes, relations), by_action, marked.contiguous(), table
        )

    def moment(self, encoding: MoveEncoding, rollouts: Rollouts, copy: bool = False) -> Moment:
        """Its `moves` (B, Q) say where each query's features begin in the encoding's table."""
        problem: Any = rollouts.problem
        state = rollouts.state
        _, rows, actions = legal_choices(state.mask, state.done)
        features = problem.move_features(rollouts.batch, state, rows, actions) if len(rows) else 0
        starts = encoding.table.add(rows, features, len(state), keep=copy)
        moves = torch.from_numpy(starts.reshape(len(rollouts.batch), -1))
        return Moment.of(rollouts, HOST, copy)._replace(moves=moves)

    def decide(
        self, encoding: Any, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        assert moment.moves is not None
        if moment.marks is not None:
            marks = moment.marks.mT  # (B, Q, marks, N)
            means = (
                marks.flatten(1, 2)
                @ encoding.marked
                / (1 + marks.sum(3).abs()).flatten(1)[..., None]
            )
            context = torch.cat([moment.context, means.view(*marks.shape[:2], -1)], dim=2)
            moment = moment._replace(context=context)
        logits, query, _ = super().decide(encoding.plain, moment)
        gates = self.from_query(query)
        length = encoding.by_action.shape[1]
        rows = pointed_rows(self.layout, logits.shape[2], self.device) % length
        mask, given = moment.mask, moment.moves
        assert given is not None
        if not logits.is_cpu:
            scores = self._every_score(encoding, mask, given, gates, rows)
            return Decision(logits + scores, query)
        if given.is_floating_point():  # an env's observation, with a row for every action
            features = given[mask]
        elif not torch.is_grad_enabled():
            arrays = mask, given, gates, encoding.by_action, rows, self.from_features, logits
            _add_scores(
                encoding.table.features,
                *(np.ascontiguousarray(one.detach().numpy()) for one in arrays),
            )
            return Decision(logits, query)
        else:
            mask = mask & (given >= 0)[..., None]
            features = torch.from_numpy(encoding.table.at(given.numpy(), mask.numpy()))

        places = mask.flatten().nonzero()[:, 0]
        states, actions = places // mask.shape[2], places % mask.shape[2]
        nodes = states // mask.shape[1] * length + rows[actions]
        inputs = INPUT_GAIN * features
        bias, read = gates.flatten(0, 1).index_select(0, states).tensor_split([HIDDEN], dim=1)
        hidden = encoding.by_action.flatten(0, 1).index_select(0, nodes) + bias
        hidden = torch.addmm(hidden, inputs, self.from_features).relu()
        scores = (torch.cat([hidden, inputs], dim=1) * read).sum(dim=1)
        return Decision(logits.flatten().index_add(0, places, scores).view_as(logits), query)

    def _every_score(
        self, encoding: MoveEncoding, mask: Tensor, given: Tensor, gates: Tensor, rows: Tensor
    ) -> Tensor:
        """(B, Q, A), and 0 where illegal. On a GPU, picking out the legal moves first would make
        the host wait to learn how many they are."""
        features = given
        if not given.is_floating_point():
            mask = mask & (given >= 0)[..., None]
            places = torch.where(mask, given[..., None] + mask.cumsum(dim=2) - 1, 0)
            features = encoding.table.on(mask.device)[places]
        own = encoding.by_action.index_select(1, rows)[:, None]
        return torch.where(mask, move_scores(features, own, gates, self.from_features), 0)


def reading_layer(width: int, feature_count: int) -> nn.Linear:
    """From a query to its gates: the hidden layer's bias, and the weights that read that layer and
    the features. Those start at 0, so the features change nothing until they have been learned."""
    layer = nn.Linear(width, 2 * HIDDEN + feature_count)
    with torch.no_grad():
        layer.weight[HIDDEN:] = layer.bias[HIDDEN:] = 0
    return layer


def move_scores(features: Tensor, own: Tensor, gates: Tensor, weights: Tensor) -> Tensor:
    """(B, Q, M) for M moves a query, with `features` (B, Q, M, F) and their nodes' `own` (·, H)."""
    inputs = INPUT_GAIN * features
    bias, from_hidden, from_inputs = gates[:, :, None].tensor_split([HIDDEN, 2 * HIDDEN], dim=3)
    hidden = (inputs @ weights).add_(own).add_(bias).relu_()
    return (hidden * from_hidden).sum(dim=3) + (inputs * from_inputs).sum(dim=3)


@kernel(nogil=True, fastmath=FAST_MATH | {"nsz"}, error_model="numpy")
def _add_scores(
    features: np.ndarray, mask: np.ndarray, starts: np.ndarray, gates: np.ndarray,
    by_action: np.ndarray, rows: np.ndarray, weights: np.ndarray, logits: np.ndarray,
) -> None:  # fmt: skip
    """The end of `decide`, for play on a CPU. It adds to `logits` (B, Q, A)."""
    legal, zero = np.empty(mask.shape[2] + 1, np.int64), np.float32(0)
    for own in range(mask.shape[0]):
        for query in range(mask.shape[1]):
            first, count = starts[own, query], 0
            if first < 0:
                continue
            for action in range(mask.shape[2]):  # no branch, since none could be predicted
                legal[count] = action
                count += mask[own, query, action]
            inputs = np.float32(INPUT_GAIN) * features[first : first + count]
            hidden = np.dot(inputs, weights)
            for move in range(count):
                chosen, total = np.uint64(legal[move]), zero
                node = np.uint64(rows[chosen])
                for unit in range(HIDDEN):
                    value = (
                        hidden[move, unit] + by_action[own, node, unit] + gates[own, query, unit]
                    )
                    total += max(zero, value) * gates[own, query, HIDDEN + unit]
                for feature in range(inputs.shape[1]):
                    total += inputs[move, feature] * gates[own, query, 2 * HIDDEN + feature]
                logits[own, query, chosen] += total
