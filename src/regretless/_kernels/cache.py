"""Compiled code on disk, filed under the text of everything that went into it.

Numba checks only the file that defines a function. But compiled code holds a copy of each kernel
that it calls and each constant that it reads, and an upgrade leaves the old cache in place.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite.binding import parse_assembly
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime.nrt import rtsys

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from regretless([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

failures: list[str] = []
"""Why compiled code could not be saved, each time that happened in this process."""


def cache_for(function: Callable[..., Any]) -> Any:
    """What Numba should load ``function`` from and save it to. It never stops a run."""
    try:
        return _Cache(function)
    except RuntimeError:  # Numba found no folder that it can write
        return _Nowhere()


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The digest is in the files' names, not only in the index. Numba writes the index first,
        # so after a failed write a new index would point to the old build's code.
        self._digest = digest(function.__code__.co_filename)
        name = f"{self._impl.filename_base}.{self._digest}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._digest)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler, and SciPy. Code needs only the runtime."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._guard_against_spurious_io_errors():
            kernel = self._impl.filename_base.partition("-")[0]
            for path in Path(self.cache_path).glob(f"{kernel}-*.nb[ic]"):
                if self._digest not in path.name:
                    path.unlink(missing_ok=True)
        super().save_overload(signature, _Lean.of(compiled))

    @contextmanager
    def _guard_against_spurious_io_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            failures.append(f"{self.cache_path}: {error.strerror}")


class _Lean(CompileResult):  # type: ignore[misc]
    """Machine code without what only a compiled caller would need, which takes as long to load.

    That is its LLVM code, and the modules of the Numba functions that went into it. A kernel's
    compiled callers have their own copy of it: see ``linking``.
    """

    @classmethod
    def of(cls, compiled: Any) -> Any:
        way_in = compiled.fndesc.llvm_cpython_wrapper_name  # Numba looks for this name there
        compiled.library._shared_module = parse_assembly(f'define void @"{way_in}"() {{ret void}}')
        return cls(*compiled._replace(type_annotation=""))

    def _find_referenced_environments(self) -> list[Any]:
        return []


class _Nowhere(NullCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, compiled: Any) -> None:
        failures.append("no folder for it can be written")


@cache
def digest(source: str) -> str:
    """Of a file and of all in this package that it imports, directly or not."""
    found, waiting = {Path(source)}, [Path(source)]
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += new
    texts = sorted(_read(path)[0] for path in found)
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


@cache
def _read(source: Path) -> tuple[str, set[Path]]:
    """A file's text, and the files that it imports."""
    text, candidates = source.read_text(encoding="utf-8"), set()
    for module, names in _IMPORT.findall(text):
        home = _PACKAGE.joinpath(*module.split("."))
        for each in home, *(home / name for name in re.findall(r"\w+", names)):
            candidates |= {each.with_suffix(".py"), each / "__init__.py"}
    return text, set(filter(Path.is_file, candidates))
