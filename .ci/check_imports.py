"""Fail if the installed wheel lacks a module of the checkout, or a requirement for an import.

It reads the source, so imports inside functions count too. A package that is installed only
because another one needs it does not count as required.
"""

import ast
import importlib
import re
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

FOLDERS = {"co_gym": "co_gym", "co_gym_agents": "agents"}


def project(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def faults(checkout):
    declared = [one for one in requires("combopt-gym") if 'extra == "dev"' not in one]
    required = {project(one) for one in declared if "extra ==" not in one}
    allowed = {*sys.stdlib_module_names, *FOLDERS, *(set(map(project, declared)) - required)}
    for package, providers in packages_distributions().items():
        if required & set(map(project, providers)):
            allowed.add(package)

    for package, folder in FOLDERS.items():
        installed = Path(importlib.import_module(package).__file__).parent
        for path in sorted((checkout / folder).rglob("*.py")):
            name = path.relative_to(checkout)
            if not (installed / name.relative_to(folder)).exists():
                yield f"{name} is not in the wheel; list its package in setup.cfg"
            for other in sorted(set(imported_packages(path)) - allowed):
                yield f"{name} imports {other}, which setup.cfg does not require"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
