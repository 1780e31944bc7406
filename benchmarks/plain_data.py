"""The short scripts that a user would write in place of epinav's data commands. They check nothing and draw nothing.

Each imports its own libraries, so that it is timed with no others.
"""

import csv
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

IMU_COLUMNS, POSE_COLUMNS = ["t", "ax", "ay", "az", "gx", "gy", "gz"], ["t", "x", "y", "z", "qw", "qx", "qy", "qz"]


def _frame(path: Path) -> np.ndarray:
    from PIL import Image

    return np.asarray(Image.open(path).convert("RGB"))


def _table(folder: Path) -> tuple[list[Path], np.ndarray]:
    header, *rows = csv.reader((folder / "poses.csv").read_text().splitlines())
    width = len(header) - (header[-1] == "clip")
    return [folder / row[0] for row in rows], np.array([row[1:width] for row in rows], float)


def train(folder: Path, steps: int) -> None:
    """A pose network alone, with no generator, field or verdict."""
    from benchmarks.their_networks import strided_network, trained

    paths, poses = _table(folder)
    frames = np.array(list(map(_frame, paths)))
    trained(strided_network(poses.shape[1], *frames.shape[1:3]), frames, lambda x: x, poses, steps, Path("plain.onnx"))


def collect(count: int, seed: int) -> None:
    from PIL import Image

    from epinav.sim import gate_views

    views = gate_views.collect("full", count, seed)
    with tempfile.TemporaryDirectory(dir=".") as folder:
        for number, frame in enumerate(np.concatenate([each.frames for each in (views.shots, *views.clips)])):
            Image.fromarray(frame).save(f"{folder}/{number}.png")
        np.savetxt(f"{folder}/poses.csv", gate_views.SPACE.to_cartesian(views.shots.poses), delimiter=",")


def farthest_poses(model: object, count: int, seed: int) -> np.ndarray:
    """Greedy farthest-point picks among as many candidates as epinav draws, weighted by the field."""
    poses = np.random.default_rng(seed).uniform(*model.wanted_range, (20_000, model.space.size))
    poses = poses[model.domain.shows_landmark(poses)]
    weights, points = np.linalg.norm(model.field.factor(poses), axis=(1, 2)), poses / model.field.half_width
    gaps, picks = np.full(len(poses), 12.0), []
    for _ in range(count):
        picks.append(np.argmax(weights * gaps))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[picks[-1]], axis=1))
    return poses[picks]


def perceive(graph: Path, paths: list[Path]) -> np.ndarray:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    return np.vstack([session.run(["poses"], {"frames": _frame(path)[None]})[0] for path in paths])


def coverage(model: object, folder: Path) -> np.ndarray:
    paths, poses = _table(folder)
    errors = model.space.to_cartesian(perceive(model.folder / "perception.onnx", paths)) - poses
    return np.mean(np.abs(errors) < 1.96 * model.cartesian_sd(poses), axis=0)


def _log_of(imu: np.ndarray, poses: np.ndarray) -> SimpleNamespace:
    return SimpleNamespace(
        imu=SimpleNamespace(stamps_s=imu[:, 0], specific_forces_mps2=imu[:, 1:4], body_rates_radps=imu[:, 4:]),
        poses=SimpleNamespace(stamps_s=poses[:, 0], positions_m=poses[:, 1:4], quaternions_wxyz=poses[:, 4:]),
    )


def read_csv(path: str) -> SimpleNamespace:
    import pandas

    table = pandas.read_csv(path)
    return _log_of(table[IMU_COLUMNS].to_numpy(), table[POSE_COLUMNS].dropna().to_numpy())


def read_bag(path: str) -> SimpleNamespace:
    from rosbags.highlevel import AnyReader

    imu, poses = [], []
    with AnyReader([Path(path)]) as bag:
        for connection, _, data in bag.messages():
            message = bag.deserialize(data, connection.msgtype)
            stamp_s = message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
            if connection.topic == "/imu":
                force, rate = message.linear_acceleration, message.angular_velocity
                imu.append((stamp_s, force.x, force.y, force.z, rate.x, rate.y, rate.z))
            else:
                place, turn = message.pose.position, message.pose.orientation
                poses.append((stamp_s, place.x, place.y, place.z, turn.w, turn.x, turn.y, turn.z))
    return _log_of(np.array(imu), np.array(poses))


def replay(path: str, settings: object) -> None:
    from benchmarks import peer_ekf

    positions_m, covariances = peer_ekf.filtered(read_csv(path), settings)
    np.savetxt("plain.csv", np.hstack([positions_m, covariances.reshape(-1, 9)]), "%.8g", ",")
