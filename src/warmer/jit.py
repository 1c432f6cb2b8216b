"""How every Numba kernel in the package is compiled.

Numba's cache notices edits only to a kernel's own file, so a kernel calls only kernels beside it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba
import numba.extending

Function = TypeVar("Function", bound=Callable[..., object])

intrinsic: Callable[[Callable[..., object]], Callable[..., None]] = numba.extending.intrinsic
"""Numba's decorator for a few lines of LLVM. It supplies the function's first argument itself."""


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the interpreter lock.

    Division follows IEEE rules in place of raising, which lets loops vectorise. Multiplications
    and additions may fuse but are never reordered, and NaN keeps its meaning.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with suppress(RuntimeError):  # With no writable folder, each process compiles for itself.
        compiled.enable_caching()
    return cast(Function, compiled)
