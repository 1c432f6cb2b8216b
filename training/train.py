"""Train the learned diffusion on a folder of clean images, and write the weights that warmer ships.

A run is seeded, and goes on from its checkpoint if it was stopped.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from examples import Examples
from export import export
from muon import Muon
from network import LearnedDiffusion

SHIPPED = Path(__file__).parents[1] / "src/warmer/diffusion/learned.onnx"
BATCH = 6
PHOTONS_FROM = 11 / 16  # From this share of the way on, a patch in each batch has photon noise.
WARM_UP = 50
CHECKPOINT_EVERY = 250


def train(images, checkpoint, steps, seed):
    torch.manual_seed(seed)
    network, examples = LearnedDiffusion(), Examples(images, seed)

    def named(*endings):
        return [p for name, p in network.named_parameters() if name.endswith(endings)]

    others = [{"params": named("taps"), "lr": 0.0015}, {"params": named("bias", "own", "reaction")}]
    optimisers = [Muon(named("matrix"), lr=0.02), torch.optim.Adam(others, 0.005, (0.9, 0.98))]
    rates = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    parts, start = [network, *optimisers], 0
    if checkpoint.exists():
        start, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    losses = []
    for step in range(start, steps):
        groups = [group for optimiser in optimisers for group in optimiser.param_groups]
        for group, (_, rate) in zip(groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / WARM_UP, 1 - step / steps)
        examples.random = np.random.default_rng([seed, step])
        counted = int(step >= PHOTONS_FROM * steps)
        *inputs, clean = map(torch.from_numpy, examples.batch(BATCH, counted))
        # The root weighs easy and hard patches much as PSNR weighs images.
        loss = ((network(*inputs) - clean).square().mean((1, 2, 3)) + 0.05).sqrt().mean()
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.3)
        for optimiser in optimisers:
            optimiser.step()
        losses.append(loss.item())
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == steps:
            draft = checkpoint.with_suffix(".draft")
            torch.save((step + 1, [part.state_dict() for part in parts]), draft)
            draft.replace(checkpoint)
            print(f"step {step + 1} of {steps}: loss {np.mean(losses):.4f}", flush=True)
            losses.clear()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of clean photographs")
    parser.add_argument("--checkpoint", type=Path, default=Path("checkpoint.pt"))
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    export(train(options.images, options.checkpoint, options.steps, options.seed), options.output)
