"""`--init`: a trained agent as the starting point of a new run."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from co_gym.catalog import entry_of
from co_gym.errors import InputError
from co_gym.instances.sizes import sample
from co_gym.solvers.agent_names import PRETRAINED, is_pretrained

from ..agent import NeuralSolver
from ..config import Config
from ..recipes import ALGORITHM_SETTINGS, changed
from ..run import Run
from ..shipped import shipped_for

RATE_SHARE = 1 / 3
"""Of the agent's usual learning rate."""
MOVE_LAYERS = "from_features", "from_node.", "from_query."


def init_name(init: Any) -> str:
    """`pretrained`, or a run folder's absolute path."""
    if not isinstance(init, str | os.PathLike | NeuralSolver):
        raise InputError(f"init must be {PRETRAINED} or a run folder, not {init!r}")
    name = os.fspath(init) if isinstance(init, os.PathLike) else str(init)
    return name if is_pretrained(name) else os.path.abspath(name)


class FirstWeights:
    def __init__(self, init: Any, problem: str, network: type | None) -> None:
        self.name, self.shown = init_name(init), str(init)
        self.run = Run(shipped_for(problem) if self.name == PRETRAINED else self.name)
        self.config = theirs = self.run.buildable_config(network)
        if not issubclass(entry_of(problem).problem, type(theirs.problem)):
            raise InputError(f"{init} was trained on {theirs.problem.name}, not {problem}")
        self.action_options = {
            name: getattr(theirs.problem, name) for name in theirs.problem.action_options
        }
        self.layout = (theirs.shapes or sample(theirs.problem, theirs.sizes[0])).layout
        self.reads_points = self.layout.structure == "plane"

    @staticmethod
    def problem_of(init: Any) -> str | None:
        if init is None or (name := init_name(init)) == PRETRAINED:
            return None
        return Run(name).read_config().problem.name

    def inherited(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings to resolve: the network's, which cannot change, and new defaults."""
        theirs, recipe = self.config.settings, self.config.recipe
        given = {**given, "agent": theirs.agent} if self.config.network else given
        names = ("agent", "preset", *recipe.settings, *recipe.own_settings)
        asked = changed(theirs, recipe, {name: given[name] for name in names if name in given})
        had, wanted = ({**asdict(one), **one.own} for one in (theirs, asked))
        for name in names:
            if wanted[name] != had[name] and not (name == "move_features" and wanted[name]):
                raise InputError(
                    f"the weights of {self.shown} are for {name} {had[name]}, not {wanted[name]}"
                )
        usual = recipe.presets[theirs.preset].values.get(
            "learning_rate", type(theirs).learning_rate
        )
        kept = {name: had[name] for name in names} | {"learning_rate": RATE_SHARE * usual}
        if theirs.algorithm == "dqn":  # these say what its values mean
            kept |= {name: had[name] for name in ALGORITHM_SETTINGS["dqn"]}
        return kept | dict(given)

    def check_fit(self, config: Config) -> None:
        assert config.shapes is not None
        if (layout := config.shapes.layout) != self.layout:
            raise InputError(
                f"the weights of {self.shown} do not fit these {config.problem.name} instances, "
                f"whose observations have {layout.difference(self.layout)}"
            )
        self.load_into(config.new_policy())

    def load_into(self, policy: Any) -> None:
        weights = self.run.read_weights()
        if not self.config.settings.move_features:  # the new network may have a layer for them
            own = {name: one.cpu().numpy() for name, one in policy.state_dict().items()}
            weights = {name: own[name] for name in own if name.startswith(MOVE_LAYERS)} | weights
        if mismatch := policy.load_arrays(weights):
            raise InputError(f"the weights of {self.shown} do not fit this network: {mismatch}")
