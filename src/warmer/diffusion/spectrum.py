"""How noise is correlated between neighbours in a plane."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from warmer.diffusion import Floats
from warmer.errors import check_number


@dataclass(frozen=True)
class Spectrum:
    """White noise blurred by a Gaussian, plus some that is not.

    Attributes:
        blur: The Gaussian's standard deviation in samples, or 0 for white noise.
        white: The power of the unblurred part, over the blurred part's at low frequencies.
    """

    blur: float = 0.0
    white: float = 0.0

    def __post_init__(self) -> None:
        check_number("blur", self.blur, least=0)
        check_number("white", self.white, least=0)

    def power(self, shape: tuple[int, ...]) -> NDArray[np.float32]:
        """The power of each cosine wave in a plane of this shape. Its mean is 1."""
        rows, columns = (
            np.exp(-((np.pi * (np.arange(n) + 0.5) / n * self.blur) ** 2)) for n in shape
        )
        power = np.outer(rows, columns) + self.white + 1e-12
        return np.asarray(power / power.mean(), np.float32)

    def shape(self, noise: Floats) -> Floats:
        """Give white noise this spectrum along its last two axes."""
        if not self.blur:
            return noise
        waves = fft.dctn(noise, axes=(-2, -1), norm="ortho") * np.sqrt(self.power(noise.shape[-2:]))
        shaped: Floats = fft.idctn(waves, axes=(-2, -1), norm="ortho")
        return shaped


WHITE = Spectrum()
