"""Plan through random worlds, then fly plans past a blind patch with the real filter.

The worlds are built around a way through, so every one can be solved. In the flights the vehicle follows its plan
exactly. IMU noise is the vehicle's, and sightings are drawn from the model's field, with its drift: no image is read.
"""

import dataclasses
import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation
from threadpoolctl import threadpool_limits

from benchmarks import common
from epinav.core.box import Box
from epinav.core.geometry import GRAVITY_MPS2, Array
from epinav.core.plan import Method, Plan, PlanRequest, PlanStatus, Trajectory
from epinav.core.sensors import FrameQuality, Motion, Sighting
from epinav.core.track import Landmark
from epinav.filtering.filter import Filter
from epinav.models.folder import Model
from epinav.planning.planner import Planner
from tests.support.worlds import ALTIMETER, KINDS, VEHICLES, in_flight, patch_model, random_world

_SAMPLES_PER_FRAME = 3
_COLOURS = {Method.DIRECT: "#c4122f", Method.BELIEF: "#0070c0"}


def timed(planner: Planner, request: PlanRequest) -> tuple[Plan, float]:
    started = time.process_time()
    return planner.plan(request), 1e3 * (time.process_time() - started)


def solving_row(planner: Planner, kind: str, seeds: range) -> dict[str, object]:
    firsts, agains = [], []
    for seed in seeds:
        request = random_world(kind, seed)
        firsts.append(timed(planner, request))
        if (trajectory := firsts[-1][0].trajectory) is not None:
            agains.append(timed(planner, in_flight(request, trajectory, np.random.default_rng(seed).uniform(0.1, 0.9))))
    row: dict[str, object] = {"World": kind}
    for name, results in (("From rest", firsts), ("In flight", agains)):
        plans, times_ms = zip(*results, strict=True)
        tight = sum(plan.status is PlanStatus.TIGHT for plan in plans)
        row[f"{name}: solved (tight)"] = f"{sum(plan.trajectory is not None for plan in plans)} ({tight})"
        row[f"{name}: median, p95 [ms]"] = "{:.0f}, {:.0f}".format(*np.percentile(times_ms, [50, 95]))
    return row


def crossing(model: Model, seed: int) -> PlanRequest:
    """From one side of the model's range to about the opposite one, at any angle."""
    rng, (lower, upper) = np.random.default_rng(seed), (limit[:2] for limit in model.wanted_range)
    angles_rad = rng.uniform(0, 2 * np.pi) + np.array([0, np.pi + rng.uniform(-0.4, 0.4)])
    ends_m = (lower + upper) / 2 + 0.4 * (upper - lower) * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    vehicle = list(VEHICLES.values())[seed % len(VEHICLES)]
    return PlanRequest.between((*ends_m[0], 20), (*ends_m[1], 20), vehicle=vehicle, sensing=ALTIMETER)


def motions_along(truth: Trajectory, request: PlanRequest, rng: np.random.Generator) -> list[Motion]:
    imu, dt_s = request.vehicle.imu, truth.stamps_s[1] - truth.stamps_s[0]
    attitudes = Rotation.from_quat(truth.states[:, [7, 8, 9, 6]])
    turns = (attitudes[:-1].inv() * attitudes[1:]).as_rotvec()
    world_forces = np.diff(truth.states[:, 3:6], axis=0) / dt_s + (0, 0, GRAVITY_MPS2)
    forces = (attitudes[:-1] * Rotation.from_rotvec(turns / 2)).inv().apply(world_forces)
    forces += rng.normal(0, imu.accel_bias_mps2, 3) + rng.normal(0, imu.accel_mps2_per_root_hz / dt_s**0.5, turns.shape)
    rates = turns / dt_s + rng.normal(0, imu.gyro_bias_radps, 3)
    rates += rng.normal(0, imu.gyro_radps_per_root_hz / dt_s**0.5, turns.shape)
    return [Motion(*reading) for reading in zip(truth.stamps_s[1:], range(len(rates)), forces, rates, strict=True)]


def sightings_along(truth: Trajectory, model: Model, rng: np.random.Generator) -> list[Sighting]:
    R_world_body = Rotation.from_quat(truth.states[:, [7, 8, 9, 6]]).as_matrix()
    poses = model.space.encode(*model.manifest.camera.pose_on(truth.positions_m, R_world_body))
    share, length = np.array(model.manifest.drift.share), np.array(model.manifest.drift.length)
    moves = np.linalg.norm(model.space.residual(poses, np.roll(poses, 1, axis=0)) / model.field.half_width, axis=1)
    bias, sightings = rng.normal(size=len(share)), []
    for number, (pose, factor, move) in enumerate(zip(poses, model.field.factor(poses), moves, strict=True)):
        kept, (fresh, white) = np.exp(-move / length), rng.normal(size=(2, len(share)))
        bias = kept * bias + np.sqrt(1 - kept**2) * fresh
        read = pose + factor @ (np.sqrt(share) * bias + np.sqrt(1 - share) * white)
        sightings.append(
            Sighting(truth.stamps_s[number], number, read, 0 * read, FrameQuality.USABLE, number, model.hash)
        )
    return sightings


