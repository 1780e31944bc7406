"""Train the networks of benchmarks/rivals.py on a model's own kind of data, and tune their noise on held-out images."""

import argparse
import json

import numpy as np
import safetensors.torch
import torch
from scipy.optimize import minimize

from benchmarks import common, rivals
from epinav.core.geometry import Array
from epinav.core.sensors import Frame
from epinav.models.folder import Model
from epinav.perception import field_fit, network_fit
from epinav.perception.export import to_onnx
from epinav.perception.networks import load_networks
from epinav.perception.optimise import Budget, fit
from epinav.perception.perceiver import Perceiver
from epinav.perception.pose_network import WithVarianceHead
from epinav.perception.verdict import is_inlier
from epinav.sim.gate_views import collect

_HELD_OUT = 2000


def tuned(spreads: Array, errors: Array) -> list[list[float]]:
    """For each axis, the floor and gain of sd^2 = floor^2 + (gain spread)^2, by the likelihood that fits our field."""

    def surprise(logs: Array, spread: Array, error: Array) -> float:
        variance = np.exp(2 * logs[0]) + np.exp(2 * logs[1]) * spread**2
        return float(np.mean(np.log(variance) / 2 + 4.5 * np.log1p(error**2 / variance / 8)))

    columns = zip(spreads.T, errors.T, field_fit.robust_sd(errors), strict=True)
    fitted = np.exp([minimize(surprise, [np.log(sd / 2), 0], (spread, error)).x for spread, error, sd in columns])
    white = errors / np.hypot(fitted[:, 0], fitted[:, 1] * spreads)
    return list((fitted.T * np.sqrt(np.mean(white[is_inlier(white)] ** 2, axis=0))).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="epistemic")
    parser.add_argument("--images", type=common.at_least(4000), default=50_000, help="to render")
    parser.add_argument("--steps", type=int, default=4000, help="for each added network")
    options = parser.parse_args()
    model = Model(options.model)
    folder, training = rivals.folder_of(model), model.manifest.training
    folder.mkdir(parents=True, exist_ok=True)
    dataset = collect(training.dataset.removeprefix("sim:"), options.images, training.seed + 1)
    held_out, shots = dataset.shots[:_HELD_OUT], dataset.shots[_HELD_OUT:]

    for member in range(1, rivals.MEMBERS):
        print(f"Ensemble member {member + 1} of {rivals.MEMBERS}", flush=True)
        torch.manual_seed(member)
        network = network_fit.fit_pose_network(model.domain, shots, None, Budget(options.steps), lambda _: None)
        graph = to_onnx(WithVarianceHead(network), torch.tensor(held_out.frames[:2]), "frames", ["poses", "sds"])
        (folder / f"member-{member}.onnx").write_bytes(graph)

    print("Fine-tuning with dropout", flush=True)
    network = rivals.with_dropout(load_networks(model)[0].network).requires_grad_(True)
    fit(network, lambda: network.loss(*network_fit.draw(shots, 96)), Budget(options.steps // 3), rate=1e-3)
    safetensors.torch.save_file(
        {k: v.contiguous() for k, v in network.state_dict().items()}, folder / "dropout.safetensors"
    )

    perceiver, frames = Perceiver(model), [Frame(0.0, index, pixels) for index, pixels in enumerate(held_out.frames)]
    sightings = [perceiver.perceive(frame) for frame in frames]
    errors = model.space.residual(np.array([sighting.pose for sighting in sightings]), held_out.poses)
    inliers = errors[is_inlier(errors / (1.5 * field_fit.robust_sd(errors)))]
    tuning = {"Constant": (inliers.T @ inliers / len(inliers)).tolist()}
    for kind in (rivals.Ensemble, rivals.Dropout):
        rival = kind(model)
        tuning[kind.__name__] = tuned(np.array(list(map(rival.spread, frames, sightings))), errors)
    (folder / rivals.TUNING_FILE).write_text(json.dumps(tuning))


if __name__ == "__main__":
    common.run(main)
