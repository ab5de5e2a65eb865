"""`co-gym evaluate`."""

import sys
from collections.abc import Sequence
from typing import Any

from co_gym import InputError, evaluate
from co_gym.support.output import check_suffix, write_whole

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
    check_outputs([json, csv, report], [*flags.get("files", ()), flags.get("known"), *solvers])
    if "files" in flags and "instances" in flags:
        raise InputError("--instances applies to generated instances, not to --files")
    if "problem" not in flags and "known" not in flags and (trained := trained_on(solvers)):
        flags["problem"] = trained["problem"]
        if "files" not in flags:
            flags.setdefault("size", trained["size"])
            flags["options"] = trained["options"] | flags.get("options", {})
    evaluation = evaluate([on_device(one, device) for one in solvers], progress=True, **flags)
    print(evaluation, file=sys.stderr if json == STANDARD_OUTPUT else sys.stdout)
    if json == STANDARD_OUTPUT:
        print(evaluation._json())
    elif json is not None:
        write_whole(json, evaluation._json() + "\n")
    for path, content in ((csv, evaluation._csv), (report, evaluation._html)):
        if path is not None:
            write_whole(path, content())
