"""One replay, from a log to estimates and a verdict."""

from dataclasses import dataclass, replace

import numpy as np

from epinav.core.belief import Belief, Outcome
from epinav.core.errors import InputError
from epinav.core.track import Landmark
from epinav.core.vehicle import ImuNoise
from epinav.filtering.filter import Measurement, in_order
from epinav.filtering.noise_models import NoiseModel
from epinav.formats.sensor_log import SensorLog
from epinav.replay.consistency import Consistency, judge
from epinav.replay.diagnosis import hints, mounting_hints
from epinav.replay.measurements import Progress, fixes_of, sightings_of
from epinav.replay.recording import Estimates, Recording
from epinav.replay.settings import ImuTuning, Settings
from epinav.replay.start import found_start, given_start
from epinav.replay.tuning import fitted
from epinav.runs.noise_choice import named_noise

_DENSITIES = {
    "accel_mps2_per_root_hz": "accel noise",
    "gyro_radps_per_root_hz": "gyro noise",
    "gyro_jitter_root_s": "gyro jitter",
}
_WARMING_UP = "Warming up; the first run compiles for up to a minute"
_OWN_IMU = ImuTuning(ImuNoise().accel_mps2_per_root_hz, ImuNoise().gyro_radps_per_root_hz, 0.0)


@dataclass(frozen=True, eq=False)
class Replay:
    """
    Attributes:
        observed_axes: The axes of position that anything measures, as indices.
        used: Each setting that the filter ran with, and where it came from.
        is_of_scene: Whether the model reads a whole scene, and not landmarks.
    """

    log: SensorLog
    estimates: Estimates
    outcomes: list[Outcome]
    consistency: Consistency
    observed_axes: list[int]
    hints: list[str]
    used: dict[str, str]
    is_of_scene: bool = False


def replay(log: SensorLog, settings: Settings | None = None, on_progress: Progress = lambda *_: None) -> Replay:
    """Each estimate uses only what came before it. What `settings` leaves open is first found from the whole log.

    Raises:
        InputError: The log has nothing to fuse, or nothing to start from.
    """
    settings = settings or Settings()
    log.imu.check()
    model = settings.model.with_camera(settings.mount) if settings.model and settings.mount else settings.model
    on_progress(_WARMING_UP, 0)
    noise = named_noise(settings.filter, model) if model else None
    recording, used = _recording(log, replace(settings, model=model), noise, on_progress)
    on_progress(_WARMING_UP, 0)
    start, used["start"] = _start(log, settings, recording)
    if start.stamp_s >= log.imu.stamps_s[-1]:
        raise InputError("the IMU ends with the first measurement, so there is nothing to replay")
    is_open = {name: getattr(settings.imu, name) is None for name in _DENSITIES}
    if log.gates:  # as the race itself assumed
        tuning = replace(settings.imu, **{name: getattr(_OWN_IMU, name) for name in _DENSITIES if is_open[name]})
    else:
        tuning = fitted(recording, start, settings.imu, on_progress)
    for name, label in _DENSITIES.items():
        origin = "as given" if not is_open[name] else "as in a race" if log.gates else "fitted to this log"
        used[label] = f"{getattr(tuning, name):g}, {origin}"
    result = recording.filtered(start, tuning, noise, on_progress)
    if result.drag_per_s is not None:
        used["rotor drag"] = f"{result.drag_per_s:.2f} /s, as learned by the end"
    consistency = judge(result.outcomes, float(log.imu.stamps_s[0]), float(log.imu.stamps_s[-1]))
    seen = model.space.cartesian_axes if model and log.poses is None else "xyz"
    observed = [index for index, axis in enumerate("xyz") if axis in seen]
    unseen = ", ".join(axis for axis in "xyz" if axis not in seen)
    notes = hints(recording) + [f"Nothing measures {unseen}: it drifts from where it starts."] * bool(unseen)
    if consistency.status != "consistent":
        notes = mounting_hints(recording) + notes
    is_of_scene = model is not None and model.manifest.landmark_size_m is None
    return Replay(log, result.estimates, result.outcomes, consistency, observed, notes, used, is_of_scene)


def _recording(
    log: SensorLog, settings: Settings, noise: NoiseModel | None, on_progress: Progress
) -> tuple[Recording, dict[str, str]]:
    if (noise is None) != (log.images is None):
        raise InputError("images and --model go together: give both or neither")
    tracks = {name: track for name, track in (("poses", log.poses), ("images", log.images)) if track is not None}
    if not tracks:
        raise InputError("the log has neither poses nor images")
    first_s, last_s = log.imu.stamps_s[[0, -1]]
    for name, track in tracks.items():
        if not ((track.stamps_s >= first_s) & (track.stamps_s <= last_s)).any():
            raise InputError(
                f"the {name} run from {track.stamps_s[0]:.1f} to {track.stamps_s[-1]:.1f} s and the IMU from "
                f"{first_s:.1f} to {last_s:.1f} s: they need one clock, or --time-offset"
            )
    measurements: list[Measurement] = []
    used = dict(log.sources)
    if log.poses is not None:
        fixes, origins = fixes_of(log.poses, settings)
        measurements, used = [*fixes], used | origins
    landmarks = settings.landmarks or ()
    if log.images and noise:
        measurements += sightings_of(log.images, noise, on_progress)
        gates = log.gates if noise.model.manifest.landmark_size_m else ()
        landmarks = landmarks or gates or [Landmark(np.zeros(3), 0.0)]
        used |= {"model": noise.model.name, "filter": settings.filter, "landmarks": str(len(landmarks))}
    recording = Recording(log.imu, sorted(measurements, key=in_order), settings.model, landmarks, settings.drag)
    return recording.between(np.nextafter(first_s, -np.inf), last_s), used


def _start(log: SensorLog, settings: Settings, recording: Recording) -> tuple[Belief, str]:
    if settings.start is not None:
        return given_start(recording, settings.start), "as given"
    return (log.start, "the run's own first belief") if log.start else found_start(recording)
