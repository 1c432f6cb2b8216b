"""How every Numba kernel in the package is compiled, and kept on disk."""

# Numba's cache classes have no annotations.
# mypy: allow-untyped-calls

import gc
import hashlib
import inspect
import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Number
from pathlib import Path
from subprocess import DEVNULL, Popen
from types import FunctionType
from typing import Any, cast

import numba
import numba.extending
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime.nrt import rtsys

from warmer import parallel

# Division follows IEEE rules in place of raising, which lets loops vectorise. Multiplications and
# additions may fuse but are never reordered, and NaN keeps its meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}

# glibc hands large arrays back to the system until it has seen a larger one freed, of up to 32 MiB.
# Getting them anew for every step took half the time of some filters. No page is touched here.
np.empty(31 * 2**20, np.uint8)

_log = logging.getLogger(__name__)  # Unlike a task's watcher, it is reached from every thread.
_compiled: set[object] = set()
_at_first_miss: list[Callable[[], None]] = []

intrinsic: Callable[[Callable[..., object]], Callable[..., None]] = numba.extending.intrinsic
"""Numba's decorator for a few lines of LLVM. It supplies the function's first argument itself."""


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the interpreter lock."""
    compiled: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        compiled._cache = _NoCache()
    _compiled.add(compiled)
    return cast(Function, compiled)


def helper[Function: Callable[..., object]](function: Function) -> Function:
    """A function that only kernels call and that allocates nothing, which compiles much faster."""
    register = numba.extending.register_jitable(_nrt=False, forceinline=True, **_OPTIONS)
    _compiled.add(function)
    return register(function)


@contextmanager
def meanwhile(module: str) -> Iterator[None]:
    """If anything inside must be compiled, have another process run ``module`` at the same time.

    Numba compiles on one core only. The module should call the kernels that are needed last.
    """
    children: list[Popen[bytes]] = []
    threads = parallel.thread_count()

    def start() -> None:
        gc.freeze()  # Or a tenth of the time would go to searching the libraries for garbage.
        if threads > 1:
            children.append(Popen([sys.executable, "-P", "-m", module], stderr=DEVNULL))

    _at_first_miss.append(start)
    try:
        yield
        for child in children:
            child.wait()
    finally:
        _at_first_miss.remove(start)
        for child in children:
            child.kill()
            child.wait()


class _Cache(FunctionCache):
    """Numba's cache, made quick to open, and safe against upgrades, damage and a full disk."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own method first imports its whole compiler, which takes a third of a second.
        # Compiled code needs only the runtime.
        rtsys.initialize(target_context)
        try:
            found = self._load_overload(sig, target_context)
        except Exception:  # A damaged file fails in any way, and would do so at every run.
            found = None
            with suppress(OSError):
                self.flush()
        # Two processes that save at once may leave one's code under the other's signature.
        if found is not None and found.signature.args == tuple(sig):
            return found
        _first_miss()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """Numba watches only a kernel's own file, but builds in our options and what it imports."""
        return super()._index_key(sig, codegen), repr(_OPTIONS), _digest(self._py_func.__globals__)


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _first_without_cache()


def _digest(names: Mapping[str, Any]) -> str:
    """Of a module's numeric constants, and of the files that it imports kernels from."""
    digest = hashlib.sha256()
    for name, value in sorted(names.items()):
        numeric = all(isinstance(v, Number) for v in value) if type(value) is tuple else False
        if name.isupper() and (numeric or isinstance(value, Number | np.ndarray)):
            digest.update(np.asarray(value).tobytes())
        elif isinstance(value, FunctionType | Dispatcher) and value in _compiled:
            theirs = inspect.unwrap(value).__globals__
            if theirs is not names:
                digest.update(Path(theirs["__file__"]).read_bytes() + _digest(theirs).encode())
    return digest.hexdigest()


@cache
def _first_miss() -> None:
    _log.info("Compiling for this processor. This takes some seconds, and is kept for later runs.")
    for start in _at_first_miss:
        start()


@cache
def _first_without_cache() -> None:
    _log.info(
        "Compiling for this processor, with no folder to keep the result in. "
        "Set NUMBA_CACHE_DIR to a writable one, and later runs will not wait."
    )
