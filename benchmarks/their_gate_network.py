"""Race through the services with a gate network that was trained separately, under other conventions than ours.

It takes 96 x 64 BGR with ImageNet's normalisation. It gives the gate in an OpenCV camera: the position in
units of 4 m, then a quaternion with w last, with the gate's own axes forward-right-down.
Each step keeps its result under --out, and is skipped if that is there. It uses the services' usual ports.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.spatial.transform import Rotation

from benchmarks import common
from benchmarks.services import running_services
from benchmarks.speed import spread, through_the_command
from benchmarks.their_networks import strided_network, trained

_SIZE, _UNIT_M = (96, 64), 4.0
_MEAN, _SD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
_CONVENTIONS = (
    "--outputs x,y,z,qx,qy,qz,qw --channel-order bgr --normalise imagenet --pose scene-in-camera "
    f"--camera-axes rdf --scene-axes frd --output-scale {_UNIT_M},{_UNIT_M},{_UNIT_M},1,1,1,1"
)


def train_theirs(dataset: Path, steps: int, path: Path) -> None:
    table = np.genfromtxt(dataset / "poses.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    frames = np.array([Image.open(dataset / name).resize(_SIZE, Image.Resampling.BILINEAR) for name in table["file_"]])
    ours = Rotation.from_euler("xyz", np.column_stack([table[name] for name in ("roll", "pitch", "yaw")]))
    to_optical = (ours * Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])).inv()
    gate_m = to_optical.apply(-np.column_stack([table[name] for name in "xyz"]))
    turn = (to_optical * Rotation.from_rotvec([np.pi, 0, 0])).as_quat()
    targets = np.hstack([gate_m / _UNIT_M, turn * np.sign(turn @ turn[0])[:, None]])
    torch.manual_seed(0)
    trained(strided_network(7, *_SIZE[::-1]), frames, lambda x: (x.flip(1) - _MEAN) / _SD, targets, steps, path)


def epinav(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "epinav", *map(str, arguments)], check=True)


def main() -> None:
    parser = common.parser_for(__doc__, seeds=5)
    parser.add_argument("--images", type=common.at_least(2000), default=30_000)
    parser.add_argument("--steps", type=common.at_least(1), default=5000, help="for their network")
    parser.add_argument("--minutes", type=float, default=3.0, help="for what epinav builds around it")
    options = parser.parse_args()
    dataset, network, model = (options.out / name for name in ("gate-images", "their-gate.onnx", "their-gate-model"))
    if not network.exists():
        epinav("collect", "--count", options.images, "--withhold", "y=0:30", "--seed", 1, "--out", dataset)
        train_theirs(dataset, options.steps, network)
    if not (model / "manifest.json").exists():
        epinav(
            "train",
            dataset,
            "--perception",
            network,
            *_CONVENTIONS.split(),
            "--minutes",
            options.minutes,
            "--out",
            model,
        )
    track = ("--track", options.data / "tracks" / "soccer-field.csv") if options.data else ()
    with running_services("--model", str(model)):
        summaries = [
            through_the_command("--remote", "--model", model, *track, "--seed", seed)
            for seed in common.seeds_of(options)
        ]
    figures = {"Gates": "gates_passed", "Collisions": "collisions", "Error [m]": "mean_error_m", "NEES": "nees"}
    common.print_table(spread(summaries, figures))


if __name__ == "__main__":
    common.run(main)
