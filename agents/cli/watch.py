"""`co-gym watch`."""

from typing import Any

from co_gym import InputError, read, solve, watch
from co_gym.catalog import make_problem
from co_gym.sizes import check_batch_size, size_range
from co_gym.watching import check_destination

from .common import on_device, trained_on


def run(
    file: str | None,
    problem: str | None = None,
    options: dict[str, str] | None = None,
    size: int | None = None,
    seed: int = 0,
    solver: str | None = None,
    device: str | None = None,
    out: str | None = None,
    **settings: Any,
) -> None:
    trained = trained_on([solver]) if problem is None else {}
    problem = trained.get("problem", problem)
    if file is None:
        chosen = make_problem(problem or "tsp", trained.get("options", {}) | (options or {}))
        size = size_range(chosen, trained.get("size") if size is None else size)[0]
        check_batch_size(chosen, 1, size, observed=False)
        (instance,) = chosen.test_instances(seed, 1, size)
    elif size is not None:
        raise InputError("--size applies to a generated instance, not to a file")
    else:
        instance = read(file, problem, **options or {})
    check_destination(out)
    found = None if solver is None else on_device(solver, device)
    watch(solve(instance, found, seed=seed, **settings), out)
    if out is not None:
        print(f"Wrote {out}")
