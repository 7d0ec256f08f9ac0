"""The code that a function can reach, found from the source without importing it.

The unit is a top-level definition: a function, a whole class or a constant. Comments, docstrings
and layout are no part of it, and neither is anything else in the same file.
"""

import ast
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from urbanloom.schema.messages import digest

WHOLE_MODULE = "*"
# Statements that define no name, such as `TABLE["key"] = 1`, may change any name of their module.
_SIDE_EFFECTS = "<side effects>"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# Python 3.11 can raise SystemError when two threads parse at once.
_PARSING = threading.Lock()


class Name(NamedTuple):
    """A top-level name of a module."""

    module: str
    name: str


@dataclass(frozen=True)
class Definition:
    """The statements that give a name its meaning."""

    code: str  # A hash of their syntax trees.
    uses: frozenset[Name]
    attributes: frozenset[str] = frozenset()  # Each word in them that follows a dot or is imported.
    texts: frozenset[str] = frozenset()  # Each string literal in them.


def reachable(start: Name) -> dict[Name, Definition]:
    """The definitions in Urbanloom, and in the package of `start`, that `start` depends on."""
    followed_packages = {"urbanloom", _package_of(start.module)}
    found: dict[Name, Definition] = {}
    waiting = [start]
    while waiting:
        name = waiting.pop()
        is_stub = name.module.endswith("_pb2")
        if name not in found and _package_of(name.module) in followed_packages and not is_stub:
            found[name] = _definition(name)
            waiting.extend(found[name].uses)
    return found


def decorators_of(function: Name) -> set[str]:
    """The last word of each of a function's decorators, as the source spells it."""
    words = set()
    for statement in _statements_by_name(function.module).get(function.name, []):
        if isinstance(statement, _DEFINITIONS):
            for decorator in statement.decorator_list:
                words.add(ast.unparse(decorator).rpartition(".")[2])
    return words


def code_digest(definitions: dict[Name, Definition]) -> str:
    """A hash that changes when any of these definitions does."""
    return digest([(*name, definitions[name].code) for name in sorted(definitions)])


@cache
def _definition(wanted: Name) -> Definition:
    module = wanted.module
    statements = _statements_by_name(module)
    if wanted.name == WHOLE_MODULE:
        return Definition("", frozenset(Name(module, name) for name in statements))
    if wanted.name not in statements:
        submodule = f"{module}.{wanted.name}"
        found = [Name(submodule, WHOLE_MODULE)] if _source_file(submodule) else []
        return Definition("", frozenset(found))

    names = {_SIDE_EFFECTS}
    imported: set[Name] = set()
    attributes = set()
    texts = set()
    for node in _nodes(statements[wanted.name]):
        if isinstance(node, ast.Name):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            attributes.add(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
        elif isinstance(node, ast.Import):
            imported.update(Name(alias.name, WHOLE_MODULE) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), _parent_package(module))
            imported.update(Name(origin, alias.name) for alias in node.names)
            attributes.update(alias.name for alias in node.names)
        elif isinstance(node, _DEFINITIONS) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]

    uses = imported | {Name(module, name) for name in names & statements.keys()}
    code = digest(*map(ast.dump, statements[wanted.name]))
    return Definition(code, frozenset(uses), frozenset(attributes), frozenset(texts))


@cache
def _statements_by_name(module: str) -> dict[str, list[ast.stmt]]:
    """The top-level statements that give each name of a module its meaning."""
    path = _source_file(module)
    with _PARSING:
        tree = ast.parse(path.read_bytes() if path else "")
    has_docstring = ast.get_docstring(tree, clean=False) is not None
    body = tree.body[1:] if has_docstring else tree.body
    functions = {statement.name for statement in body if isinstance(statement, _DEFINITIONS)}
    by_name: dict[str, list[ast.stmt]] = defaultdict(list)
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                by_name[_bound_by(alias)].append(_import_of_one(statement, alias))
        else:
            for name in _names_set_by(statement, functions):
                by_name[name].append(statement)
    return dict(by_name)


def _names_set_by(statement: ast.stmt, functions: set[str]) -> set[str]:
    if isinstance(statement, _DEFINITIONS):
        # A decorator such as `@area.register` or `@overload(area)` adds to what `area` does.
        return {statement.name} | (_names_in(statement.decorator_list) & functions)
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if not any(isinstance(node, ast.Attribute | ast.Subscript) for node in _nodes(targets)):
            return _names_in(targets)
    return {_SIDE_EFFECTS}


def _names_in(trees: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in _nodes(trees) if isinstance(node, ast.Name)}


def _bound_by(alias: ast.alias) -> str:
    if alias.name == WHOLE_MODULE:
        return _SIDE_EFFECTS
    return alias.asname or _package_of(alias.name)


def _import_of_one(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.stmt:
    if isinstance(statement, ast.Import):
        return ast.Import([alias])
    return ast.ImportFrom(statement.module, [alias], statement.level)


def _nodes(trees: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for tree in trees:
        yield from ast.walk(tree)


def _source_file(module: str) -> Path | None:
    package, *inside = module.split(".")
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        return None
    stem = Path(spec.submodule_search_locations[0], *inside)
    candidates = (stem / "__init__.py", stem.with_suffix(".py"))
    return next((path for path in candidates if path.is_file()), None)


def _parent_package(module: str) -> str:
    path = _source_file(module)
    return module if path and path.name == "__init__.py" else module.rpartition(".")[0]


def _package_of(module: str) -> str:
    return module.partition(".")[0]
