"""Find the source of the user's own code, which decides a run as much as its options do."""

import ast
import contextlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def own_modules(named: Iterable[str] = ()) -> dict[str, bytes]:
    """By its path in its folder: the `named` modules, those imported from the working folder, and what they import.

    Imports are read from the source, since one inside a function has not run yet. They are followed in the working
    folder and beside a named module, but not into other installed libraries.
    """
    here, files = Path.cwd(), dict[str, bytes]()
    waiting = [(name, here) for name in sys.modules.copy() if _root_of(name) == here]
    waiting += [(name, root) for name in named if (root := _root_of(name))]
    while waiting:
        name, root = waiting.pop()
        for relative in _paths_of(name):
            if relative in files or name.partition(".")[0] == "epinav" or not (root / relative).is_file():
                continue
            files[relative] = (root / relative).read_bytes()
            package = relative.rpartition("/")[0].replace("/", ".")
            for imported in (package, *_imports_in(files[relative], package)):
                is_library = root.name.endswith("-packages") and imported.partition(".")[0] != name.partition(".")[0]
                waiting += [(imported, place) for place in {here, here if is_library else root} if imported]
    return files


def _paths_of(name: str) -> tuple[str, str]:
    stem = name.replace(".", "/")
    return f"{stem}.py", f"{stem}/__init__.py"


def _root_of(name: str) -> Path | None:
    """The entry of `sys.path` that an imported module came from."""
    source = str(getattr(sys.modules.get(name), "__dict__", {}).get("__file__"))
    return next((Path(source.removesuffix(path)) for path in _paths_of(name) if source.endswith(f"/{path}")), None)


def _imports_in(source: bytes, package: str) -> Iterator[str]:
    """With what follows `from ... import`, which may be a module."""
    with contextlib.suppress(SyntaxError, ImportError):  # the run that imports it will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