def flown_errors_m(model: Model, request: PlanRequest, trajectory: Trajectory, seed: int) -> Array:
    """The filter's horizontal error at each frame."""
    rng, every = np.random.default_rng(seed), _SAMPLES_PER_FRAME
    truth = trajectory.sample(np.arange(0, trajectory.stamps_s[-1], 1 / (every * request.sensing.camera_hz)))
    framed = trajectory.sample(truth.stamps_s[every::every])
    motions, kalman = motions_along(truth, request, rng), Filter(model, [Landmark(np.zeros(3), 0.0)], request.belief)
    estimates_m = [
        kalman.update(motions[every * number : every * (number + 1)], (), [sighting]).belief.position_m
        for number, sighting in enumerate(sightings_along(framed, model, rng))
    ]
    return np.asarray(np.linalg.norm((estimates_m - framed.positions_m)[:, :2], axis=1))


def flying_rows(model: Model, seeds: range, figure: Figure) -> list[dict[str, object]]:
    planner, rows, (above, errors) = Planner(model), [], figure.subplots(1, 2)
    planner.warm_up()
    draw_field(above, model)
    for method, colour in _COLOURS.items():
        flights = []
        for seed in seeds:
            request = dataclasses.replace(crossing(model, seed), method=method)
            plan, time_ms = timed(planner, request)
            errors_m = flown_errors_m(model, request, plan.trajectory, seed)
            flights.append((common.rms(errors_m), errors_m.max(), plan.goal_stamps_s[0], time_ms))
            style = {"color": colour, "linewidth": 0.8, "label": method.value if seed == seeds[0] else None}
            above.plot(*plan.trajectory.positions_m[:, :2].T, **style)
            errors.semilogy(np.linspace(0, 1, len(errors_m))[::10], errors_m[::10], alpha=0.5, **style)
        rms_m, worst_m, flight_s, times_ms = np.array(flights).T
        rows.append(
            {
                "Plan": method.value,
                "RMS error, median flight [m]": common.with_interval(np.median, rms_m, digits=2),
                "Largest error, median flight [m]": f"{np.median(worst_m):.2f}",
                "Largest of all [m]": f"{worst_m.max():.2f}",
                "Flight, geometric mean [s]": f"{np.exp(np.log(flight_s).mean()):.1f}",
                "Plan: median, p95 [ms]": "{:.0f}, {:.0f}".format(*np.percentile(times_ms, [50, 95])),
            }
        )
    errors.set(xlabel="share of the flight", ylabel="the filter's error [m]", ylim=(0.01, None))
    errors.legend()
    return rows


def draw_field(axes, model: Model) -> None:
    lower, upper = model.wanted_range
    poses = np.stack(np.meshgrid(*np.linspace(lower, upper, 120).T), axis=-1)
    sds_m = np.linalg.norm(model.field.factor(poses.reshape(-1, 2)), axis=(1, 2)).reshape(120, 120)
    mesh = axes.pcolormesh(*poses.transpose(2, 0, 1), sds_m, norm=LogNorm(), cmap="Greys", alpha=0.6)
    axes.figure.colorbar(mesh, label="the field's sd [m]")
    axes.set(aspect="equal", xlabel="x [m]", ylabel="y [m]")


def draw_world(axes, planner: Planner, kind: str, seed: int) -> None:
    def outline_m(box: Box) -> Array:
        corners_m = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]) * box.half_size_m
        return np.asarray((box.centre_m + corners_m @ box.R_world_box.T)[:, :2].T)

    request = random_world(kind, seed)
    axes.fill(*outline_m(request.bounds), fill=False, edgecolor="grey")
    for box in request.keep_out:
        axes.fill(*outline_m(box), color="black", alpha=0.3)
    if (trajectory := planner.plan(request).trajectory) is not None:
        axes.plot(*trajectory.positions_m[:, :2].T, "-o", markevery=[0], color=_COLOURS[Method.BELIEF])
    axes.set(aspect="equal", title=kind)


def main() -> None:
    parser = common.parser_for(__doc__, seeds=40)
    parser.add_argument("--model", type=Path, metavar="DIR", help="a model of x and y to fly with, and nothing else")
    options = parser.parse_args()
    common.print_machine()
    seeds, figure = common.seeds_of(options), Figure((11, 4.5 if options.model else 7.5), layout="constrained")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if options.model:
            model, lower = Model(options.model), figure
        else:
            planner = Planner(patch_model(Path(folder, "wide"), {"x": (-250, 250), "y": (-250, 250)}, {}))
            planner.warm_up()
            common.print_table([solving_row(planner, kind, seeds) for kind in KINDS])
            upper, lower = figure.subfigures(2, height_ratios=(3, 4.5))
            for axes, kind in zip(upper.subplots(1, 4), ("clutter", "doors", "trap", "far"), strict=True):
                draw_world(axes, planner, kind, seeds[0])
            ranges, blind = {"x": (-25, 25), "y": (-25, 25)}, {"x": (-10, 10), "y": (-10, 10)}
            model = patch_model(Path(folder, "patch"), ranges, blind)
        common.print_table(flying_rows(model, seeds, lower))
    figure.savefig(common.picture_path(options, "worlds.png"), dpi=90)


if __name__ == "__main__":
    common.run(main)
