"""Solvers' answers, kept on disk by instance content. Deleting the file only costs time.

An answer is used only by the very code that found it, so a corrected solver corrects them all.
Nothing is kept for a user's own problem, whose code could change without our noticing.
"""

import hashlib
import json
import os
import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..catalog import entry_of
from ..errors import InvalidSolution
from ..problem import Instance, Problem
from ..solvers.base import Answer

# A cache that is locked, damaged or read-only must not stop an evaluation or a training run.
_UNUSABLE = (OSError, RuntimeError, sqlite3.Error, ValueError, TypeError, InvalidSolution)


def _connect() -> sqlite3.Connection:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("CO_GYM_CACHE") or Path(home) / "co-gym")
    folder.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(folder / "answers-2.sqlite")
    database.execute("PRAGMA synchronous = OFF")
    database.execute(
        "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, code TEXT, answer TEXT)"
    )
    return database


@cache
def _code_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def fetch(problem: Problem, key: str) -> Any:
    """What was stored under `key`, or None."""
    if entry_of(problem.name).built_in:
        with suppress(*_UNUSABLE), closing(_connect()) as database:
            query = "SELECT answer FROM answers WHERE key = ? AND code = ?"
            for (text,) in database.execute(query, [key, _code_digest()]):
                return json.loads(text)
    return None


def store(problem: Problem, key: str, value: Any) -> None:
    if entry_of(problem.name).built_in:
        with suppress(*_UNUSABLE), closing(_connect()) as database, database:
            row = key, _code_digest(), json.dumps(value)
            database.execute("REPLACE INTO answers VALUES (?, ?, ?)", row)


def recall(instance: Instance, seconds: float) -> Answer | None:
    """A proved answer, or an unproved one that had at least `seconds` to be found."""
    with suppress(*_UNUSABLE):
        solution, proved, bound, allowed = fetch(instance.problem, instance.content_hash())
        if solution is not None:
            instance.problem.check(instance, solution)
        if proved or allowed >= seconds:
            return Answer(solution, proved, bound)
    return None


def remember(instance: Instance, answer: Answer, seconds: float) -> None:
    record = [answer.solution, bool(answer.proved), answer.bound, seconds]
    store(instance.problem, instance.content_hash(), record)
