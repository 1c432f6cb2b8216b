"""The flow of a fluid: Gaussian-process regression with Lamé's operator as the prior's precision.

The flow is a cubic spline on nodes a few pixels apart, in a box somewhat larger than the frames.
Its waves are penalised by ``|k|⁶``, times ``μ`` where they shear and ``λ + 2μ`` where they squeeze.
That is Lamé's energy of the flow's second derivatives, so vorticity and divergence come out smooth.
A uniform drift is free. Both moduli are set by MacKay's updates, which maximise the evidence.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import fft, sparse

from warmer import parallel
from warmer.analysis.flow import Planes
from warmer.analysis.flow.pyramid import Level, Shape, local_mean, resize_flow, strips
from warmer.analysis.flow.spline import gradient
from warmer.diffusion import Floats
from warmer.gp.lame import Waves

PYRAMID_RATIO = 0.65
PRESMOOTH = 0.3

_SPACING = 4
_ORDER = 3
_WARPS = (3, 8)
"""The fewest and the most on a level. What a strong vortex leaves undone looks like squeezing."""
_SETTLED = 0.15
"""A level is done once a warp moves no pixel further than this."""
_UPDATES = (3, 2, 2, 1)
"""How often the moduli are updated in each further warp of the finest level."""
_DOUBT = 5
"""The rarer motion must show in more waves than this. Otherwise its modulus grows unchecked."""
_CONTRAST = 1e4
"""The most that one modulus may exceed the other. More would be lost in single precision."""
_SPLINE_POWER = (151 / 315) ** 2
"""The sum of the squared weights that a pixel gives its nodes, on average."""


def estimate(
    levels: Iterable[Level], flow: Planes, ratio: float | None, advance: Callable[[float], None]
) -> tuple[Planes, float]:
    """``flow`` refined from coarse levels to fine, and its λ/μ: ``ratio``, if that is given."""
    shares = np.array([1, np.clip(2 + (ratio or 0), 1 / _CONTRAST, _CONTRAST)])
    for level in levels:
        flow, box = resize_flow(flow, level.shape), _Box(level.shape)
        spectrum = np.zeros((2, 1, *box.grid), np.float32)
        nodes, noise = None, np.inf
        for warp, updates in enumerate((0, *_UPDATES) if level.finest else (0,) * _WARPS[1]):
            data = _Data.measure(level, box, flow, nodes)
            # A stiff fluid's misfit looks like noise, which would ask for a stiffer fluid still.
            # So the fluid starts soft, and the noise that it leaves may only fall.
            noise = min(noise, data.noise) if warp > 1 else data.noise
            if not updates:
                moduli = (0.3 * data.strength + 3 * noise) * shares / shares.min()
            spectrum = data.solve(spectrum, moduli, noise)
            for _ in range(updates):
                moduli = data.updated(spectrum, moduli, noise, tied=ratio is not None)
                spectrum = data.solve(spectrum, moduli, noise)
            nodes = data.nodes(spectrum)
            moved = np.abs(flow - (flow := box.to_pixels(nodes))).max()
            if not level.finest and warp >= _WARPS[0] - 1 and moved < _SETTLED:
                break
        advance(flow[0].size)
    return flow, float(moduli[1] / moduli[0] - 2) if ratio is None else ratio


class _Box:
    """The nodes. Fields on them are ``(planes, 1, x, y)``, so that dx is along axis 0."""

    def __init__(self, shape: Shape) -> None:
        self._down, self._across = map(_basis, shape)
        self.grid = self._across.shape[1], self._down.shape[1]
        self.waves = Waves(self.grid, np.dtype(np.float32), discrete=False)
        self.penalty = self.waves.squared**_ORDER
        self.penalty[0, 0, 0] = 1  # The walls allow no such wave.
        self.covered = shape[0] * shape[1] / (_SPACING**2 * self.penalty.size)
        self.area = np.outer(self._across.sum(axis=0), self._down.sum(axis=0))

    def to_nodes(self, planes: Planes) -> Floats:
        """Share out among the nodes what some rows of pixels hold, as ``(planes, x, rows)``."""
        return np.stack([self._across.T @ plane.T for plane in planes])

    def joined(self, strips: list[Floats]) -> Floats:
        """Finish :meth:`to_nodes` for the strips that make up a frame."""
        return np.stack([plane @ self._down for plane in np.concatenate(strips, axis=2)])[:, None]

    def to_pixels(self, nodes: Floats) -> Planes:
        return np.stack([self._down @ (self._across @ plane[0]).T for plane in nodes])


def _basis(length: int) -> sparse.csr_array[np.float32]:
    """Each pixel's weights on four nodes. The walls stand far enough off for fluid to go round."""
    count = fft.next_fast_len(int(1.3 * length / _SPACING) + 16, real=True) + 1
    places = (np.arange(length) - (length - 1) / 2) / _SPACING + (count - 1) / 2
    nodes = places.astype(np.intp)[:, None] + np.arange(-1, 3)
    gap = np.abs(places[:, None] - nodes).ravel()
    weights = np.where(gap < 1, 2 / 3 - gap**2 + gap**3 / 2, (2 - gap) ** 3 / 6)
    starts = 4 * np.arange(length + 1)
    return sparse.csr_array((weights.astype(np.float32), nodes.ravel(), starts), (length, count))


