"""`co-gym watch`."""

import os
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from co_gym import InputError, watch
from co_gym.catalog import make_problem
from co_gym.instances.dataset_reading import Reading
from co_gym.instances.sizes import check_batch_size, size_range
from co_gym.problem import Instance
from co_gym.support.notes import announce

from .common import check_outputs, on_device, trained_on


def run(
    files: Sequence[str] = (),
    problem: str | None = None,
    options: dict[str, str] | None = None,
    matrix: str | None = None,
    size: int | None = None,
    seed: int = 0,
    solvers: Sequence[str] = (),
    device: str | None = None,
    out: str | None = None,
    **settings: Any,
) -> None:
    if not files:  # --solver takes several names, and so also any files that follow them
        while len(solvers) > 1 and os.path.isfile(solvers[-1]):
            files, solvers = [solvers[-1], *files], solvers[:-1]
    if out is not None and len(files) > 1:
        raise InputError("--out holds one instance; name one file")
    check_outputs([out], [matrix], files)
    if matrix is not None and not files:
        raise InputError("--matrix applies to a file, not to a generated instance")
    trained = trained_on(solvers) if problem is None else {}
    problem = trained.get("problem", problem)
    instances: Iterable[Instance]
    notes: list[tuple[str, Sequence[str]]] = []
    if not files:
        chosen = make_problem(problem or "tsp", trained.get("options", {}) | (options or {}))
        own_size = size_range(chosen, trained.get("size") if size is None else size)[0]
        check_batch_size(chosen, 1, own_size, observed=False)
        instances = (chosen.test_instances(one, 1, own_size)[0] for one in count(seed))
    elif size is not None:
        raise InputError("--size applies to a generated instance, not to a file")
    else:
        reading = Reading(files, problem, options or {}, matrix)
        instances, notes = (instance for _, instance in reading.instances()), reading.notes
        if out is not None and reading.is_collection:
            notes.append((files[0], ["the picture shows the first instance"]))
    found = [on_device(solver, device) for solver in solvers]
    if out is None:  # the window stays open
        announce(notes)
    watch(instances, found or None, out=out, seed=seed, **settings)
    if out is not None:
        announce(notes)
        print(f"Wrote {out}")
