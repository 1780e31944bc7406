"""Datasets, pose models and replays: train, collect, evaluate, perceive, uncertainty and replay."""

import runpy
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.performance.case import SEED, Case, Command

STEPS, MODEL = 100, "full"
NOISE = {"position-sd": 0.05, "attitude-sd": 0.01, "accel-noise": 0.03, "gyro-noise": 0.003, "gyro-jitter": 0.0}
GIVEN_NOISE = [f"--{name}={value}" for name, value in NOISE.items()]
_ROOT = Path(__file__).parents[2]


def sizes(small, unit):
    return {f"{size:,} {unit}": size for size in (small, 10 * small)}


def plain():
    from benchmarks import plain_data

    return plain_data


def model():
    from epinav.models.folder import Model

    return Model(MODEL)


def write_floor(count, folder):
    with patch.object(sys, "argv", ["", str(folder / "floor"), str(count)]):
        runpy.run_path(str(_ROOT / "examples/floor_dataset.py"))


def write_views(count, folder):
    from epinav.runs.collect import Recipe

    Recipe(seed=SEED).collect(folder / "views", count)


def write_poses(count, folder):
    import numpy as np

    loaded = model()
    poses = np.random.default_rng(SEED).uniform(*loaded.wanted_range, (count, loaded.space.size))
    header = ",".join(loaded.space.cartesian_axes)
    np.savetxt(folder / "poses.csv", loaded.space.to_cartesian(poses), "%.6f", ",", header=header, comments="")


def write_flight(seconds, folder):
    from tests.support.flight_logs import flight, pose_rows, write_merged, write_rows

    log, truth = flight(seconds, seed=SEED)
    write_merged(folder / "flight.csv", log)
    write_rows(folder / "truth.tum", "# truth", pose_rows(truth), " ")