@dataclass(frozen=True, eq=False)
class _Data:
    """What the frames say about the nodes, to first order around one flow.

    Attributes:
        box: The nodes.
        stiffness: The xx, xy and yy of the image gradient's outer product, gathered at each node.
        centre: The flow's mean, which a drift that the frames do not show stays at.
        force: What ``stiffness`` times the true nodes, less ``centre``, should be.
        noise: The variance of white noise that would disturb the force as the residuals do.
    """

    box: _Box
    stiffness: Floats
    centre: Floats
    force: Floats
    noise: float

    @classmethod
    def measure(cls, level: Level, box: _Box, flow: Planes, nodes: Floats | None) -> _Data:
        """Compare the frames under ``flow``, whose ``nodes`` are not known on a new level."""
        height, width = level.shape
        channels, bands = len(level.first), strips(level.shape)
        residual, trust = np.empty_like(level.first), np.empty(level.shape, np.float32)

        def compare(rows: slice) -> None:
            second, trust[rows] = level.warped(flow[:, rows], rows, slice(0, width))
            residual[:, rows] = second - level.first[:, rows]

        parallel.each(compare, bands)
        by_x, by_y = gradient(level.first + 0.5 * trust * residual)
        residual -= local_mean(residual, trust, 12)  # A change of lighting is no motion.
        sample = np.s_[:, :: 1 + height // 256, :: 1 + width // 256]
        seen = np.abs(residual[sample][:, trust[sample[1:]] > 0.5])
        outlying = 4.5 * float(np.median(seen) if seen.size else 0) + 3

        def gather(rows: slice) -> tuple[Floats, float]:
            r, x, y = residual[:, rows], by_x[:, rows], by_y[:, rows]
            weight = trust[rows] / (1 + (r / outlying) ** 2) / channels
            wx, wy = weight * x, weight * y
            planes = np.stack([wx * x, wx * y, wy * y, -wx * r, -wy * r]).sum(axis=1)
            if nodes is None:
                planes = np.concatenate([planes, _times(planes[:3], flow[:, rows])])
            return box.to_nodes(planes), float((weight * r * r).sum())

        gathered, squares = zip(*parallel.each(gather, bands), strict=True)
        stiffness, push, held = np.split(box.joined(list(gathered)), [3, 5])
        texture = float(stiffness[::2].sum()) + 1e-6
        # Residuals that agree with their neighbours push harder than white noise of their size.
        noise = max(
            float((push**2).sum()) / (_SPLINE_POWER * texture),
            sum(squares) / (float(trust.sum()) + 1) / channels,
        )
        force = push + (held if nodes is None else _times(stiffness, nodes))
        centre = flow.mean(axis=(1, 2)).reshape(2, 1, 1, 1)
        return cls(box, stiffness, centre, force - _times(stiffness, centre), 1.5 * noise + 1e-4)

    @property
    def strength(self) -> float:
        """The mean stiffness of a node that lies in the frame."""
        return float(self.stiffness[::2].mean()) / self.box.covered

    def solve(self, spectrum: Floats, moduli: Floats, noise: float) -> Floats:
        """The most probable waves, by conjugate gradients from ``spectrum``.

        Evenly textured frames would leave the waves independent, which is the preconditioner.
        """
        waves = self.box.waves
        prior = [float(modulus) * self.box.penalty for modulus in moduli]
        inverse = [1 / (part + self.strength * self.box.covered / 2 + 1e-9) for part in prior]

        def resistance(spectrum: Floats) -> Floats:
            seen = self._without_drift(_times(self.stiffness, waves.field(spectrum)))
            return waves.scale(spectrum, *prior) + waves.of_force(seen)

        residual = waves.of_force(self._without_drift(self.force)) - resistance(spectrum)
        direction = waves.scale(residual, *inverse)
        misfit = (residual * direction).sum()
        # What settles slowly is the flow near the frame's border, which is little of a large one.
        for _ in range(40 if self.box.penalty.size < 2**17 else 15):
            if misfit <= 1e-5 * noise * self.box.penalty.size:
                break
            response = resistance(direction)
            length = misfit / (direction * response).sum()
            spectrum = spectrum + length * direction
            residual -= length * response
            step = waves.scale(residual, *inverse)
            misfit, before = (residual * step).sum(), misfit
            direction = step + misfit / before * direction
        return spectrum

    def nodes(self, spectrum: Floats) -> Floats:
        """The waves at the nodes, with the drift that suits them best."""
        field = self.box.waves.field(spectrum)
        return field + self.centre + self._drift(self.force - _times(self.stiffness, field))

    def updated(self, spectrum: Floats, moduli: Floats, noise: float, *, tied: bool) -> Floats:
        """Moduli at which each wave that the data determine holds the noise's energy."""
        box = self.box
        # The number of such waves grows locally as a root of the stiffness.
        local = self.stiffness[::2].mean(axis=0) * box.area ** (_ORDER - 1)
        typical = float((local ** (1 / _ORDER)).sum() / box.area.sum()) ** _ORDER * _SPACING**2
        shares = [typical / (typical + float(m) * box.penalty + 1e-20) for m in moduli]
        determined = box.covered * np.array([share.sum() for share in shares]) + 1e-6
        # What the fluid does outside the frame, to get round the walls, is no evidence.
        root = np.sqrt(box.penalty)
        strains = (box.waves.field(box.waves.scale(spectrum, *k)) for k in ((root, 0), (0, root)))
        energy = np.array([float((box.area * s**2).sum()) for s in strains]) / _SPACING**2 + 1e-30
        if tied:
            moduli = moduli * noise * determined.sum() / (moduli @ energy)
        else:
            determined[moduli.argmax()] += _DOUBT
            moduli = noise * determined / energy
            moduli = np.minimum(moduli, _CONTRAST * moduli.min())
        least = 0.05 * self.strength + 1e-6
        softer = float(moduli.min())
        bounded: Floats = moduli * (min(max(softer, least), 1e9 * least) / softer)
        return bounded

    def _drift(self, force: Floats) -> Floats:
        """The uniform motion that would balance a force."""
        xx, xy, yy = self.stiffness.sum(axis=(1, 2, 3), dtype=np.float64)
        # Stripes say nothing of a drift along them.
        total = np.array([[xx, xy], [xy, yy]]) + (1e-6 * (xx + yy) + 1e-3) * np.eye(2)
        drift = np.linalg.solve(total, force.sum(axis=(1, 2, 3)))
        return drift.astype(np.float32).reshape(2, 1, 1, 1)

    def _without_drift(self, force: Floats) -> Floats:
        return force - _times(self.stiffness, self._drift(force))


def _times(stiffness: Floats, vectors: Floats) -> Floats:
    """Symmetric 2 × 2 matrices, given as (xx, xy, yy), times vectors."""
    product: Floats = stiffness[:2] * vectors[0] + stiffness[1:] * vectors[1]
    return product
