"""Pose training on a GPU: against the CPU where there is one, and on a stand-in everywhere."""

import copy

import numpy as np
import onnx
import pytest
import torch

from epinav.core.camera import Camera
from epinav.core.dataset import Dataset, Domain, Shots
from epinav.core.pose_space import PoseSpace
from epinav.models.conventions import Conventions
from epinav.models.runtime import onnx_session
from epinav.perception import study, training
from epinav.perception.frozen import FrozenNetwork
from epinav.perception.networks import new_generator, new_pose_network
from epinav.perception.perceiver import Perceiver
from epinav.perception.schedule import Share
from epinav.sim import gate_views
from support.second_device import DEVICE, is_away, pretend

needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")
GATE = Domain(gate_views.SPACE, Camera(32, 32), 3, gate_views.LOWER, gate_views.UPPER, (1.6, 1.6))
SCENE = Domain(PoseSpace(("x", "roll", "pitch", "yaw")), Camera(8, 8), 3, -np.ones(4), np.ones(4))


def dataset_of(domain, count=200):
    """Each frame's colour shows its first three axes."""
    rng = np.random.default_rng(0)
    unit = rng.random((count, domain.space.size))
    frames = 40 + 160 * unit[:, None, None, :3] + rng.normal(0, 4, (count, *domain.frame_shape))
    return Dataset(
        "colours", domain, Shots(frames.astype(np.uint8), domain.lower + unit * (domain.upper - domain.lower))
    )


def frozen_on(dataset):
    graph = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> mean (float[n, 3, 8, 8] images) => (float[n, 3] colours) '
        "{ colours = ReduceMean <axes = [2, 3], keepdims = 0> (images) }"
    ).SerializeToString()
    conventions = Conventions(outputs=("x", "roll", "pitch"), channel_order="rgb")
    return training.Frozen(FrozenNetwork(onnx_session(graph), conventions, dataset.domain), graph, dataset)


@pytest.mark.parametrize("kind", ["gate", "scene", "frozen"])
def test_training_keeps_every_tensor_on_its_device(kind, tmp_path, monkeypatch):
    dataset = dataset_of(GATE if kind == "gate" else SCENE)
    monkeypatch.setattr(study, "training_device", lambda: DEVICE)
    for shares in ("_OWN_SHARES", "_FROZEN_SHARES"):
        monkeypatch.setattr(training, shares, dict.fromkeys(getattr(training, shares), Share(0, 1, 2)))
    monkeypatch.setattr("epinav.perception.evidence._IMAGINED", 256)
    with pretend(monkeypatch) as device:
        frozen = frozen_on(dataset) if kind == "frozen" else None
        model = training.train_and_assess(dataset, tmp_path, training.Effort(), frozen=frozen, scratch=tmp_path).model
    assert model.manifest.training.device == "cuda"
    assert device.calls > 500


def test_the_stand_in_refuses_what_cuda_refuses(monkeypatch):
    with pretend(monkeypatch):
        layer = torch.nn.Linear(2, 2).to(DEVICE)
        with pytest.raises(RuntimeError, match="two devices"):
            layer(torch.ones(2))
        result = layer(torch.ones(2, device=layer.weight.device)).detach()
        with pytest.raises(TypeError, match="numpy"):
            result.numpy()
        assert not is_away(result.cpu())


@needs_a_gpu
@pytest.mark.parametrize("domain", [GATE, SCENE], ids=["gate", "scene"])
def test_cuda_gives_the_cpus_losses_and_gradients(domain, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    for draw in ("rand_like", "randn_like"):  # each device has its own random numbers
        monkeypatch.setattr(torch, draw, lambda like: torch.full_like(like, 0.7))
    torch.manual_seed(0)
    shots = dataset_of(domain, 32).shots
    for network in (new_pose_network(domain), new_generator(domain)):
        results = []
        for device in (torch.device("cpu"), DEVICE):
            moved = copy.deepcopy(network).to(device)
            frames, poses = (torch.as_tensor(part, device=device) for part in (shots.frames, shots.poses))
            loss = moved.loss(frames, poses.float())
            loss.backward()
            results.append((loss.item(), torch.cat([each.grad.flatten() for each in moved.parameters()]).cpu()))
        (cpu_loss, cpu_gradient), (cuda_loss, cuda_gradient) = results
        assert cuda_loss == pytest.approx(cpu_loss, rel=1e-3)
        assert (cuda_gradient - cpu_gradient).norm() < 0.02 * cpu_gradient.norm()


@needs_a_gpu
def test_a_model_trained_on_cuda_reads_on_the_cpu_as_it_was_measured(tmp_path):
    dataset = dataset_of(SCENE, 2000)
    trained = training.train_and_assess(dataset, tmp_path, training.Effort(steps=300))
    assert trained.model.manifest.training.device == "cuda"
    shots = dataset.shots[trained.testing]
    errors = SCENE.space.residual(Perceiver(trained.model).read(shots.frames)[0], shots.poses)
    np.testing.assert_allclose(errors[:, 0], trained.assessment.errors[:, 0], atol=0.01)
    assert np.median(np.abs(errors[:, 0])) < 0.1
