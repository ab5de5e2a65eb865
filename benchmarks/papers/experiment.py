"""What the papers' experiments share: training in steps, testing, and the command line.

Budgets are in steps, so a figure does not depend on how busy the machine is. Each experiment uses
one thread, and two can run side by side. Run again, it resumes or reuses its agents.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import co_gym
import co_gym_agents as agents

ROOT = Path(__file__).parents[2]
RUNS, RESULTS = ROOT / "runs" / "papers", ROOT / "benchmarks" / "results" / "papers"

Figures = dict[str, Any]
_compute: dict[str, Figures] = {}


def trained(name: str, problem: str, steps: int, **settings: Any) -> Path:
    """The run folder of an agent. Its settings and CPU time join the experiment's figures."""
    folder, ledger = RUNS / name, RUNS / f"{name}.cpu-seconds"
    resume, began = folder.exists(), time.process_time()
    seconds = float(ledger.read_text()) if resume and ledger.exists() else 0.0
    before = _stamp(folder)
    try:
        agents.train(
            problem, out=folder, steps=steps, resume=resume, workers=1, progress=True, **settings
        )
    finally:
        if _stamp(folder) != before:
            seconds += time.process_time() - began
            ledger.write_text(f"{seconds:.1f}")
    minutes = round(seconds / 60, 1)
    _compute[name] = {"problem": problem, **settings, "steps": steps, "cpu_minutes": minutes}
    return folder


def measured(solver: Any, problem: str, size: Any, instances: Any = 1000, **how: Any) -> Figures:
    """One solver's record on the test set, without its time, which shared cores would distort."""
    evaluation = co_gym.evaluate(solver, problem=problem, size=size, instances=instances, **how)
    return _record(evaluation)


def paired(solver: Any, problem: str, size: int, instances: int, *ways: Figures) -> Figures:
    """Two ways to decode, and the first's gap less the second's, instance by instance."""
    first, second = (
        co_gym.evaluate(solver, problem=problem, size=size, instances=instances, **how)
        for how in ways
    )
    gaps = [[row["gap_percent"] for row in one.instances] for one in (first, second)]
    differences = np.subtract(*gaps)
    return {
        "records": [_record(first), _record(second)],
        "difference_percent": differences.mean(),
        "difference_ci95": 1.96 * differences.std(ddof=1) / instances**0.5,
        "first_better": int((differences < -1e-9).sum()),
        "second_better": int((differences > 1e-9).sum()),
    }


def main(summary: str | None, *experiments: Callable[[], Figures]) -> None:
    by_name = {one.__name__.replace("_", "-"): one for one in experiments}
    parser = argparse.ArgumentParser(description=summary)
    parser.add_argument("experiments", nargs="+", choices=by_name)
    torch.set_num_threads(1)
    for name in parser.parse_args().experiments:
        _compute.clear()
        figures = by_name[name]()
        text = json.dumps({"training": _compute, **figures}, indent=1)
        (RESULTS / f"{name}.json").write_text(text + "\n")
        print(text)


def _record(evaluation: Any) -> Figures:
    (record,) = evaluation.results
    return {name: value for name, value in record.items() if name not in ("solver", "seconds")}


def _stamp(folder: Path) -> int | None:
    checkpoint = folder / "checkpoint.safetensors"
    return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None
