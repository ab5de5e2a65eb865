"""Solvers' answers, kept on disk by instance content. Deleting the file only costs time."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..errors import InvalidSolution
from ..problem import Instance
from ..solvers.base import Answer

# A cache that is locked, damaged or read-only must not stop an evaluation or a training run.
_UNUSABLE = (OSError, sqlite3.Error, ValueError, TypeError, InvalidSolution)


def _connect() -> sqlite3.Connection:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("CO_GYM_CACHE") or Path(home) / "co-gym")
    folder.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(folder / "references-1.sqlite")
    database.execute("PRAGMA synchronous = OFF")
    database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
    return database


def fetch(key: str) -> Any:
    """What was stored under `key`, or None."""
    with suppress(*_UNUSABLE), closing(_connect()) as database:
        for (text,) in database.execute("SELECT answer FROM answers WHERE key = ?", [key]):
            return json.loads(text)
    return None


def store(key: str, value: Any) -> None:
    with suppress(*_UNUSABLE), closing(_connect()) as database, database:
        database.execute("REPLACE INTO answers VALUES (?, ?)", [key, json.dumps(value)])


def recall(instance: Instance, seconds: float) -> Answer | None:
    """A proved answer, or an unproved one that had at least `seconds` to be found."""
    with suppress(*_UNUSABLE):
        solution, proved, bound, allowed = fetch(instance.content_hash())
        if solution is not None:
            instance.problem.check(instance, solution)
        if proved or allowed >= seconds:
            return Answer(solution, proved, bound)
    return None


def remember(instance: Instance, answer: Answer, seconds: float) -> None:
    store(instance.content_hash(), [answer.solution, bool(answer.proved), answer.bound, seconds])
