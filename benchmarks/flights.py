"""Replay real Crazyflie flights, with motion capture thinned to 10 Hz and noised, and time it beside filterpy."""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import peer_ekf
from benchmarks.common import parser_for, print_machine, print_table, rms, run, seeds_of, with_interval
from epinav.core.errors import InputError
from epinav.core.geometry import quaternion_from_rotation_vector, quaternion_product
from epinav.replay import ImuTuning, LogOptions, PoseTrack, RotorDrag, SensorLog, Settings, read_log, replay, score

GOOD, BROKEN = ("B2_circle_fast_rep1", "B3_figure8_fast_rep1"), "B9_trefoil_fast_rep2"
POSITION_SD_M, ATTITUDE_SD_RAD, AIRBORNE_M = 0.1, 0.02, 0.2
NO_DRAG = Settings(position_sd_m=POSITION_SD_M, attitude_sd_rad=ATTITUDE_SD_RAD, imu=ImuTuning(0.03, 0.01, 0.12))
TUNED = replace(NO_DRAG, drag=RotorDrag(wind_mps=0.0))
METHODS = {"One tuning": TUNED, "The same without `--multirotor`": NO_DRAG, "No noise options": Settings()}


def read_flight(data: Path, name: str) -> SensorLog:
    return read_log(data / "flights" / f"{name}.csv", LogOptions(units={"accel": "g"}))


def degraded(flight: SensorLog, seed: int, with_gaps: bool = False) -> SensorLog:
    """The flight with every tenth pose, noised. `with_gaps` leaves out the last second of every five."""
    poses, rng = flight.poses[::10], np.random.default_rng([seed, len(flight.imu)])
    errors_m, errors_rad = rng.normal(size=(2, len(poses), 3)) * [[[POSITION_SD_M]], [[ATTITUDE_SD_RAD]]]
    turns = quaternion_product(quaternion_from_rotation_vector(errors_rad), poses.quaternions_wxyz)
    noisy = PoseTrack(poses.stamps_s, poses.positions_m + errors_m, turns)
    return replace(flight, poses=noisy[(poses.stamps_s - poses.stamps_s[0]) % 5 < 4] if with_gaps else noisy)


def accuracy_row(flights: list[SensorLog], seeds: range, method: str, with_gaps: bool) -> dict[str, object]:
    results = [[replay(degraded(flight, seed, with_gaps), METHODS[method]) for seed in seeds] for flight in flights]
    scores = [
        [score(result, flight.poses, AIRBORNE_M).accuracy for result in each]
        for flight, each in zip(flights, results, strict=True)
    ]
    rmse_m, nees = (np.array([[getattr(one, name) for one in each] for each in scores]) for name in ("rmse_m", "nees"))
    consistent = sum(result.consistency.status == "consistent" for each in results for result in each)
    return {
        "Settings": method,
        "Gaps": "yes" if with_gaps else "no",
        "RMSE [m]": with_interval(rms, rmse_m.ravel()),
        "Circle, eight": ", ".join(f"{rms(each):.3f}" for each in rmse_m),
        "Worst run": f"{rmse_m.max():.3f}",
        "NEES (range of runs)": f"{nees.mean():.2f} ({nees.min():.2f} to {nees.max():.2f})",
        "Called consistent": f"{consistent} of {nees.size}",
    }


def speed_rows(flight: SensorLog, seed: int) -> list[dict[str, object]]:
    log, airborne = degraded(flight, seed), flight.poses.positions_m[1:, 2] > AIRBORNE_M
    rivals = {
        "filterpy": lambda: peer_ekf.filtered(log, NO_DRAG)[0],
        "`replay`": lambda: replay(log, NO_DRAG).estimates.positions_m,
        "`replay` with rotor drag": lambda: replay(log, TUNED).estimates.positions_m,
    }
    times_s, errors_m = {name: [] for name in rivals}, {}
    for _ in range(15):
        for name, rival in rivals.items():
            began_s = time.process_time()
            positions_m = rival()
            times_s[name].append(time.process_time() - began_s)
            errors_m[name] = np.linalg.norm(positions_m - flight.poses.positions_m[1:], axis=1)[airborne]
    return [
        {
            "": name,
            "Per IMU sample [us]": f"{1e6 * np.median(each) / len(log.imu):.1f}",
            "Times faster": f"{np.median(times_s['filterpy']) / np.median(each):.1f}",
            "RMSE [m]": f"{rms(errors_m[name]):.3f}",
        }
        for name, each in times_s.items()
    ]


def main() -> None:
    parser = parser_for(__doc__, seeds=10)
    parser.add_argument("--only", choices=("accuracy", "speed"), help="one of the two parts")
    options = parser.parse_args()
    if options.data is None:
        raise InputError("--data must name the folder that holds flights/")
    flights, seeds = [read_flight(options.data, name) for name in GOOD], seeds_of(options)
    if options.only != "speed":
        print_table([accuracy_row(flights, seeds, method, gaps) for method in METHODS for gaps in (False, True)])
        broken = read_flight(options.data, BROKEN)
        for method, settings in METHODS.items():
            verdicts = [replay(degraded(broken, seed), settings).consistency for seed in seeds]
            print(f"{BROKEN}, {method}: {dict(Counter(each.status for each in verdicts))}\n  {verdicts[0].verdict}")
    if options.only != "accuracy":
        print_table(speed_rows(flights[0], seeds[0]))
        print_machine()


if __name__ == "__main__":
    run(main)
