"""The `workers` argument."""

from numbers import Integral

from ..errors import InputError
from ..support.extras import require_extra
from .base import OneAtATime, Workers

MOST_WORKERS = 1024


def open_workers(workers: int | str | None) -> Workers:
    """Use the result in a `with` block."""
    if workers is None:
        return Workers()
    if workers == "ray":
        require_extra("ray")
        from .ray_cluster import RayCluster

        return RayCluster()
    whole = isinstance(workers, Integral) and not isinstance(workers, bool)
    if not whole or not 1 <= int(workers) <= MOST_WORKERS:
        raise InputError(
            f"workers must be ray or a whole number from 1 to {MOST_WORKERS:,}, not {workers!r}"
        )
    from .processes import Processes

    return OneAtATime() if workers == 1 else Processes(int(workers))
