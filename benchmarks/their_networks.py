"""Pose networks as a user might have trained them: plain torch, and nothing of ours."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from epinav.core.geometry import Array


def pooled_network(outputs: int, height: int, width: int, widths: tuple[int, ...] = (16, 32, 64)) -> nn.Module:
    """Convolutions with max pooling and no normalisation, then two dense layers."""
    layers: list[nn.Module] = []
    for before, after in zip((3, *widths), widths, strict=False):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2), nn.ELU()]
    return _with_head(layers, widths[-1] * (height >> len(widths)) * (width >> len(widths)), outputs)


def strided_network(outputs: int, height: int, width: int, widths: tuple[int, ...] = (16, 32, 48, 64)) -> nn.Module:
    """Strided convolutions with batch normalisation, then two dense layers."""
    layers: list[nn.Module] = []
    for before, after in zip((3, *widths), widths, strict=False):
        layers += [nn.Conv2d(before, after, 4, 2, 1), nn.BatchNorm2d(after), nn.LeakyReLU()]
    return _with_head(layers, widths[-1] * (height >> len(widths)) * (width >> len(widths)), outputs)


def _with_head(layers: list[nn.Module], features: int, outputs: int) -> nn.Module:
    dense = [nn.Linear(features, 256), nn.ELU(), nn.Linear(256, 128), nn.ELU(), nn.Linear(128, outputs)]
    return nn.Sequential(*layers, nn.Flatten(), *dense)


def trained(
    network: nn.Module, frames: Array, prepare: Callable[[Tensor], Tensor], targets: Array, steps: int, path: Path
) -> Path:
    """Fit it with Adam, and save it as ONNX. `prepare` takes frames in 0..1, channels first."""
    optimiser, wanted = torch.optim.Adam(network.parameters()), torch.as_tensor(targets, dtype=torch.float32)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for _ in range(steps):
        rows = np.asarray(torch.randint(len(frames), (64,)))
        images = prepare(torch.as_tensor(frames[rows]).permute(0, 3, 1, 2) / 255)
        optimiser.zero_grad()
        nn.functional.smooth_l1_loss(network(images), wanted[rows], beta=0.05).backward()
        optimiser.step()
        schedule.step()
    batch = ({0: torch.export.Dim("batch")},)
    torch.onnx.export(network.eval(), (images[:2].contiguous(),), path, dynamic_shapes=batch, verbose=False)
    return path
