"""The Muon optimiser in float32. torch's own works in bfloat16, which most CPUs only emulate."""

import torch


class Muon(torch.optim.Optimizer):
    """Steps each matrix along its momentum with all singular values brought near 1."""

    def __init__(self, matrices, lr, momentum=0.92, decay=0.02):
        super().__init__(matrices, {"lr": lr, "momentum": momentum, "decay": decay})

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for matrix in group["params"]:
                average = self.state[matrix].setdefault("average", torch.zeros_like(matrix))
                average.lerp_(matrix.grad, 1 - group["momentum"])
                direction = _orthogonal(matrix.grad.lerp(average, group["momentum"]))
                matrix.mul_(1 - group["lr"] * group["decay"]).sub_(direction, alpha=group["lr"])


def _orthogonal(matrix):
    """Five Newton–Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
