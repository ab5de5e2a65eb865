"""The source has no import circle, and the command keeps to public members."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx
import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts]): path
    for folder, package in (("co_gym", "co_gym"), ("agents", "co_gym_agents"))
    for path in (ROOT / folder).rglob("*.py")
}
MODULES = {name.removesuffix(".__init__") for name in FILES}


def imports():
    """(importer, imported) for every import of our own, late ones and those for types too."""
    for name, path in FILES.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            targets = []
            if isinstance(node, ast.Import):
                targets = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                members = (f"{base}.{alias.name}" for alias in node.names)
                targets = [member if member in MODULES else base for member in members]
            yield from ((name.removesuffix(".__init__"), one) for one in targets if one in MODULES)


@pytest.mark.parametrize("depth", [1, 2, 9], ids=["packages", "folders", "files"])
def test_there_is_no_import_circle(depth):
    pairs = ([".".join(name.split(".")[:depth]) for name in pair] for pair in imports())
    graph = nx.DiGraph([pair for pair in pairs if pair[0] != pair[1]])
    assert graph.edges
    assert [group for group in nx.strongly_connected_components(graph) if len(group) > 1] == []


@pytest.mark.parametrize(
    "path", sorted((ROOT / "agents" / "cli").glob("*.py")), ids=lambda p: p.name
)
def test_the_command_uses_no_private_member(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") != "self":
            assert not node.attr.startswith("_") or node.attr.endswith("__"), ast.unparse(node)
        if isinstance(node, ast.ImportFrom):
            assert not any(alias.name.startswith("_") for alias in node.names)
