"""Choose the networks for a domain, and store and load them for use in torch."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from epinav.core.dataset import Domain
from epinav.core.errors import InputError
from epinav.core.track import GATE_BAR_M
from epinav.models.folder import NETWORKS_FILE, Model
from epinav.perception.generator import Generator, PlainGenerator, SightGenerator
from epinav.perception.glimpse import Glimpser
from epinav.perception.layers import PoseBox
from epinav.perception.pose_code import PoseCode
from epinav.perception.pose_network import PlainPoseNetwork, PoseNetwork, WithVarianceHead
from epinav.perception.sight_network import SightPoseNetwork

Network = TypeVar("Network", bound=nn.Module)


def new_generator(domain: Domain, detail: float = 1.0, code: PoseBox | None = None) -> Generator:
    if domain.space.is_sight:
        return SightGenerator(domain, _glimpser(domain))
    return PlainGenerator(domain, code or PoseCode(domain), detail)


def new_pose_network(domain: Domain, code: PoseBox | None = None) -> PoseNetwork:
    if domain.space.is_sight:
        return SightPoseNetwork(domain, _glimpser(domain))
    return PlainPoseNetwork(domain, code or PoseCode(domain))


@torch.no_grad()
def round_for_storage(network: Network) -> Network:
    """Parameters are stored in half precision. Rounded before calibration, they are the ones calibrated."""
    for parameter in network.parameters():
        parameter.copy_(parameter.half())
    return network


def stored_networks(perception: WithVarianceHead, generator: Generator) -> bytes:
    both = nn.ModuleDict({"perception": perception, "generator": generator})
    tensors = both.state_dict() | {name: parameter.detach().half() for name, parameter in both.named_parameters()}
    return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})


def load_networks(model: Model) -> tuple[WithVarianceHead, Generator]:
    """The same networks as the model's ONNX graphs, frozen, for work that needs their gradients."""
    if NETWORKS_FILE not in model.manifest.sha256:
        raise InputError(f"the paper's planner needs gradients, which the frozen network of {model.name} does not give")
    domain = model.domain
    code = partial(PoseBox, domain.lower, domain.upper) if model.manifest.format_version == 1 else lambda: None
    perception, generator = WithVarianceHead(new_pose_network(domain, code())), new_generator(domain, code=code())
    both = nn.ModuleDict({"perception": perception, "generator": generator})
    both.load_state_dict(safetensors.torch.load(model.read(NETWORKS_FILE)))
    both.eval().requires_grad_(False)
    return perception, generator


def differentiable_cycle(model: Model) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """Poses to generated frames to the poses read and their learned sds, with no rounding to bytes between."""
    (perception, generator), origin = load_networks(model), torch.as_tensor(model.origin)

    def cycle(poses: Tensor) -> tuple[Tensor, Tensor]:
        frames = (generator.draw((poses - origin).float()).clamp(-1, 1).permute(0, 2, 3, 1) + 1) * 127.5
        read, learned_sds = perception(frames)
        return (read + origin).to(poses.dtype), learned_sds.to(poses.dtype)

    return cycle


def _glimpser(domain: Domain) -> Glimpser:
    assert domain.landmark_size_m is not None, "sight axes need a landmark of known size"
    return Glimpser(domain.camera, 1.55 * (max(domain.landmark_size_m) / 2 + GATE_BAR_M))
