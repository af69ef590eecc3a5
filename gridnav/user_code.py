"""The user's own modules, named as `module:name`: importing them, and noticing an edit."""

import ast
import hashlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridnav.errors import GridnavError

OUR_PACKAGES = ("gridnav", "gridnav_baselines", "gridnav_inspect", "llm_adapter")
_IMPORTED: dict[str, tuple[Path, bytes]] = {}  # the user's modules, as their files were then
_FOLDERS: list[str] = []  # the working folders that were added to `sys.path`, the latest first


def split_target(target: str) -> tuple[str, str]:
    """The module and the name in `module:name`. Either is empty if it is missing."""
    module, _, name = target.partition(":")
    return module.strip().removesuffix(".py"), name.strip()


def import_object(target: str) -> Any:
    """Import a function or a class from the working folder or from an installed package.

    Your modules are imported again if one of them has been edited since gridnav imported it, as
    can happen beside a notebook, or if a new working folder has a file of the same name.

    Args:
        target: `module:name`. This is what follows `py:` in an agent spec or a config.

    Returns:
        The object with that name.

    Raises:
        GridnavError: If the module cannot be imported, or has no such name.

    Examples:
        >>> gridnav.import_object("math:sqrt")(9)
        3.0
    """
    module, name = split_target(target)
    if not module or not name:
        raise GridnavError(f"name your own code as py:module:name, not py:{target:.80}")
    _look_in_working_folder()
    _forget_if_stale()
    known = set(sys.modules) - {module}
    try:
        found = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise GridnavError(f"py:{target} failed: {type(error).__name__}: {error}") from error
    for new in sys.modules.keys() - known - _IMPORTED.keys() - {"__main__"}:
        file = getattr(sys.modules[new], "__file__", None) or ""
        if file.endswith(".py") and is_users(new):
            _IMPORTED[new] = Path(file), Path(file).read_bytes()
    return found


def _look_in_working_folder() -> None:
    """Look there after the installed packages, and before any earlier working folder.

    A console script, unlike `python`, doesn't look there by itself.
    """
    folder = str(Path.cwd())
    if folder in _FOLDERS or folder not in sys.path:
        _FOLDERS[:] = [folder, *(one for one in _FOLDERS if one != folder and one in sys.path)]
        sys.path[:] = [one for one in sys.path if one not in _FOLDERS] + _FOLDERS


def _forget_if_stale() -> None:
    """Forget all of the user's modules at once, since one may hold names from another."""
    for name in _IMPORTED.keys() - sys.modules.keys():
        del _IMPORTED[name]
    edited = [
        path for path, then in _IMPORTED.values() if path.is_file() and path.read_bytes() != then
    ]
    for path in edited:  # Python would take it for current after an edit within the same second
        Path(importlib.util.cache_from_source(str(path))).unlink(missing_ok=True)
    here = {name: Path(f"{name.replace('.', '/')}.py").absolute() for name in _IMPORTED}
    hidden = any(path.is_file() and path != _IMPORTED[name][0] for name, path in here.items())
    while (edited or hidden) and _IMPORTED:
        del sys.modules[_IMPORTED.popitem()[0]]


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, and not Python's, gridnav's or an installed library's."""
    package = (module or "").partition(".")[0]
    if package in OUR_PACKAGES or package in sys.builtin_module_names:
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    if not file:  # as in a notebook
        return package not in sys.stdlib_module_names
    return is_users_file(file)


def is_users_file(file: str) -> bool:
    """Whether a module's file lies outside Python's library and the installed packages."""
    installed = {"site-packages", "dist-packages"} & set(Path(file).parts)
    return not (installed or file.startswith(sysconfig.get_path("stdlib")))


def source_digest(module: str) -> str | None:
    """Return a hash of a module's code, so that a stored run can notice an edit.

    The hash also covers the user's other modules that this module imports. Comments and layout do
    not change it.

    Args:
        module: The name of a module that is already imported.

    Returns:
        Sixteen hexadecimal digits, or None if the module has no source file.

    Raises:
        GridnavError: If a source file cannot be read or parsed.

    Examples:
        >>> import colorsys
        >>> len(gridnav.source_digest("colorsys"))
        16
    """
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    if not file.endswith(".py") or not Path(file).is_file():
        return None
    path = Path(file)
    root = path.parents[module.count(".") + (path.name == "__init__.py")]
    if root.name in ("site-packages", "dist-packages"):  # its neighbours are other people's
        own = root / module.partition(".")[0]
    else:
        own = root
    sources: dict[Path, str] = {}
    waiting = [path]
    while waiting:
        if (path := waiting.pop()) not in sources:
            try:
                tree = ast.parse(path.read_bytes())
            except (OSError, SyntaxError, ValueError) as error:
                raise GridnavError(f"can't read {path}: {error}") from None
            sources[path] = ast.unparse(tree)
            waiting += [one for one in _imported(tree, path, root) if one.is_relative_to(own)]
    code = "\0".join(sources[path] for path in sorted(sources))
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()[:16]


def _imported(tree: ast.Module, path: Path, root: Path) -> Iterator[Path]:
    """The files under `root` that a module's import statements name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            base, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1] if node.level else root
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        else:
            continue
        for parts in (name.split(".") for name in names):
            if base == root and parts[0] in OUR_PACKAGES:
                continue
            for depth in range(1, len(parts) + 1):
                place = base.joinpath(*parts[:depth])
                yield from filter(Path.is_file, (place / "__init__.py", Path(f"{place}.py")))
