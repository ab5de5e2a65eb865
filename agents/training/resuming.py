"""A stored run's `Config`, once what is asked now has been checked against it."""

from dataclasses import asdict, replace
from typing import Any

from co_gym.errors import InputError
from co_gym.instances.sizes import size_range
from co_gym.support.options import configure

from ..config import Config
from ..data import fingerprint, split
from ..recipes import changed
from ..run import Run
from .first_weights import init_name
from .planning import Asked, dataset_of


def resumed_config(run: Run, asked: Asked) -> Config:
    config = run.buildable_config(asked.network)
    stored: dict[str, Any] = {"problem": config.problem.name, "size": config.sizes}
    wanted: dict[str, Any] = {"problem": asked.problem or config.problem.name}
    wanted["size"] = size_range(config.problem, config.sizes if asked.size is None else asked.size)
    if asked.problem in (None, config.problem.name):
        given = dict(asked.settings)
        if asked.network is not None:  # `read_config` has matched it, under whatever name
            del given["agent"]
        for values, settings in (
            (stored, config.settings),
            (wanted, changed(config.settings, config.recipe, given)),
        ):
            values |= asdict(settings) | settings.own
            del values["own"]
        stored |= vars(config.problem)
        wanted |= vars(configure(config.problem, asked.options, "option"))
    stored |= {"init": config.init, "augment": config.data and config.data.augment}
    wanted["init"] = config.init if asked.init is None else init_name(asked.init)
    wanted["augment"] = asked.augment or stored["augment"]
    for key, value in stored.items():
        if wanted[key] != value:
            raise InputError(f"{run.folder} was started with {key} {value}, not {wanted[key]}")
    return with_data(config, asked, run)


def with_data(config: Config, asked: Asked, run: Run) -> Config:
    """A stored config with its dataset again, which must be what it was."""
    record = config.data
    if record is None:
        if asked.has_data or asked.matrix:
            raise InputError(
                f"{run.folder} was started on generated instances; to go on with your own, start "
                f"a new run with --init {run.folder}"
            )
        return config
    files = asked.files if asked.has_data else record.files
    matrix = asked.matrix or record.matrix
    dataset = dataset_of(asked, files, config.problem.name, record.options, matrix)
    if dataset is None:
        raise InputError(f"{run.folder} was started on a dataset; pass it again to resume")
    if fingerprint(dataset._contents) != record.fingerprint:
        change = f"{record.count:,} instances then, and {len(dataset):,} now"
        raise InputError(
            f"the data has changed since {run.folder} was started "
            f"({'in content or order' if len(dataset) == record.count else change}); restore it, "
            f"or start a new run with --init {run.folder}"
        )
    assert config.shapes is not None
    as_points = config.shapes.layout.structure == "plane"
    return replace(
        config, split=split(dataset._contents, config.problem, as_points, record.augment)
    )
