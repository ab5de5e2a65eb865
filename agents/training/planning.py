"""From what was asked of `train` to a new run's checked `Config`. Nothing is written here."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from co_gym import Dataset
from co_gym.capabilities import DescribesMoves
from co_gym.catalog import entry_of, make_problem
from co_gym.errors import InputError, look_up, unknown
from co_gym.instances.augmented import Augmentation
from co_gym.instances.sizes import Size, check_batch_size, size_range
from co_gym.problem import Instance, Problem
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Request
from co_gym.spaces import Shapes
from co_gym.support.options import configure
from co_gym.support.output import PathLike
from co_gym.support.streams import stream

from ..config import Config, DataRecord
from ..data import fingerprint, split
from ..policies.recipe import TAUGHT
from ..recipes import check_agent_suits, resolve
from ..registry import recipe_of
from ..settings import STORED_SOLUTIONS, Limit
from .first_weights import FirstWeights
from .memory import check_memory, with_batch_for

DEFAULT_MINUTES = 10.0


@dataclass(frozen=True)
class Asked:
    """The arguments of `train` that define a run. What is None or empty was left out."""

    problem: str | None
    size: Size | None
    options: Mapping[str, Any]
    instances: Iterable[Instance] | None
    files: Sequence[PathLike]
    augment: Augmentation | None
    init: Any
    network: type | None
    settings: Mapping[str, Any]
    matrix: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.problem, str | None):
            raise InputError(
                f"the problem must be a name, such as 'tsp', not a {type(self.problem).__name__}; "
                "to train on your own instances, pass them as instances="
            )
        if self.files and self.instances is not None:
            raise InputError("train on files or on instances, not on both")
        if self.has_data and self.size is not None:
            raise InputError("size applies to generated instances, not to files or your own")
        if self.augment not in (None, *get_args(Augmentation)):
            raise unknown("augment", self.augment, get_args(Augmentation))

    @property
    def has_data(self) -> bool:
        return bool(self.files) or self.instances is not None


def new_config(asked: Asked, device: str = "cpu") -> Config:
    if asked.augment is not None and not asked.has_data:
        raise InputError("augment applies to files or your own instances, not to generated ones")
    files = [os.path.abspath(file) for file in asked.files]
    dataset = dataset_of(asked, asked.files, asked.problem, asked.options, asked.matrix)
    name = asked.problem or (dataset and dataset.problem) or FirstWeights.problem_of(asked.init)
    if not name:
        raise InputError("name a problem to train on")
    first = None if asked.init is None else FirstWeights(asked.init, name, asked.network)
    options = {**(first.action_options if first else {}), **asked.options}
    problem = _problem(name, options, dataset)
    given = first.inherited(asked.settings) if first else dict(asked.settings)
    if "agent" not in given and _suits_the_scorer(problem, given):
        given["agent"] = "scorer"
    if given.get("agent") == "scorer" and given.get("algorithm", "reinforce") == "reinforce":
        given = {**problem.scorer_settings, **given}
    settings = resolve(given, asked.network)
    size = problem.training_sizes if asked.size is None else asked.size
    config = Config(
        problem, size_range(problem, size), settings, Limit(DEFAULT_MINUTES),
        init=first.name if first else None, network=asked.network,
    )  # fmt: skip
    if dataset is None:
        observed = config.recipe.reads_dense_edges(problem)
        check_batch_size(problem, settings.batch, config.sizes[1], observed)
    else:
        contents, augment = dataset._contents, asked.augment or "auto"
        record = DataRecord(
            fingerprint(contents), len(dataset), files, dict(asked.options), augment, asked.matrix
        )
        parts = split(contents, problem, first is not None and first.reads_points, augment)
        config = replace(config, sizes=parts.training.sizes, data=record, split=parts)
        if settings.algorithm in TAUGHT and "teacher" not in given and _all_solved(config):
            config = replace(config, settings=replace(settings, teacher=STORED_SOLUTIONS))
    example = config.source.example()
    config = _with_move_features(config, example, given)
    if "batch" not in given:
        config = with_batch_for(device, config, example)
    _check(config, example, device)
    if dataset is not None or first is not None or config.recipe.from_outside:
        config = replace(config, shapes=Shapes.of(example))
    if first is not None:
        first.check_fit(config)
    elif config.recipe.from_outside:
        policy = config.new_policy()  # which tries the network on made-up observations
        if fault := policy.undefined_at(example):
            raise InputError(fault)
    return config


def _suits_the_scorer(problem: Problem, given: Mapping[str, Any]) -> bool:
    """It is the default where moves have features, unless it lacks what was asked for."""
    recipe = recipe_of("scorer")
    known = given.get("algorithm", "reinforce") in recipe.algorithms
    meant = isinstance(problem, DescribesMoves) and not problem.needs_attention
    return meant and known and given.get("preset", "fast") == "fast"


def _with_move_features(config: Config, example: Rollouts, given: Mapping[str, Any]) -> Config:
    """A network that can read them does so, unless it is told not to."""
    able = config.recipe.presets[config.settings.preset].takes_move_features(example)
    if config.settings.move_features and not able and config.init is None:
        raise InputError("move_features needs the fast preset, and instances that have them")
    if able and "move_features" not in given:
        return replace(config, settings=replace(config.settings, move_features=True))
    return config


def dataset_of(
    asked: Asked, files: Sequence[PathLike], name: str | None, options: Mapping[str, Any],
    matrix: str | None,
) -> Dataset | None:  # fmt: skip
    if asked.instances is not None:
        dataset = (
            asked.instances if isinstance(asked.instances, Dataset) else Dataset(asked.instances)
        )
    elif files:
        for_actions = entry_of(name).problem.action_options if name else ()
        for_reading = {key: options[key] for key in options.keys() - for_actions}
        dataset = Dataset.read(files, name, **{"matrix": matrix} | for_reading)
    else:
        return None
    if not dataset:
        raise InputError("there are no instances to train on")
    if name not in (None, dataset.problem):
        raise InputError(f"the instances are of {dataset.problem}, not {name}")
    return dataset


def _problem(name: str, options: Mapping[str, Any], dataset: Dataset | None) -> Problem:
    if dataset is None:
        return make_problem(name, options)
    own = dataset[0].problem
    problem = configure(own, options, f"{name} option")
    for option, value in vars(problem).items():
        if option not in own.action_options and value != getattr(own, option):
            raise InputError(
                f"the instances were made with {option} {getattr(own, option)}, not {value}; give "
                "that option where you read or generate them"
            )
    return problem


def _check(config: Config, example: Rollouts, device: str) -> None:
    settings, recipe, (low, high) = config.settings, config.recipe, config.sizes
    check_agent_suits(settings.agent, recipe, example)
    if recipe.one_size and low < high:
        raise InputError(f"{settings.agent} learns one size; give one, or use the agent pointer")
    if settings.algorithm in TAUGHT:
        _check_teacher(config)
    check_memory(config, example, device)
    if settings.batch * low < 2:
        raise InputError("a batch needs at least two nodes in all")


def _check_teacher(config: Config) -> None:
    name, problem = config.settings.teacher, config.problem.name
    if name == STORED_SOLUTIONS:
        if not _all_solved(config):
            raise InputError(
                f"the teacher {name} needs a dataset with a solution for each instance"
            )
        return
    teacher = look_up(f"{problem} teacher", name, entry_of(problem).solvers)
    largest = config.source.instances(stream(0, "validation"), 1, config.sizes[1])[0]
    if reason := teacher.refuse(largest, Request()):
        raise InputError(f"{name} cannot label an instance to train on: {reason}")


def _all_solved(config: Config) -> bool:
    if config.split is None:
        return False
    contents = config.split.training.contents
    return all(contents.details_at(at).solution is not None for at in range(len(contents.places)))
