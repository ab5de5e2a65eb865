"""What the benchmarks share: the peers' interpreter, and where results go."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
RESULTS = HERE / "results"
PEER_PYTHON = os.environ.get("PEER_PYTHON", str(HERE.parent / ".venv-peers/bin/python"))


def missing_peers() -> str | None:
    """How to install the peers, or None if their environment is there."""
    if shutil.which(PEER_PYTHON):
        return None
    return f"the peers' environment has no {PEER_PYTHON}; run: make peers"


def run_peer(script: str, *arguments: object) -> Any:
    """Run a script of `peers/` in the peers' environment, and parse its last line."""
    if advice := missing_peers():
        sys.exit(advice)
    command = [PEER_PYTHON, "-W", "ignore", str(HERE / "peers" / script), *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def measure(code: str) -> dict[str, Any]:
    """Run code that sets `result`, in a new process, so that the peak memory is its own."""
    script = f"""
import json, time
began = time.perf_counter()
import co_gym
from co_gym.catalog import make_problem
{code}
status = open("/proc/self/status").read()  # ru_maxrss would start at the parent's
print(json.dumps({{
    "objective": result.objective,
    "status": result.status,
    "seconds": round(time.perf_counter() - began, 2),
    "peak_mb": round(int(status.split("VmHWM:")[1].split()[0]) / 1000),
}}))
"""
    done = subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (one.partition(":") for one in lines)}
    return f"{facts['model name']}, family {facts['cpu family']}"


def machine() -> str:
    return f"{os.cpu_count()} cores of {processor()}, Python {platform.python_version()}"


def save(name: str, figures: dict[str, Any], folder: Path = RESULTS) -> None:
    text = json.dumps({"machine": machine(), **figures}, indent=1)
    (folder / f"{name}.json").write_text(text + "\n")
    print(text)


def save_part(name: str, part: str, figures: dict[str, Any]) -> None:
    """Keep the other parts. The file names the first part's machine, and a part from another
    machine names its own."""
    path = RESULTS / f"{name}.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    if stored.get("machine", machine()) != machine():
        figures = {"machine": machine(), **figures}
    save(name, stored | {part: figures})
