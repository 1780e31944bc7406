"""Fine-tune a generator until a frozen network reads its frames as it reads real ones.

The network gives no gradients, so a small stand-in learns to answer as it does, on real and generated frames.
The true network says how wrong each generated frame is, and the stand-in says which pixels would mend that.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from epinav.core.dataset import Shots, StoredShots
from epinav.core.geometry import Array
from epinav.perception.generator import Generator
from epinav.perception.layers import as_frames, as_images
from epinav.perception.network_fit import draw
from epinav.perception.networks import round_for_storage
from epinav.perception.optimise import Budget, Progress, fit
from epinav.perception.pose_network import PoseNetwork
from epinav.perception.unseen import Reader

_BATCH, _IMITATED = 48, 64
_READING_WEIGHT = 0.3
"""Against the pixel error, with both scaled to start at 1. More, and it draws patterns that only fool the stand-in."""


def close_gap(
    generator: Generator,
    stand_in: PoseNetwork,
    read: Reader,
    shots: Shots | StoredShots,
    rows: Array,
    budget: Budget,
    progress: Progress,
) -> None:
    """Changes both `generator` and `stand_in`, and sees only the poses of `rows`."""
    code, imitating = stand_in.box, torch.optim.Adam(stand_in.parameters(), 1e-3, fused=True)
    at_first: list[Tensor] = []

    def loss() -> Tensor:
        frames, poses = draw(shots, _BATCH, rows, code.centre.device)
        images = generator.draw(poses)
        both = torch.cat([as_frames(images.detach()), frames])
        answers = torch.as_tensor(np.nan_to_num(read(both.cpu().numpy())), dtype=poses.dtype, device=poses.device)
        stand_in.train().requires_grad_(True).zero_grad()
        stand_in.loss(both[:_IMITATED], answers[:_IMITATED]).backward()
        imitating.step()
        stand_in.eval().requires_grad_(False)
        imitated = code.to_unit(stand_in((images.permute(0, 2, 3, 1) + 1) * 127.5)[0])
        of_generated, of_real = code.to_unit(answers).chunk(2)
        misreading = functional.smooth_l1_loss(imitated + (of_generated - imitated).detach(), of_real, beta=0.1)
        terms = torch.stack([functional.mse_loss(images, as_images(frames)), misreading])
        at_first[:] = at_first or [terms.detach() + 1e-12]
        return terms / at_first[0] @ terms.new_tensor([1, _READING_WEIGHT])

    fit(generator, loss, budget, progress, rate=2e-3, mixed_precision=False)
    round_for_storage(generator)
