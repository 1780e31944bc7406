"""The simulated IMU, GPS and camera."""

from collections import deque
from collections.abc import Callable

import numpy as np

from epinav.core.camera import Camera
from epinav.core.geometry import (
    Array,
    product_terms,
    quaternion_from_rotation_vector,
    rotation_from_quaternion,
)
from epinav.core.progress import GateProgress
from epinav.core.scenario import GPS_ATTITUDE_SD_RAD, GPS_GAP_M, GPS_POSITION_SD_M, FaultKind, Scenario
from epinav.core.sensors import Fix, Frame, Motion
from epinav.core.track import Track
from epinav.core.vehicle import ImuNoise
from epinav.sim.renderer import Renderer
from epinav.sim.scenery import random_scenery

IMU_HZ = 200
CAMERA_LATENCY_S = 0.04
_GPS_JUMP_M = np.array([1.2, 1.6, 0.0])
FOG_PER_M = 3.9 / 10
"""Ten metres of visibility, by Koschmieder's rule."""
_FRAMES_QUEUED = 4

IsActive = Callable[[FaultKind, float], bool]


class Imu:
    def __init__(self, noise: ImuNoise, rng: np.random.Generator) -> None:
        self._rng = rng
        self._bias = np.repeat([noise.accel_bias_mps2, noise.gyro_bias_radps], 3) * rng.standard_normal(6)
        self._sd = np.repeat([noise.accel_mps2_per_root_hz, noise.gyro_radps_per_root_hz], 3) * IMU_HZ**0.5

    def measure(self, first_sequence: int, true_means: Array) -> list[Motion]:
        """One sample for each row of mean specific force and body rate."""
        samples = true_means + self._bias + self._sd * self._rng.standard_normal(true_means.shape)
        return [Motion(n / IMU_HZ, n, row[:3], row[3:]) for n, row in enumerate(samples, first_sequence)]


class Gps:
    def __init__(self, rng: np.random.Generator, is_active: IsActive) -> None:
        self._rng, self._is_active = rng, is_active

    def measure(self, stamp_s: float, sequence: int, state: Array) -> Fix:
        position_m = state[:3] + self._rng.normal(0, GPS_POSITION_SD_M, 3)
        if self._is_active(FaultKind.GPS_JUMP, stamp_s):
            position_m += _GPS_JUMP_M
        error = quaternion_from_rotation_vector(self._rng.normal(0, GPS_ATTITUDE_SD_RAD, 3))
        attitude = np.array(product_terms(error.tolist(), state[6:].tolist()))
        return Fix(stamp_s, sequence, position_m, attitude, GPS_POSITION_SD_M, GPS_ATTITUDE_SD_RAD)


class GpsGap:
    """Follows the drone round the track, to tell when it is in `GPS_GAP_M`."""

    def __init__(self, scenario: Scenario) -> None:
        self.in_band, self._scenario = False, scenario
        self._progress = GateProgress(scenario.gates, scenario.track.start.position_m)

    def move_to(self, stamp_s: float, position_m: Array) -> None:
        self._progress.move_to(stamp_s, position_m)
        before_m = self._progress.distance_before_next_m()
        self.in_band = before_m is not None and GPS_GAP_M[0] <= before_m <= GPS_GAP_M[1]

    @property
    def allows_fix(self) -> bool:
        return self._scenario.gps and not (self.in_band and self._scenario.gps_gap)


class DelayedCamera:
    """Like a real driver, it drops the oldest frames when nobody reads them."""

    def __init__(self, camera: Camera, track: Track, rng: np.random.Generator, is_active: IsActive) -> None:
        self._rng, self._is_active, self._camera = rng, is_active, camera
        self._scenery = clear = random_scenery(rng)
        self._spoiled = {
            FaultKind.BLACK: clear._replace(exposure=0.0),
            FaultKind.GLARE: clear._replace(exposure=8.0),
            FaultKind.FOG: clear._replace(fog_per_m=FOG_PER_M),
        }
        self._renderer = Renderer(camera, track.gates, clear)
        self._exposures: deque[tuple[float, int, Array]] = deque(maxlen=_FRAMES_QUEUED)
        self._pixels = self._renderer.render(track.start.position_m, track.start.R_world_landmark, rng)

    def expose(self, stamp_s: float, sequence: int, state: Array) -> None:
        self._exposures.append((stamp_s, sequence, state))

    def deliver(self, now_s: float) -> list[Frame]:
        frames = []
        while self._exposures and self._exposures[0][0] + CAMERA_LATENCY_S <= now_s + 1e-9:
            stamp_s, sequence, state = self._exposures.popleft()
            if not self._is_active(FaultKind.FROZEN, stamp_s):
                looks = (look for kind, look in self._spoiled.items() if self._is_active(kind, stamp_s))
                self._renderer.scenery = next(looks, self._scenery)
                pose = self._camera.pose_on(state[:3], rotation_from_quaternion(state[6:]))
                self._pixels = self._renderer.render(*pose, self._rng)
            frames.append(Frame(stamp_s, sequence, self._pixels))
        return frames
