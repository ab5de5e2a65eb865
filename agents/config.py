"""All that defines a run, and its `config.json`."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

from co_gym.catalog import make_problem
from co_gym.instances.augmented import Augmentation
from co_gym.instances.sizes import sample, size_range
from co_gym.instances.sources import Generated, Source
from co_gym.problem import Problem
from co_gym.rollouts import Layout
from co_gym.spaces import Shapes
from co_gym.support.options import configure

from .data import Split
from .devices import seeded_torch
from .policies.recipe import Recipe, Tuning
from .registry import recipe_of
from .settings import Limit, Settings

FORMAT_VERSION = 2
FINE_TUNING_ENTROPY = 0.1
"""As a share of the usual bonus, which would undo what the first weights know."""


@dataclass(frozen=True)
class DataRecord:
    """Enough to notice that a run's dataset has changed, and to read it again from its files."""

    fingerprint: str
    count: int
    files: list[str]
    """Absolute. There are none if the instances were handed over in Python."""
    options: dict[str, Any]
    """Those that the files were read with."""
    augment: Augmentation
    matrix: str | None = None
    """The absolute path of the road matrix that goes with the files."""


@dataclass(frozen=True)
class Config:
    problem: Problem
    sizes: tuple[int, int]
    settings: Settings
    limit: Limit
    data: DataRecord | None = None
    init: str | None = None
    """The run folder that gave the first weights, or `pretrained`."""
    shapes: Shapes | None = None
    """What the network was built for; None if a generated instance tells."""

    # What follows is not stored. The caller supplies it again.
    network: type | None = field(default=None, compare=False)
    split: Split | None = field(default=None, compare=False)

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_of(self.settings.agent, self.network)

    @cached_property
    def tuning(self) -> Tuning:
        tuning = self.recipe.presets[self.settings.preset].tuning
        if self.init is None:
            return tuning
        entropy_weight = FINE_TUNING_ENTROPY * tuning.entropy_weight
        return replace(tuning, grows_sizes=False, entropy_weight=entropy_weight)

    @cached_property
    def source(self) -> Source:
        """Of the training instances."""
        return Generated(self.problem, self.sizes) if self.split is None else self.split.training

    def new_policy(self) -> Any:
        """With weights drawn from the seed."""
        with seeded_torch(self.settings.seed):
            return self.build_policy()

    def build_policy(self) -> Any:
        """With weights drawn from torch's global generator."""
        return self.recipe.presets[self.settings.preset].build(*self.blueprint)

    @property
    def blueprint(self) -> tuple[Settings, Shapes, Problem]:
        """What the network is built from."""
        shapes = self.shapes or Shapes.of(sample(self.problem, self.sizes[0]))
        return self.settings, shapes, self.problem

    def to_json(self) -> str:
        """In format 1 unless the run needs more, so that older releases can open it too."""
        settings = asdict(self.settings)
        newer = {
            "own_settings": settings.pop("own") or None,
            "move_features": settings.pop("move_features") or None,
            "data": self.data and asdict(self.data),
            "init": self.init,
            "shapes": self.shapes and asdict(self.shapes),
        }
        newer = {key: value for key, value in newer.items() if value is not None}
        stored = {
            "format_version": FORMAT_VERSION if newer else 1,
            "version": version("combopt-gym"),
            "problem": self.problem.name,
            "options": vars(self.problem),
            "sizes": self.sizes,
            "settings": settings,
            "limit": asdict(self.limit),
        }
        return json.dumps(stored | newer, indent=2, default=lambda number: number.item()) + "\n"

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Config:
        problem = make_problem(stored["problem"], stored["options"])
        newer = {"move_features": stored.get("move_features", False)}
        settings = configure(Settings(), stored["settings"] | newer, "setting")
        data, shapes = stored.get("data"), stored.get("shapes")
        return cls(
            problem,
            size_range(problem, stored["sizes"]),
            replace(settings, own=dict(stored.get("own_settings", {}))),
            configure(Limit(), stored["limit"], "limit"),
            data and DataRecord(**data),
            stored.get("init"),
            shapes and Shapes(**shapes | {"layout": Layout(**shapes["layout"])}),
        )
