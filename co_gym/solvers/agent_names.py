"""How a solver's name stands for networks. A folder of that very name always comes first."""

import importlib
import os
from typing import Any

SEPARATOR = ","
PRETRAINED, UNTRAINED = "pretrained", "untrained"


def is_pretrained(name: str) -> bool:
    return name == PRETRAINED and not os.path.isdir(name)


def is_untrained(name: str) -> bool:
    return name.partition(":")[0] == UNTRAINED and not os.path.isdir(name)


def run_folders(name: str) -> list[str]:
    """The folders in `a,b,c`, whose own names may hold commas; none if no part is a folder.

    A part that is no folder is returned too, so that loading it can say what is missing.
    """
    parts, folders = name.split(SEPARATOR), []
    while parts:
        ends = range(len(parts), 0, -1)
        end = next((end for end in ends if os.path.isdir(SEPARATOR.join(parts[:end]))), 1)
        folders.append(SEPARATOR.join(parts[:end]))
        parts = parts[end:]
    return [one for one in folders if one] if any(map(os.path.isdir, folders)) else []


def names_networks(name: str) -> bool:
    built_in = is_pretrained(name) or is_untrained(name)
    return not os.path.isfile(name) and (built_in or bool(run_folders(name)))


def agents_module(name: str) -> Any:
    """The one import that runs against the grain. It is late, so that torch stays unloaded."""
    return importlib.import_module(f"co_gym_agents.{name}")
