"""Nonlinear diffusion with learned filters and diffusivities, as a torch module.

Each stage takes the step ``u ← u − Kᵀ(g ⊙ Ku)`` after a pull ``r(y − u)`` back to the data. The
filters ``K`` have zero mean, and the diffusivity ``g`` is never negative and sees only squared
responses over their noise variance. So the result follows the data's offset, scale and sign, and
with ``g`` fixed the filter is a linear smoother.
"""

import torch
from torch import nn
from torch.nn import functional

SIDE = 8  # Of a filter. Filters are applied at every second pixel.
FILTERS = SIDE**2
MARGIN = SIDE // 2 - 1
HIDDEN = 48
SCALES = (1, 1, 1, 2, 4, 1, 1)  # A stage at scale s works on the image reduced s times.


def cosine_filters():
    """The cosine basis under a gentle window, with a ring in place of the constant."""
    positions = torch.arange(SIDE) + 0.5
    rows = torch.cos(torch.pi * torch.outer(torch.arange(SIDE), positions) / SIDE)
    rows = functional.normalize(rows, dim=1)
    window = torch.sin(torch.pi * positions / SIDE).sqrt()
    rows = rows * window / window.square().mean().sqrt()
    return torch.einsum("ai,bj->abij", rows, rows).reshape(FILTERS, -1)


class Convolution(nn.Module):
    """Its weight is kept as a matrix, which is what the Muon optimiser takes."""

    def __init__(self, inputs, outputs, side=1, gain=1.0):
        super().__init__()
        self.shape = (outputs, inputs, side, side)
        fan_in = inputs * side**2
        self.matrix = nn.Parameter(gain * torch.randn(outputs, fan_in) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, features):
        if self.shape[-1] == 1 and self.training:  # The same, but faster to differentiate.
            return functional.linear(features.movedim(1, -1), self.matrix, self.bias).movedim(-1, 1)
        weight = self.matrix.view(self.shape)
        return functional.conv2d(features, weight, self.bias, padding=self.shape[-1] // 2)


class Bank(nn.Module):
    """Zero-mean filters, and the energy of their responses against that of the noise."""

    def __init__(self):
        super().__init__()
        self.taps = nn.Parameter(cosine_filters())

    def filters(self):
        return (self.taps - self.taps.mean(1, keepdim=True)).view(FILTERS, 1, SIDE, SIDE)

    def respond(self, image):
        # With each 2 × 2 block as four channels, the strided filters are a plain convolution.
        blocks = functional.pixel_unshuffle(functional.pad(image, [MARGIN] * 4, "replicate"), 2)
        filters = functional.pixel_unshuffle(self.filters(), 2)
        return functional.conv2d(channels_last(blocks), channels_last(filters))

    def spread(self, flux):
        """The transpose of ``respond``. Each pixel lies under 16 placements of the filters."""
        filters = functional.pixel_unshuffle(self.filters() / 16, 2)
        blocks = functional.conv_transpose2d(flux, channels_last(filters))
        return functional.pixel_shuffle(blocks, 2)[..., MARGIN:-MARGIN, MARGIN:-MARGIN]


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last)


class Stage(nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale
        self.bank = Bank()
        self.read = Convolution(FILTERS, HIDDEN)
        self.context = Convolution(HIDDEN, HIDDEN, 3, gain=0.5)
        self.write = Convolution(HIDDEN, FILTERS, gain=0.1)
        self.own = nn.Parameter(torch.full((FILTERS, 1, 1), -0.5))
        self.reaction = nn.Parameter(torch.tensor(0.1 if scale == 1 else 0.0))
        nn.init.constant_(self.write.bias, 0.0 if scale == 1 else -2.0)

    def forward(self, u, y, memory, precision, gains):
        """A response's noise variance is one over ``precision`` there times its filter's gain."""
        u = u + self.reaction * (y - u)
        reduced, recalled = u, memory
        for _ in range(self.scale.bit_length() - 1):
            reduced, recalled = halve(reduced), functional.avg_pool2d(recalled, 2)
        responses = self.bank.respond(reduced)
        if self.training:  # The same product, laid out with channels last, where it is fastest.
            scaled = responses.square() * (precision.movedim(1, -1) * gains[:, None, None]).movedim(
                -1, 1
            )
        else:
            scaled = responses * responses * precision * gains[:, :, None, None]
        energy = torch.log(1 + scaled)
        hidden = functional.relu(self.read(energy) + recalled)
        hidden = hidden + self.context(hidden)
        diffusivity = torch.sigmoid(self.write(functional.relu(hidden)) + self.own * energy)
        change = 1.5 * self.bank.spread(diffusivity * responses)
        if self.scale > 1:
            return u - functional.interpolate(
                change, scale_factor=self.scale, mode="bilinear"
            ), memory
        return u - change, 0.7 * hidden


def halve(image):
    """Reduce by two with the transpose of linear interpolation."""
    taps = torch.tensor([1.0, 3.0, 3.0, 1.0]) / 8
    padded = functional.pad(image, [1] * 4, mode="replicate")
    return functional.conv2d(padded, torch.outer(taps, taps)[None, None], stride=2)


class LearnedDiffusion(nn.Module):
    """Takes batches of one-channel images whose sides are multiples of 8.

    Args of ``forward``:
        y: The noisy image, in units of the noise's typical standard deviation.
        variance: Each pixel's noise variance, in those units.
        guide: A cleaner image of the same scene, such as the brightness for a hue, or zeros.
        spectrum: The noise's power on the 16 × 16 grid of frequencies ``π(k + ½)/16``, mean 1.
    """

    def __init__(self):
        super().__init__()
        self.guide_bank = Bank()
        self.guide_read = Convolution(FILTERS, HIDDEN, gain=0.3)
        self.stages = nn.ModuleList(Stage(scale) for scale in SCALES)
        self.register_buffer(
            "frequencies", torch.pi * (torch.arange(16) + 0.5) / 16, persistent=False
        )

    def forward(self, y, variance, guide, spectrum):
        precision = {1: 1 / functional.avg_pool2d(variance, 2)}
        for scale in (2, 4):
            precision[scale] = 4 * functional.avg_pool2d(precision[scale // 2], 2)
        memory = self.guide_read(torch.log(1 + self.guide_bank.respond(guide) ** 2 * precision[1]))
        u = y
        for stage in self.stages:
            gains = 1 / (spectrum.flatten(1) @ self.passbands(stage))
            u, memory = stage(u, y, memory, precision[stage.scale], gains)
        return u

    @torch.no_grad()
    def passbands(self, stage):
        """``(256, FILTERS)``: the share of each filter's noise that comes from each frequency."""
        cosines = torch.cos(torch.outer(self.frequencies, torch.arange(SIDE) - 3.5))
        sines = torch.sin(torch.outer(self.frequencies, torch.arange(SIDE) - 3.5))
        waves = torch.cat([cosines, sines])
        power = (waves @ stage.bank.filters()[:, 0] @ waves.T).square()
        power = power.view(FILTERS, 2, 16, 2, 16).sum((1, 3))
        side = 16 // stage.scale
        power = power.view(FILTERS, side, stage.scale, side, stage.scale).mean((2, 4))
        power = functional.pad(power, [0, 16 - side] * 2).flatten(1)
        return (power / power.sum(1, keepdim=True)).T
