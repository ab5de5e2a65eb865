"""What the examples cost to solve when nothing is compiled yet, beside an `import torch`.

The figures are CPU seconds, those of child processes included. Python's bytecode is warm.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile

from common import HERE, save

COMMAND = "import sys; from co_gym_agents.cli.main import main; sys.exit(main())"
EXAMPLES = {
    "tour": "examples/stops.csv",
    "shop": "examples/workshop.csv",
    "deliveries": "examples/deliveries.csv --option speed=30 --option capacity=40",
}


def cpu_seconds(code: str, arguments: str, cache: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", code, *arguments.split()]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=HERE.parent, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def first_and_second(code: str, arguments: str, rounds: int) -> list[float]:
    """Medians over rounds that each start with an empty cache, after one that writes bytecode."""
    pairs = []
    for _ in range(1 + rounds):
        with tempfile.TemporaryDirectory() as cache:
            pairs.append([cpu_seconds(code, arguments, cache) for _ in range(2)])
    return [round(statistics.median(runs), 2) for runs in zip(*pairs[1:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    torch, _ = first_and_second("import torch", "", rounds)
    figures: dict[str, object] = {"import torch": torch}
    for name, arguments in EXAMPLES.items():
        first, second = first_and_second(COMMAND, f"solve {arguments}", rounds)
        figures[name] = {"first": first, "second": second, "over torch": round(first / torch, 2)}
    save("first_use", figures)


if __name__ == "__main__":
    main()
