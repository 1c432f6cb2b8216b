"""A signal's smoother, exactly and in linear time: ``ln pdet(I − A)`` and the diagonal of ``A``.

Let ``B_k = I − τ_k A_k``. Stack the m steps into one system ``M`` with ``B_k`` on its block
diagonal and ``−I`` below it. Then ``A`` is a corner block of ``M⁻¹``. If time wraps around, so that
the last step also feeds the first, and ``M′`` is ``M`` less one row and its column,

    ln pdet(I − A) = ln det M′ + ln n − Σ ln det B_k.

Ordered by position, ``M`` is block tridiagonal with m × m blocks, which are eliminated along the
signal. It is an M-matrix, so each block is held as the sizes of its off-diagonal entries and its
row sums. Nothing is subtracted, and the result stays accurate where almost nothing flows.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from warmer import parallel
from warmer.diffusion import Floats
from warmer.gp.smoother import Smoother
from warmer.jit import intrinsic, kernel

_LANES = 4
_CUT = 1e-250  # A link with less conductance than this, over all steps, is cut.
_CHUNK = 4096


def log_pseudo_determinant(smoother: Smoother) -> tuple[float, int]:
    """``ln pdet(I − A)``, and the number of zero eigenvalues that it leaves out."""
    size, steps = math.prod(smoother.shape), len(smoother.taus)
    # Eliminate from both ends at once, towards one sample that joins the two halves.
    halves = np.arange(size // 2), np.arange(size - 2, size // 2 - 1, -1)
    left, right = parallel.each(partial(_eliminate, smoother), halves)
    block = left.block + right.block
    _add_time(block, steps, True)
    joint = _invert(block, np.zeros(steps), steps) - np.log1p(left.passed + right.passed).sum()
    lengths = np.diff(np.sort([-1, *left.cuts, *right.cuts, size - 1]))
    return float(left.log + right.log + joint + np.log(lengths).sum()), len(lengths)


def diagonal(smoother: Smoother) -> Floats:
    """The diagonal of ``A``, flat."""
    size, steps = math.prod(smoother.shape), len(smoother.taus)
    result, chunks = np.empty(size), _chunks(np.arange(size))
    # Keeping a block for every sample would take m² times the signal's memory, so the blocks from
    # the left are kept at the start of each chunk and computed again inside it.
    lefts, state = [], _state(steps)
    for chunk in chunks:
        lefts.append(state.copy())
        _pass_along(_links(smoother, chunk), state, False, np.empty((0, *state.shape)))
    right = _state(steps)
    for chunk, left in zip(reversed(chunks), reversed(lefts), strict=True):
        from_left, from_right = np.empty((2, len(chunk), *state.shape))
        _pass_along(_links(smoother, chunk), left, False, from_left)
        _pass_along(_links(smoother, chunk[::-1] - 1), right, False, from_right)
        _corners(from_left + from_right[::-1], steps, result[chunk[0] : chunk[-1] + 1])
    return result


def _chunks(numbers: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    return [numbers[start : start + _CHUNK] for start in range(0, len(numbers), _CHUNK)]


def _links(smoother: Smoother, numbers: NDArray[np.intp]) -> Floats:
    """Some links of all steps, as ``(links, steps)``, with the members of the batch end to end."""
    links = np.stack([along.ravel()[numbers] for (along,) in smoother.links], axis=1)
    links = np.minimum(links * smoother.taus / smoother.grid.spacing[0] ** 2, 1e30)
    links[links.sum(axis=1) < _CUT] = 0
    return links


def _state(steps: int) -> Floats:
    """What one side of a sample adds to its block: m rows, then a row of their sums."""
    return np.zeros((steps + 1, -(-steps // _LANES) * _LANES))


class _Half(NamedTuple):
    """What eliminating one side leaves: of ``M``, of each ``B_k``, and of the logarithm."""

    block: Floats
    passed: Floats
    log: float
    cuts: list[int]


def _eliminate(smoother: Smoother, numbers: NDArray[np.intp]) -> _Half:
    steps = len(smoother.taus)
    state, passed, log, cuts = _state(steps), np.zeros(steps), 0.0, []
    for chunk in _chunks(numbers):
        links = _links(smoother, chunk)
        log += _pass_along(links, state, True, np.empty((0, *state.shape)))
        log -= _log_steps(links, passed)
        cuts += chunk[~links.any(axis=1)].tolist()
    return _Half(state, passed, log, cuts)


@kernel
def _log_steps(links: Floats, passed: Floats) -> float:
    """The part of ``Σ ln det B_k`` that eliminating these samples gives."""
    log, product = 0.0, 1.0
    for i in range(len(links)):
        for k in range(len(passed)):
            pivot = 1 + passed[k] + links[i, k]
            passed[k] = links[i, k] * (1 + passed[k]) / pivot
            product *= pivot
            if product > 1e200:
                log, product = log + math.log(product), 1.0
    return log + math.log(product)


@kernel
def _pass_along(links: Floats, state: Floats, periodic: bool, history: Floats) -> float:
    """Eliminate one sample for each link, and return the log of the pivots' product.

    ``state`` goes from what the first sample meets to what the one after the last meets. If there
    is room in ``history``, it gets what each sample met.
    """
    steps = links.shape[1]
    sums, incoming = np.empty(steps), np.empty(steps)
    log = 0.0
    for i in range(len(links)):
        if len(history):
            for k in range(steps + 1):
                for j in range(state.shape[1]):
                    history[i, k, j] = state[k, j]
        _add_time(state, steps, periodic)
        for k in range(steps):
            incoming[k] = state[steps, k] + (k == 0 and not periodic)
            sums[k] = incoming[k] + links[i, k]
        log += _invert(state, sums, steps)
        for k in range(steps):
            total = 0.0
            for j in range(0 if periodic else steps):
                total += state[k, j] * incoming[j]
            state[steps, k] = links[i, k] * total
            for j in range(steps):
                state[k, j] = links[i, k] * state[k, j] * links[i, j]
    return log


@kernel
def _corners(states: Floats, steps: int, out: Floats) -> None:
    """From what each sample meets on both sides, its weight on itself after all steps."""
    for i in range(len(states)):
        state = states[i]
        _add_time(state, steps, False)
        state[steps, 0] += 1
        _invert(state, state[steps], steps)
        out[i] = state[steps - 1, 0]


@kernel
def _add_time(block: Floats, steps: int, periodic: bool) -> None:
    """Let each step be fed by the one before it."""
    for k in range(1, steps):
        block[k, k - 1] += 1
    if periodic:
        block[0, steps - 1] += 1


@kernel
def _invert(block: Floats, sums: Floats, steps: int) -> float:
    """Gauss–Jordan in place, from off-diagonal sizes and row sums to the inverse.

    Returns the log-determinant. A zero pivot, which ends a connected piece, is left out of it.
    """
    width = block.shape[1]
    log, product = 0.0, 1.0
    for k in range(steps):
        pivot = sums[k]
        for j in range(k + 1, steps):
            pivot += block[k, j]
        if pivot == 0:
            continue
        if not 1e-50 < product < 1e50:
            log, product = log + math.log(product), 1.0
        product *= pivot
        inverse = 1 / pivot
        block[k, k] = 1
        for j in range(width):
            block[k, j] *= inverse
        for i in range(steps):
            factor = block[i, k]
            if i == k or factor == 0:
                continue
            for j in range(0, width, _LANES):
                _add_scaled(block, i * width + j, k * width + j, factor)
            block[i, k] = factor * inverse
            sums[i] += factor * inverse * sums[k]
    return log + math.log(product)


@intrinsic
def _add_scaled(_: Any, array: Any, target: Any, source: Any, factor: Any) -> Any:
    """Add a multiple of four flat entries to four others. LLVM finds such rows too short."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), _LANES)
        data = context.make_array(array)(context, builder, arguments[0]).data
        to, of = (
            builder.bitcast(builder.gep(data, [at]), vector.as_pointer()) for at in arguments[1:3]
        )
        factors = vector(ir.Undefined)
        for lane in range(_LANES):
            factors = builder.insert_element(factors, arguments[3], ir.IntType(32)(lane))
        scaled = builder.fmul(factors, builder.load(of, align=8), flags=["contract"])
        builder.store(
            builder.fadd(builder.load(to, align=8), scaled, flags=["contract"]), to, align=8
        )

    return types.void(array, types.intp, types.intp, types.float64), generate