def write_bag(seconds, folder):
    from tests.support.bags import writing_bag
    from tests.support.flight_logs import flight

    log = flight(seconds, seed=SEED)[0]
    with writing_bag(folder / "flight", mcap=True) as bag:
        for row, stamp_s in enumerate(log.imu.stamps_s):
            bag.imu("/imu", stamp_s, log.imu.specific_forces_mps2[row], log.imu.body_rates_radps[row])
            if row % 10 == 0:
                bag.pose("/pose", stamp_s, log.poses.positions_m[row // 10], log.poses.quaternions_wxyz[row // 10])


def pictures_of(count):
    return [f"{number}.png" for number in range(count)]


def write_pictures(count, folder):
    write_views(count, folder)
    for path, name in zip(sorted((folder / "views/images").iterdir()), pictures_of(count), strict=False):
        path.rename(folder / name)


def training(_):
    from epinav.learning import train_model

    return partial(train_model, "floor", "model", seed=SEED, overwrite=True, steps=STEPS)


def evaluating(_):
    from epinav.learning import evaluate_model

    return partial(evaluate_model, model(), "views")


def choosing(count):
    from epinav.perception.next_poses import where_uncertain

    return partial(where_uncertain, model(), count, SEED)


def read_poses():
    import numpy as np

    return np.loadtxt("poses.csv", delimiter=",", skiprows=1)


def cycling(_):
    from epinav.perception.perceiver import Perceiver

    perceiver = Perceiver(model())
    poses = perceiver.model.space.from_cartesian(read_poses())
    return lambda: [perceiver.cycle(poses[start : start + 8]) for start in range(0, len(poses), 8)]


def reading(path):
    from epinav.replay import read_log

    return partial(read_log, path)


def peer_settings():
    position_sd_m, attitude_sd_rad, accel, gyro, jitter = NOISE.values()
    densities = {"accel_mps2_per_root_hz": accel, "gyro_radps_per_root_hz": gyro, "gyro_jitter_root_s": jitter}
    imu = SimpleNamespace(**densities, accel_bias_mps2=0.15, gyro_bias_radps=0.005)
    return SimpleNamespace(position_sd_m=position_sd_m, attitude_sd_rad=attitude_sd_rad, imu=imu)


def replaying(_, has_drag=False):
    from epinav.replay import ImuTuning, RotorDrag, Settings, read_log, replay

    given = peer_settings()
    settings = Settings(**vars(given) | {"imu": ImuTuning(**vars(given.imu))}, drag=RotorDrag() if has_drag else None)
    return partial(replay, read_log("flight.csv"), settings)


def filtering(_):
    from benchmarks import peer_ekf

    return partial(peer_ekf.filtered, plain().read_csv("flight.csv"), peer_settings())


def scoring(size):
    from epinav.replay import LogOptions, read_truth, score

    result = replaying(size)()
    return lambda: score(result, read_truth("flight.csv", LogOptions(truth="truth.tum")))


def scoring_with_evo(size):
    from evo.core import metrics, sync, trajectory
    from evo.tools.file_interface import read_tum_trajectory_file

    found = replaying(size)().estimates
    estimate = trajectory.PoseTrajectory3D(found.positions_m, found.quaternions_wxyz, found.stamps_s)

    def score():
        error = metrics.APE()
        error.process_data(sync.associate_trajectories(read_tum_trajectory_file("truth.tum"), estimate))
        return error.get_all_statistics()

    return score


_PLAIN_TRAINING = {"torch, a pose network alone": lambda _: partial(plain().train, Path("floor"), STEPS)}
_PLAIN_COVERAGE = {"a plain loop, no report": lambda _: partial(plain().coverage, model(), Path("views"))}
_PLAIN_PICKS = {"numpy farthest points": lambda count: partial(plain().farthest_poses, model(), count, SEED)}
_CYCLE, _FILTERPY = {"the paper's cycle": cycling}, {"filterpy": filtering}
_GRAPH = _ROOT / "src/epinav/models/bundled" / MODEL / "perception.onnx"
_FLIGHTS = sizes(30, "s at 100 Hz")

CASES = [
    Case(
        f"`epinav train --steps {STEPS}`",
        sizes(300, "images"),
        Command(lambda _: ["train", "floor", "--out", "model", "--steps", STEPS, "--seed", SEED]),
        _PLAIN_TRAINING,
        write_floor,
    ),
    Case("`train_model`", {"300 images": 300}, training, _PLAIN_TRAINING, write_floor),
    Case(
        "`epinav collect`",
        sizes(50, "views"),
        Command(lambda count: ["collect", "--out", "views", "--count", count, "--seed", SEED]),
        {"render and save": lambda count: partial(plain().collect, count, SEED)},
    ),
    Case(
        "`epinav collect --where-uncertain`",
        sizes(100, "poses"),
        Command(lambda count: ["collect", "--where-uncertain", "--model", MODEL, "--count", count, "--seed", SEED]),
        _PLAIN_PICKS,
    ),
    Case("`where_uncertain`", sizes(100, "poses"), choosing, _PLAIN_PICKS),
    Case(
        "`epinav evaluate`",
        sizes(50, "views"),
        Command(lambda _: ["evaluate", "views", "--model", MODEL]),
        _PLAIN_COVERAGE,
        write_views,
    ),
    Case("`evaluate_model`", sizes(50, "views"), evaluating, _PLAIN_COVERAGE, write_views),
    Case(
        "`epinav perceive`",
        sizes(50, "images"),
        Command(lambda count: ["perceive", "--model", MODEL, *pictures_of(count)]),
        {"Pillow and ONNX Runtime": lambda count: partial(plain().perceive, _GRAPH, pictures_of(count))},
        write_pictures,
    ),
    Case(
        "`epinav uncertainty`",
        sizes(100, "poses"),
        Command(lambda _: ["uncertainty", "poses.csv", "--model", MODEL]),
        _CYCLE,
        write_poses,
    ),
    Case(
        "`Model.cartesian_sd`",
        sizes(100, "poses"),
        lambda _: partial(model().cartesian_sd, read_poses()),
        _CYCLE,
        write_poses,
    ),
    Case(
        "`epinav replay`",
        _FLIGHTS,
        Command(lambda _: ["replay", "flight.csv", *GIVEN_NOISE]),
        {"pandas and filterpy, no report": lambda _: partial(plain().replay, "flight.csv", peer_settings())},
        write_flight,
    ),
    Case("`replay`", _FLIGHTS, replaying, _FILTERPY, write_flight),
    Case("`replay` with rotor drag", _FLIGHTS, partial(replaying, has_drag=True), _FILTERPY, write_flight),
    Case(
        "`read_log`, CSV",
        _FLIGHTS,
        lambda _: reading("flight.csv"),
        {"pandas": lambda _: partial(plain().read_csv, "flight.csv")},
        write_flight,
    ),
    Case(
        "`read_log`, MCAP",
        _FLIGHTS,
        lambda _: reading("flight"),
        {"rosbags": lambda _: partial(plain().read_bag, "flight")},
        write_bag,
    ),
    Case("`read_truth` and `score`", sizes(12, "s at 100 Hz"), scoring, {"evo": scoring_with_evo}, write_flight),
]
