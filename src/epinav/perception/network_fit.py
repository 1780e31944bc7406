"""Train the pose network, the generator and the variance head on a dataset."""

import numpy as np
import torch
from torch import Tensor

from epinav.core.dataset import Domain, Shots, StoredShots
from epinav.core.geometry import Array
from epinav.perception.generator import Generator
from epinav.perception.networks import new_generator, new_pose_network, round_for_storage
from epinav.perception.optimise import Budget, Progress, evaluate, fit
from epinav.perception.pose_network import PoseNetwork, WithVarianceHead

_CPU = torch.device("cpu")
_BATCH, _GENERATOR_BATCH, _HEAD_BATCH = 96, 64, 256
_GENERATED_IN_BATCH = 12
"""Without some generated frames in training, the network finds them foreign and the cycle overstates error."""


def fit_generator(
    domain: Domain,
    shots: Shots | StoredShots,
    budget: Budget,
    progress: Progress,
    rows: Array,
    detail: float,
    device: torch.device,
) -> Generator:
    generator = new_generator(domain, detail)
    generator.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit(generator, lambda: generator.loss(*draw(shots, _GENERATOR_BATCH, rows, device)), budget, progress)
    return round_for_storage(generator)


def fit_pose_network(
    domain: Domain,
    shots: Shots | StoredShots,
    generated: Shots | None,
    budget: Budget,
    progress: Progress,
    rows: Array | None = None,
    device: torch.device = _CPU,
) -> PoseNetwork:
    """Train on `rows` of `shots`, or all of them, with some of `generated` in each batch."""
    network = new_pose_network(domain)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss() -> Tensor:
        frames, poses = draw(shots, _BATCH, rows, device)
        if generated is not None:
            every = _BATCH // _GENERATED_IN_BATCH
            frames[::every], poses[::every] = draw(generated, _GENERATED_IN_BATCH, None, device)
        return network.loss(frames, poses)

    fit(network, loss, budget, progress)
    return round_for_storage(network)


def fit_variance_head(network: PoseNetwork, held_out: Shots, errors: Array, budget: Budget) -> WithVarianceHead:
    """Gaussian likelihood on frames that the network never trained on, so that its errors are honest."""
    device = network.box.centre.device
    baseline = WithVarianceHead(network).to(device)
    features = torch.as_tensor(evaluate(lambda frames: network(frames)[1], held_out.frames, device), device=device)
    targets = torch.as_tensor(errors, dtype=torch.float32, device=device)

    def loss() -> Tensor:
        rows = torch.randint(len(targets), (_HEAD_BATCH,))
        log_sd = baseline.log_sd(features[rows])
        # Huber's tails: a few readings of the wrong landmark would otherwise inflate every variance.
        white = targets[rows] * torch.exp(-log_sd)
        return log_sd.mean() + torch.nn.functional.huber_loss(white, torch.zeros_like(white), delta=3.0)

    fit(baseline.head, loss, budget, mixed_precision=False)
    return round_for_storage(baseline)


def draw(
    shots: Shots | StoredShots, count: int, rows: Array | None = None, device: torch.device = _CPU
) -> tuple[Tensor, Tensor]:
    picks = torch.randint(len(shots if rows is None else rows), (count,)).numpy()
    batch = shots[picks if rows is None else rows[picks]]
    return torch.as_tensor(batch.frames, device=device), torch.as_tensor(batch.poses.astype(np.float32), device=device)
