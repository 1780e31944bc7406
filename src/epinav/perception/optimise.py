"""The training loop that every network goes through."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from epinav.core.geometry import Array
from epinav.perception.layers import ExactLinear

Progress = Callable[[float], None]

_SAVE_EVERY_S, _DONE = 10.0, "done"


@dataclass(frozen=True)
class Budget:
    """Training ends after `steps` or `seconds`, whichever comes first.

    With a `checkpoint` file, it is saved there as it goes, and carries on from what it finds there.
    """

    steps: int
    seconds: float = float("inf")
    checkpoint: Path | None = None


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def fit(
    module: nn.Module,
    loss_of_batch: Callable[[], Tensor],
    budget: Budget,
    on_progress: Progress = lambda _: None,
    rate: float = 4e-3,
    mixed_precision: bool = True,
) -> None:
    """Minimise a loss over the module's parameters, and leave it in evaluation mode."""
    device = next(module.parameters()).device
    dtype = fast_dtype(device) if mixed_precision else torch.float32
    hidden = [
        layer.weight
        for layer in module.modules()
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d) and not isinstance(layer, ExactLinear)
    ]
    rest = [parameter for parameter in module.parameters() if all(parameter is not weight for weight in hidden)]
    muon, adam = _Muon(hidden), torch.optim.Adam(rest, betas=(0.9, 0.98), fused=True)
    module.train()
    started = saved = time.perf_counter()
    done = done_before = _restore(module, budget.checkpoint)
    step = 0
    while done < 1:
        step += 1
        adam.param_groups[0]["lr"] = now_rate = rate * min(step / 30, 1, 1.25 * (1 - done))
        module.zero_grad()
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            loss = loss_of_batch()
        loss.backward()
        adam.step()
        muon.step(now_rate)
        now = time.perf_counter()
        done = done_before + max(step / budget.steps, (now - started) / budget.seconds)
        if budget.checkpoint is not None and (done >= 1 or now > saved + _SAVE_EVERY_S):
            _save(module, done, budget.checkpoint)
            saved = now
        on_progress(min(done, 1))
    module.eval()


def _save(module: nn.Module, done: float, path: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in module.state_dict().items()}
    path.with_suffix(".part").write_bytes(safetensors.torch.save(tensors | {_DONE: torch.tensor(done)}))
    path.with_suffix(".part").replace(path)


def _restore(module: nn.Module, path: Path | None) -> float:
    """The share that was done. Momenta are not kept: they are back within the warm-up."""
    if path is None or not path.is_file():
        return 0.0
    tensors = safetensors.torch.load(path.read_bytes())
    done = float(tensors.pop(_DONE))
    module.load_state_dict(tensors)
    return done


@torch.no_grad()
def evaluate(function: Callable[[Tensor], Tensor], inputs: Array, device: torch.device) -> Array:
    """Run a network over more inputs than fit in one batch."""
    batches = (torch.as_tensor(inputs[start : start + 128], device=device) for start in range(0, len(inputs), 128))
    return np.concatenate([function(b.float() if b.is_floating_point() else b).cpu().numpy() for b in batches])


class _Muon:
    """Momentum with orthogonalised updates (Jordan et al. 2024). torch's own refuses convolution kernels."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        self._momenta = [(weight, torch.zeros_like(weight)) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in self._momenta:
            if weight.grad is None:
                continue
            momentum.lerp_(weight.grad, 0.07)
            direction = weight.grad.lerp(momentum, 0.93).flatten(1)
            update = self._orthogonalised(direction).reshape(weight.shape)
            weight.mul_(1 - 0.05 * rate).sub_(update, alpha=0.2 * rate * max(direction.shape) ** 0.5)

    def _orthogonalised(self, matrix: Tensor) -> Tensor:
        if matrix.shape[0] > matrix.shape[1]:
            return self._orthogonalised(matrix.T).T
        # Newton-Schulz steps on the Gram matrix, so that only two products are as large as the weights.
        x = matrix / (matrix.norm() + 1e-12)
        gram, steps = x @ x.T, list[Tensor]()
        for number in range(4):
            gram = steps[-1] @ gram @ steps[-1] if number else gram
            steps.append(torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315))
            steps[-1].diagonal().add_(3.4445)
        return torch.as_tensor(steps[3] @ steps[2] @ steps[1] @ steps[0] @ x)
