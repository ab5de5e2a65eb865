"""A solution as a JSON list of ids, for problems with no format of their own."""

import json

from ..problem import Instance, Solution
from .base import SolutionFormat, Source


def _read(source: Source, instance: Instance) -> Solution:
    try:
        solution = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise source.error(f"expected a JSON list of ids: {error.msg}", error.lineno) from None
    except (ValueError, RecursionError):
        solution = None
    if isinstance(solution, dict):  # a record of `solve --json`
        solution = solution.get("solution")
    if not isinstance(solution, list):
        raise source.error("expected a JSON list of ids")
    return solution


def _write(instance: Instance, solution: Solution, objective: float) -> str:
    return json.dumps(solution, ensure_ascii=False, default=str) + "\n"


JSON_SOLUTION = SolutionFormat(_read, _write)
