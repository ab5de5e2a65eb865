"""What the single and the vector env share: their keywords, their spaces and their instances."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from ..arrays import Arrays, concatenate
from ..catalog import make_problem
from ..errors import InputError, unknown
from ..instances.sizes import MAX_NODES_AT_ONCE, Size, check_batch_size, sample, size_range
from ..problem import Instance
from ..rollouts import Rollouts, check_dense_size
from ..support.options import configure

RENDER_MODES = ["human", "rgb_array"]
RENDER_FPS = 8


@dataclass(frozen=True)
class Behaviour:
    reward: Literal["dense", "terminal"] = "dense"
    on_masked: Literal["terminate", "raise"] = "terminate"


class Setup:
    """The meaning of the keywords given to `gym.make` or `gym.make_vec`."""

    def __init__(
        self,
        name: str,
        count: int,
        size: Size | None,
        instance: Instance | None,
        render_mode: str | None,
        options: dict[str, Any],
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", render_mode, RENDER_MODES)
        own = {key: options.pop(key) for key in vars(Behaviour()) if key in options}
        self.behaviour = configure(Behaviour(), own, "option")
        self.problem = make_problem(name, {})
        valid = ["size", "instance", "render_mode", *vars(Behaviour()), *vars(self.problem)]
        for key in options.keys() - valid:
            raise unknown(f"{name} option", key, valid)
        if isinstance(instance, Instance) and instance.problem.name == name:
            self.problem = instance.problem
        self.problem = configure(self.problem, options, f"{name} option")
        self.keeps_instances = render_mode is not None

        self.fixed = None
        if instance is None:
            self.low, self.high = size_range(self.problem, size)
            check_batch_size(self.problem, count, self.high)
            widest = sample(self.problem, self.high)
            self.widest_data = self.problem.draw(np.random.default_rng(0), 1, self.high)
        else:
            self.fixed = self._adopted(instance, size)
            self.problem = self.fixed.problem  # which has the instance's own sense
            widest = Rollouts.of([self.fixed])
            rows = widest.batch.present.shape[1]
            if count * rows > MAX_NODES_AT_ONCE:
                raise InputError(f"the envs would hold more than {MAX_NODES_AT_ONCE:,} nodes")
            if widest.structure == "edges":
                check_dense_size(count, rows)
        self.structure = widest.structure
        self.layout, self.size = widest.layout, int(widest.batch.size[0])
        self.action_count = widest.state.mask.shape[1]
        self.shapes = {key: array.shape for key, array in widest.observe_only().items()}

    def _adopted(self, instance: Instance, size: Size | None) -> Instance:
        if not isinstance(instance, Instance):
            raise InputError("instance must come from co_gym.read or co_gym.make_instance")
        if size not in (None, instance.size):
            raise InputError(f"size is {size}, but the instance has size {instance.size}")
        return self.problem.adopt(instance)

    def observation_space(self) -> spaces.Dict:
        boxes: dict[str, spaces.Space] = {}
        for key, shape in self.shapes.items():
            if key in ("present", "action_mask"):
                boxes[key] = spaces.Box(0, 1, shape, np.bool_)
            elif key == "focus":
                boxes[key] = spaces.Box(-1, self.shapes["present"][0] - 1, shape, np.int64)
            else:
                boxes[key] = spaces.Box(-1, 1, shape, np.float32)
        space = spaces.Dict(boxes)
        # Libraries hand a policy its spaces and nothing else, and save them with a model.
        vars(space).update(layout=asdict(self.layout), size=self.size)
        return space

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Rollouts, list[Instance]]:
        """New episodes and, if they may be rendered, their instances."""
        if self.fixed is not None:
            return Rollouts.of([self.fixed], count), [self.fixed] * count
        if self.low == self.high:
            batch = self.problem.draw(rng, count, self.high)
            instances = self._instances([batch])
            return Rollouts(self.problem, batch), instances
        drawn = rng.integers(self.low, self.high + 1, count)
        sizes, counts = np.unique(drawn, return_counts=True)
        parts = [self.problem.draw(rng, *pair) for pair in np.stack([counts, sizes], 1).tolist()]
        rows = np.argsort(np.argsort(drawn, kind="stable"))
        by_size = self._instances(parts)
        batch = concatenate(parts, like=self.widest_data).take(rows)
        return Rollouts(self.problem, batch), [by_size[row] for row in rows] if by_size else []

    def _instances(self, parts: Sequence[Arrays]) -> list[Instance]:
        if not self.keeps_instances:
            return []
        return [one for part in parts for one in self.problem.unstack(part, int(part.size[0]))]

    def objective(self, total: Any) -> Any:
        return total if self.problem.maximize else 0.0 - total
