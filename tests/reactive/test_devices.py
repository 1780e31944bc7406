"""The map-free model on a GPU: against the CPU where there is one, and on a stand-in everywhere."""

import copy

import numpy as np
import pytest
import torch

from epinav.models.runtime import device_of, onnx_session
from epinav.reactive import training
from epinav.reactive.draws import draw
from epinav.reactive.model import ENCODER_FILE, ReactiveModel
from epinav.reactive.policy import Controller, Policies
from epinav.reactive.vae import CrossModalVae
from epinav.reactive.views import render_views
from support.second_device import DEVICE, pretend

needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")


def test_training_keeps_every_tensor_on_its_device(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "training_device", lambda: DEVICE)
    for name in ("_VAE_STEPS", "_POLICY_STEPS"):
        monkeypatch.setattr(training, name, 2)
    views = render_views(48, 0)
    with pretend(monkeypatch) as device:
        model = training.train(views, tmp_path, 1.0, 0, lambda *_: None, 0.0)
    assert model.manifest.training.device == "cuda"
    assert device.calls > 500


@needs_a_gpu
def test_cuda_gives_the_cpus_commands_and_gradients(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    torch.manual_seed(0)
    vae, results = CrossModalVae(), []
    networks = torch.nn.ModuleList([vae.encoder, Controller(vae.pose_heads, Policies(5))])
    inputs = render_views(16, 0).frames, draw(16, 4, True, np.random.default_rng(0))
    for device in (torch.device("cpu"), DEVICE):
        encoder, controller = copy.deepcopy(networks).to(device)
        commands = controller(encoder(*(torch.as_tensor(each, device=device) for each in inputs)).flatten(0, 1))[1]
        commands.square().mean().backward()
        results.append(
            (commands.detach().cpu(), torch.cat([p.grad.flatten() for p in encoder.trunk.parameters()]).cpu())
        )
    for on_cpu, on_cuda in zip(*results, strict=True):
        assert (on_cuda - on_cpu).norm() < 0.02 * on_cpu.norm()


def test_cuda_gives_the_cpus_latents():
    graph = ReactiveModel().read(ENCODER_FILE)
    if device_of(session := onnx_session(graph)) != "cuda":
        pytest.skip("ONNX Runtime has no CUDA device")
    inputs = {"frames": render_views(16, 0).frames, "draws": draw(16, 32, True, np.random.default_rng(0))}
    (on_cuda,), (on_cpu,) = (each.run(None, inputs) for each in (session, onnx_session(graph, allow_cuda=False)))
    assert np.mean(np.abs(on_cuda - on_cpu) < 1e-3) > 0.99  # a sample on the edge of a cell may pick its neighbour
