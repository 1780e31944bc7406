"""Pictures and IMU samples in, odometry out, through the services. Where it cannot be right, it gives nothing."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from epinav.client.filter import FilterClient
from epinav.client.perception import PerceptionClient
from epinav.core.belief import Belief, Estimate, Verdict
from epinav.core.checks import require_finite
from epinav.core.errors import EpinavError, InputError
from epinav.core.frames import Odometry
from epinav.core.geometry import Array
from epinav.core.sensors import Motion
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.robot.agreement import Agreement
from epinav.robot.health import Health, Level
from epinav.robot.pictures import Picture as Picture
from epinav.robot.pictures import PictureQueue
from epinav.robot.services import Connecting, Remote
from epinav.robot.start import has_drifted, has_strayed, position_sd_m, require_gravity
from epinav.robot.start import start_belief as start_belief

SILENT_S = 0.5
_SHUFFLED_S, _LONGEST_GAP_S = 0.05, 2.0
"""An IMU sample may come this much out of order, or this long after the last. Beyond either, the belief is lost."""
_MOST_MOTIONS, _START_MISS_M = 1000, 1.0


class Localiser:
    """For one thread. It notes its troubles in `health`, and raises none.

    Args:
        most_sd_m: While the error of position is expected to be larger, no odometry is given.
        only_exact_size: Refuse pictures with no lens unless they have the model's size.
        remedy: Said while it has no start.

    Attributes:
        belief: Behind the last odometry.
        resets: How often the estimate has jumped.
    """

    def __init__(
        self,
        robot_id: str,
        landmarks: Sequence[Landmark],
        vehicle: Vehicle,
        remote: Remote,
        health: Health,
        most_sd_m: float = 1.0,
        only_exact_size: bool = False,
        remedy: str = "waiting to be told where the robot is",
    ) -> None:
        self.belief: Belief | None = None
        self.resets = 0
        self._health, self._imu, self._most_sd_m, self._remedy = health, vehicle.imu, most_sd_m, remedy
        reach: dict[str, Any] = {
            "credentials": remote.credentials or None,
            "timeout_s": remote.timeout_s,
            "patience_s": 0.0,
        }
        self._new_filter: Callable[[Belief], FilterClient] = lambda start: FilterClient(
            robot_id, landmarks, start, remote.filter, vehicle=vehicle, **reach
        )
        self._pictures = PictureQueue(partial(PerceptionClient, remote.perception, **reach), health, only_exact_size)
        self._filter: Connecting[FilterClient] | None = None
        self._start: Belief | None = None
        self._last_m, self._motion_s = np.zeros(3), -math.inf
        self._motions: deque[Motion] = deque(maxlen=_MOST_MOTIONS)
        self._numbers, self._verdicts = itertools.count(), Counter[str]()
        self._stop(remedy)

    def start_at(self, start: Belief) -> None:
        """Begin again. The robot must stay there until odometry comes."""
        self._stop("")
        self._start, self._last_m, self.resets = start, start.position_m, self.resets + 1

    def add_motion(self, stamp_s: float, specific_force_mps2: Array, body_rate_radps: Array) -> None:
        try:
            require_finite("its acceleration and rate", np.append(specific_force_mps2, body_rate_radps), (6,))
            if self._filter is None and self._start is not None:
                require_gravity(self._start, specific_force_mps2)
        except InputError as error:
            self._health.note("imu", error)
            return
        step_s = stamp_s - self._motion_s
        if self._filter is not None and not -_SHUFFLED_S < step_s < _LONGEST_GAP_S:
            cause = f"the clock jumped back by {-step_s:.3g} s" if step_s < 0 else f"no IMU sample for {step_s:.3g} s"
            self._stop(f"{cause}; {self._remedy}")
        elif step_s > 0 or self._filter is None:
            self._motion_s, self._sample_s = stamp_s, min(abs(step_s), 0.1) or 0.1
            self._motions.append(Motion(stamp_s, next(self._numbers), specific_force_mps2, body_rate_radps))
            if self._filter is None and self._start is not None:
                self._filter = Connecting("filter", partial(self._open_filter, self._start))

    def add_picture(self, picture: Picture) -> None:
        if self._filter is not None:
            self._pictures.add(picture)

    def update(self, now_s: float) -> Odometry | None:
        """Call it at a steady rate. It gives None if no IMU sample has come since the last call."""
        if self._start is None:
            self._health.note("estimate", self._why_stopped)
            return None
        streams = ("imu", self._motion_s, Level.ERROR), ("camera", self._pictures.newest_s, Level.WARN)
        for sensor, stamp_s, level in streams:
            if now_s - stamp_s > SILENT_S:
                self._health.note(f"{sensor} stream", f"nothing usable in the last {SILENT_S} s", level)
        if self._filter is None or not self._motions:
            return None
        try:
            kalman, motions = self._filter.client(), list(self._motions)
            self._motions.clear()
            estimate = kalman.update(motions, (), self._pictures.read())
        except EpinavError as error:
            self._health.note("filter", error)
            self.belief = None
            return None
        self._take(estimate, self._start)
        variance = self._imu.gyro_radps_per_root_hz**2 / self._sample_s + self._imu.gyro_bias_radps**2
        return None if self.belief is None else Odometry.of(self.belief, motions[-1].body_rate_radps, variance)

    def close(self) -> None:
        self._stop("closed")
        self._pictures.close()

    def _stop(self, why: str) -> None:
        if self._filter is not None:
            self._filter.close()
        self._filter, self._start, self.belief, self._why_stopped = None, None, None, why
        self._agreement, self._has_set_off, self._motion_s = Agreement(), False, -math.inf
        self._motions.clear()
        self._pictures.clear()

    def _open_filter(self, start: Belief) -> FilterClient:
        return self._new_filter(dataclasses.replace(start, stamp_s=self._motion_s))

    def _take(self, estimate: Estimate, start: Belief) -> None:
        belief = estimate.belief
        for outcome in estimate.outcomes:
            self._agreement.add(outcome.stamp_s, outcome.verdict)
            self._verdicts[f"frames {outcome.verdict.value}"] += 1
        if any(outcome.verdict is Verdict.RECOVERED for outcome in estimate.outcomes):
            self.resets += 1
            self._note_jump(belief, "the filter was lost")
        self.belief = belief if self._is_sound(estimate) else None
        if not self._has_set_off:
            self._check_start(belief, start)
        self._last_m = belief.position_m

    def _check_start(self, belief: Belief, start: Belief) -> None:
        """Until odometry flows, the filter begins again whenever it may have gone wrong."""
        self._last_m = start.position_m
        is_stale = self.belief is None and has_drifted(belief, start)
        if is_stale or has_strayed(belief, start) or self._agreement.is_disputed:
            self._health.note("start", "no frames bear it out; check the start, the track and the camera's view")
            self._stop("")
            self._start = start
        elif self.belief is not None:
            self._has_set_off = True
            if np.linalg.norm(belief.position_m - start.position_m) > _START_MISS_M:
                self._note_jump(belief, "check the start and the track")

    def _note_jump(self, belief: Belief, cause: str) -> None:
        jump_m = np.linalg.norm(belief.position_m - self._last_m)
        self._health.figures["last_jump_m"] = f"{jump_m:.2f}"
        self._health.note("jump", f"the frames moved the estimate by {jump_m:.1f} m: {cause}", Level.WARN)

    def _is_sound(self, estimate: Estimate) -> bool:
        sd_m = position_sd_m(estimate.belief)
        self._health.figures.update(self._verdicts, position_sd_m=f"{sd_m:.3f}")
        if self._agreement.is_disputed:
            self._health.note("estimate", "withheld, since most of the recent frames disagree with it")
        elif sd_m > self._most_sd_m:
            self._health.note("estimate", f"withheld, since its sd of {sd_m:.2f} m is over {self._most_sd_m:g} m")
        elif estimate.degraded:
            self._health.note("estimate", estimate.degraded, Level.WARN)
        return sd_m <= self._most_sd_m and not self._agreement.is_disputed
