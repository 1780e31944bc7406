"""A flight's frames: asked for at a steady rate, and stamped by the pose that they were rendered from."""

import threading
from collections import deque

import numpy as np

from epinav.core.errors import EpinavError, UnavailableError
from epinav.core.geometry import Array, rotation_from_quaternion
from epinav.core.sensors import Frame
from epinav.sim.airsim.camera import AirSimCamera, Exposure
from epinav.sim.airsim.connection import Connection
from epinav.sim.airsim.link import Link, Snapshot

MOST_SKEW_S = 0.1
_STALE_S, _BLIND_S = 1.0, 5.0
"""On the simulator's clock, which may run at any speed."""
_SLOWEST_TO_TIME_MPS = 1.0


class Frames:
    """Free-running, a thread fetches them on a connection of its own, so that a slow render holds up no command.

    Attributes:
        most_skew_s: The longest that a delivered frame's pose has lagged its stamp.
    """

    def __init__(self, link: Link, camera: AirSimCamera, origin_ns: int, in_background: bool) -> None:
        self.most_skew_s, self._link, self._camera, self._origin_ns = 0.0, link, camera, origin_ns
        self._due_s = self._answered_s = 0.0
        self._path: deque[tuple[float, Array]] = deque(maxlen=100)
        self._newest: deque[Exposure | EpinavError] = deque(maxlen=1)
        self._wanted, self._is_closed = threading.Event(), False
        self._connection = Connection(link.address) if in_background else None
        if in_background:
            threading.Thread(target=self._fetch, name="airsim-camera", daemon=True).start()

    def at(self, now_s: float, snapshot: Snapshot) -> tuple[Frame, ...]:
        """Call once a tick."""
        self._path.append((now_s, snapshot.state))
        if now_s >= self._due_s - 1e-6:
            period_s = 1 / self._link.address.fps
            self._due_s = max(self._due_s + period_s, now_s)
            if self._connection is None:
                self._keep(self._camera.expose())
            else:
                self._wanted.set()
        exposure = self._newest.pop() if self._newest else None
        if isinstance(exposure, EpinavError):
            raise exposure
        frame = None if exposure is None else self._frame(exposure, now_s)
        self._answered_s = self._answered_s if frame is None else now_s
        if now_s > self._answered_s + _BLIND_S and snapshot.state[3:6] @ snapshot.state[3:6] > 0.01:
            dropped = ", ".join(f"{count} {cause}" for cause, count in self._camera.counts.items())
            raise UnavailableError(f"{self._link.address} has sent no usable frame for {_BLIND_S:g} s ({dropped})")
        return () if frame is None else (frame,)

    def close(self) -> None:
        self._is_closed = True
        self._wanted.set()
        if self._connection is not None:
            self._connection.close()

    def _fetch(self) -> None:
        while self._wanted.wait() and not self._is_closed:
            self._wanted.clear()
            try:
                self._keep(self._camera.expose(self._connection))
            except EpinavError as error:
                self._newest.append(error)
                return

    def _keep(self, exposure: Exposure | None) -> None:
        if exposure is not None:
            if self._newest:
                self._camera.drop("overtaken")
            self._newest.append(exposure)

    def _frame(self, exposure: Exposure, now_s: float) -> Frame | None:
        stamp_s, counts = (exposure.stamp_ns - self._origin_ns) / 1e9, self._camera.counts
        skew_s = self._skew_s(stamp_s, exposure.position_m)
        if not abs(skew_s) <= MOST_SKEW_S or stamp_s < now_s - _STALE_S:
            self._camera.drop("stale" if abs(skew_s) <= MOST_SKEW_S else "skewed")
            return None
        self.most_skew_s = max(self.most_skew_s, abs(skew_s))
        counts["delivered"] += 1
        return Frame(min(max(stamp_s - skew_s, 0.0), now_s), counts["delivered"], exposure.pixels)

    def _skew_s(self, stamp_s: float, rendered_from_m: Array) -> float:
        """How long before its stamp the camera was where the frame was rendered from. Too slow a drone cannot tell."""
        then_s, state = min(self._path, key=lambda past: abs(past[0] - stamp_s))
        velocity_mps = state[3:6]
        if np.linalg.norm(velocity_mps) < _SLOWEST_TO_TIME_MPS:
            return 0.0
        camera_m = self._camera.camera.pose_on(state[:3], rotation_from_quaternion(state[6:]))[0]
        return stamp_s - then_s + float((camera_m - rendered_from_m) @ velocity_mps / (velocity_mps @ velocity_mps))
