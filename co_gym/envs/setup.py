"""What the single and the vector env share: their keywords, their spaces and their instances."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..arrays import Arrays
from ..capabilities import DescribesMoves, ListsEdges
from ..catalog import make_problem
from ..errors import InputError, unknown, whole_number
from ..instances.dataset import Dataset
from ..instances.sizes import MAX_NODES_AT_ONCE, Size, check_batch_size, size_range
from ..instances.sources import Generated, Source, Stored, padded
from ..problem import Instance, Problem
from ..rollouts import Rollouts, check_dense_size
from ..spaces import Shapes
from ..support.options import configure
from .edge_slots import MAX_SLOTS_AT_ONCE, edge_slots

RENDER_MODES = ["human", "rgb_array"]
RENDER_FPS = 8


@dataclass(frozen=True)
class Behaviour:
    reward: Literal["dense", "terminal"] = "dense"
    on_masked: Literal["terminate", "raise"] = "terminate"
    move_features: bool = False
    edges: Literal["dense", "sparse"] = "dense"
    max_edges: int | None = None


class Setup:
    """The meaning of the keywords given to `gym.make` or `gym.make_vec`."""

    def __init__(
        self,
        name: str,
        count: int,
        size: Size | None,
        instance: Instance | None,
        instances: Iterable[Instance] | Source | None,
        render_mode: str | None,
        options: dict[str, Any],
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", render_mode, RENDER_MODES)
        default = make_problem(name, {})
        # A user's problem may have an option called `edges`, which then keeps its meaning.
        ours = vars(Behaviour()).keys() - (vars(default).keys() & {"edges", "max_edges"})
        own = {key: options.pop(key) for key in list(options) if key in ours}
        self.behaviour = configure(Behaviour(), own, "option")
        sparse, max_edges = self.behaviour.edges == "sparse", self.behaviour.max_edges
        if max_edges is not None:
            whole_number("max_edges", max_edges, 1, MAX_SLOTS_AT_ONCE)
            if not sparse:
                raise InputError("max_edges needs edges='sparse'")
        valid = ["size", "instance", "instances", "render_mode", *vars(Behaviour()), *vars(default)]
        for key in options.keys() - valid:
            raise unknown(f"{name} option", key, valid)
        self.keeps_instances = render_mode is not None

        def adopt(one: Instance) -> Instance:
            """Under its own options, except for those that were given as keywords."""
            problem = one.problem if one.problem.name == name else default
            return configure(problem, options, f"{name} option").adopt(one)

        self.fixed, self.source = None, _source(name, size, instance, instances, options, adopt)
        if instance is not None:
            self.fixed = adopt(instance)
        self.problem = self.source.problem
        advice = ", or edges='sparse'" if isinstance(self.problem, ListsEdges) else ""
        if isinstance(self.source, Generated):
            check_batch_size(self.problem, count, self.source.sizes[1], not sparse, advice)
        if self.behaviour.move_features and not isinstance(self.problem, DescribesMoves):
            raise InputError(f"{name} has no move features")
        self.shapes = Shapes.of(self.source.example(), self.behaviour.move_features)
        self.structure, self.size = self.shapes.layout.structure, self.shapes.size
        self.action_count = self.shapes.actions
        if not isinstance(self.source, Generated) and count * self.shapes.rows > MAX_NODES_AT_ONCE:
            raise InputError(f"the envs would hold more than {MAX_NODES_AT_ONCE:,} nodes")
        if sparse and self.structure != "edges":
            shown = self.shapes.layout.describe_structure()
            raise InputError(f"this {name} env shows {shown}, so it has no edges to make sparse")
        if sparse:
            self.shapes = replace(self.shapes, edge_slots=edge_slots(self.source, count, max_edges))
        elif self.structure == "edges":
            check_dense_size(count, self.shapes.rows, advice)

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Rollouts, list[Instance]]:
        """New episodes and, if they may be rendered, their instances."""
        if self.fixed is not None:
            return self._fixed_opening.copy(np.zeros(count, np.int64)), [self.fixed] * count
        batch, instances = self.source.episodes(rng, count, self.keeps_instances)
        return self._begun(self.problem, batch), instances

    def open(self, given: Sequence[Instance]) -> tuple[Rollouts, list[Instance]]:
        """New episodes on the instances that were handed to `reset`, which must fit the spaces."""
        instances = list(map(self._fitted, given))
        return self._begun(instances[0].problem, padded(instances, self.source.widest)), instances

    @cached_property
    def _fixed_opening(self) -> Rollouts:
        return self._begun(self.problem, self.source.widest.take(np.zeros(1, np.int64)))

    def _begun(self, problem: Problem, batch: Arrays) -> Rollouts:
        rollouts = Rollouts(problem, batch)
        rollouts.shows_moves = self.behaviour.move_features
        rollouts.edge_slots = self.shapes.edge_slots
        rollouts.edge_keys()  # so that too many edges are refused before any episode is replaced
        return rollouts

    def _fitted(self, given: Instance) -> Instance:
        _check_instance(given)
        problem, ours = self.problem, self.shapes
        same = given.problem.name == problem.name
        instance = problem.acting_on(given) if same else problem.adopt(given)
        theirs = Shapes.of(Rollouts.of([instance]))
        if theirs.layout != ours.layout:
            raise InputError(
                f"this env's observations have {ours.layout.difference(theirs.layout)}"
            )
        widened = Shapes.of(Rollouts(instance.problem, padded([instance], self.source.widest)))
        if (widened.rows, widened.actions) != (ours.rows, ours.actions):
            raise InputError(
                f"the instance, of size {theirs.size:,} with {theirs.rows:,} node rows, does not "
                f"fit this env's spaces, of size {ours.size:,} with {ours.rows:,}; make the env "
                "with a larger size, or with instances= that include it"
            )
        return instance


def _source(
    name: str,
    size: Size | None,
    instance: Instance | None,
    instances: Iterable[Instance] | Source | None,
    options: dict[str, Any],
    adopt: Callable[[Instance], Instance],
) -> Source:
    if instances is None and instance is None:
        problem = make_problem(name, options)
        return Generated(problem, size_range(problem, size))
    if instances is None:
        instances = [_check_instance(instance)]
        if size not in (None, instances[0].size):
            raise InputError(f"size is {size}, but the instance has size {instances[0].size}")
    elif instance is not None or size is not None:
        raise InputError("instances= brings its own sizes; leave out size and instance")
    if isinstance(instances, Source):
        return instances
    dataset = instances if isinstance(instances, Dataset) else Dataset(instances)
    return Stored(dataset._contents, adopt)


def _check_instance(instance: Any) -> Instance:
    if not isinstance(instance, Instance):
        raise InputError("instance must come from co_gym.read or co_gym.make_instance")
    return instance
