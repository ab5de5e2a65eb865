"""`co-gym generate`."""

from collections import Counter
from typing import Any

from co_gym import Dataset, InputError
from co_gym.instances.dataset_file import check_dataset_output

from .common import check_outputs, on_device, trained_on


def run(
    out: str,
    problem: str | None = None,
    options: dict[str, str] | None = None,
    files: list[str] | None = None,
    matrix: str | None = None,
    size: list[int] | None = None,
    instances: int | None = None,
    seed: int = 0,
    solver: str | None = None,
    device: str | None = None,
    **settings: Any,
) -> None:
    check_dataset_output(out)
    check_outputs([out], [solver, matrix], files or ())
    if solver is None and (unused := [*settings, *["device"] * bool(device)]):
        raise InputError(f"--{unused[0].replace('_', '-')} applies to a solver; name a --solver")
    problem = problem or trained_on([solver]).get("problem")
    if files is not None:
        if size is not None or instances is not None:
            raise InputError("--size and --instances apply to generated instances, not to --files")
        data = Dataset.read(files, problem, **{"matrix": matrix} | (options or {}))
    elif matrix is not None:
        raise InputError("--matrix applies to --files, not to generated instances")
    elif problem is None:
        raise InputError("name a --problem to generate, or --files to pack")
    else:
        count = 100 if instances is None else instances
        data = Dataset.generate(problem, size, count, seed, **options or {})
    if solver is not None:
        data = data.solved(on_device(solver, device), seed=seed, progress=True, **settings)
    data.save(out)
    print(f"Wrote {out}: {_summary(data)}")


def _summary(data: Dataset) -> str:
    counts = Counter(data.statuses)
    known = [f"{count:,} {status}" for status, count in counts.items() if status is not None]
    if known and counts[None]:
        known.append(f"{counts[None]:,} missing")
    return str(data) + (f"; references: {', '.join(known)}" if known else "")
