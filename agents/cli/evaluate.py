"""`co-gym evaluate`."""

import glob
import os
import sys
from collections.abc import Sequence
from typing import Any

from co_gym import InputError, evaluate
from co_gym.catalog import CATALOG
from co_gym.solvers.agent_names import run_folders
from co_gym.support.output import check_suffix

from .common import STANDARD_OUTPUT, check_outputs, on_device, trained_on


def run(
    solvers: Sequence[str] = ("heuristic", "random"),
    json: str | None = None,
    csv: str | None = None,
    report: str | None = None,
    device: str | None = None,
    **flags: Any,
) -> None:
    if STANDARD_OUTPUT in (csv, report):
        raise InputError("--csv and --report take a file name; for standard output use --json -")
    for path, suffixes in ((json, [".json"]), (csv, [".csv"]), (report, [".html", ".htm"])):
        check_suffix(path or "", suffixes)
    groups = _groups(solvers)
    runs = [one for group in groups.values() for one in group]
    inputs = [flags.get("known"), flags.get("matrix"), *runs]
    check_outputs([json, csv, report], inputs, flags.get("files", ()))
    if "files" in flags and "instances" in flags:
        raise InputError("--instances applies to generated instances, not to --files")
    if "problem" not in flags and "known" not in flags and (trained := trained_on(runs)):
        flags["problem"] = trained["problem"]
        if "files" not in flags:
            flags.setdefault("size", trained["size"])
            flags["options"] = trained["options"] | flags.get("options", {})
    named = {name: [on_device(one, device) for one in group] for name, group in groups.items()}
    evaluation = evaluate(named, progress=True, **flags)
    print(evaluation, file=sys.stderr if json == STANDARD_OUTPUT else sys.stdout)
    if json == STANDARD_OUTPUT:
        print(evaluation.to_json())
    elif json is not None:
        evaluation.save(json, "json")
    if csv is not None:
        evaluation.save(csv, "csv")
    if report is not None:
        evaluation.save(report, "html")


def _groups(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each row's name with its solvers. A solver that is given no name goes by its own."""
    groups: dict[str, list[str]] = {}
    unnamed = set()
    for text in arguments:
        name, solvers = _split(text)
        if name is None and text in unnamed:
            continue
        if (name is None and text in groups) or name in unnamed:
            raise InputError(f"{name or text} is both a solver and the name of another")
        if name is None:
            unnamed.add(text)
        groups.setdefault(name or text, []).extend(solvers)
    return groups


def _split(text: str) -> tuple[str | None, list[str]]:
    """A path or a name may hold `=` too, so what exists decides where the name ends."""
    signs = [at for at, letter in enumerate(text) if letter == "=" and 0 < at < len(text) - 1]
    if not signs or _exists(text):
        return None, [text]
    for at in signs:
        name, solver = text[:at], text[at + 1 :]
        if found := [solver] if _exists(solver) else sorted(glob.glob(solver)):
            return name, found
    name, solver = text[: signs[0]], text[signs[0] + 1 :]
    mistyped_path = "/" in name or os.sep in name
    return (None, [text]) if mistyped_path else (name, [solver])


def _exists(solver: str) -> bool:
    if os.path.exists(solver) or any(solver in entry.solvers for entry in CATALOG.values()):
        return True
    folders = run_folders(solver)
    return bool(folders) and all(map(os.path.isdir, folders))
