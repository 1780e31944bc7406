"""Foothold training on a GPU: against the CPU where there is one, and on a stand-in everywhere."""

import numpy as np
import pytest
import torch

from epinav.core.footholds import FootholdLog
from epinav.terrain import training
from support.second_device import DEVICE, pretend


def trained_on(device, folder, recipe, monkeypatch):
    rng = np.random.default_rng(0)
    commands = rng.uniform(-0.5, 0.5, (1500, 3))
    feet_m = 0.2 * commands[:, None] * [1, 1, 0] + rng.normal(0, 0.005, (1500, 4, 3))
    log = FootholdLog(rng.normal(0, 0.005, (1500, 6, 17)), commands, feet_m)
    monkeypatch.setattr(training, "training_device", lambda: device)
    folder.mkdir()
    model, held_out = training.train([log], "made up", folder, recipe, 0, lambda _: None)
    assert model.manifest.training.device == device.type
    return model.predict(held_out.scans_m, held_out.commands)


@pytest.mark.parametrize("use_command", [True, False])
def test_training_keeps_every_tensor_on_its_device(use_command, tmp_path, monkeypatch):
    with pretend(monkeypatch) as device:
        trained_on(DEVICE, tmp_path / "model", training.Recipe(steps=3, use_command=use_command), monkeypatch)
    assert device.calls > 100


@pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA device")
def test_cuda_trains_the_cpus_model(tmp_path, monkeypatch):
    """The first weights and every batch are drawn on the CPU, so only rounding differs."""
    devices, recipe = (torch.device("cpu"), DEVICE), training.Recipe(steps=30)
    on_cpu, on_cuda = (trained_on(device, tmp_path / device.type, recipe, monkeypatch) for device in devices)
    np.testing.assert_allclose(on_cuda.footholds_m, on_cpu.footholds_m, atol=1e-3)
    np.testing.assert_allclose(on_cuda.uncertainty_m, on_cpu.uncertainty_m, rtol=0.05)
