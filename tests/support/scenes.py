"""Small worlds, and readings made for them."""

import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import GRAVITY_MPS2, rotation_from_quaternion
from epinav.core.plan import Goal, PlanRequest
from epinav.core.scenario import Scenario
from epinav.core.sensors import Fix, FrameQuality, Motion, Sighting
from epinav.core.track import Gate, Track
from epinav.formats.track_file import read_track
from epinav.runs.local import local_parts
from epinav.runs.race import race
from epinav.runs.setup import RaceSetup

GATE = Gate(np.array([0.0, 0.0, 2.0]), 0.0)
HOVERING = Belief.at_rest(np.array([-5.0, -1.5, 2.0]), 0.2)


def still(stamp_s):
    return Motion(stamp_s, round(stamp_s * 200), np.array([0, 0, GRAVITY_MPS2]), np.zeros(3))


def fix(stamp_s, belief=HOVERING, offset_m=(0, 0, 0), sd_m=0.05):
    return Fix(stamp_s, round(stamp_s * 10), belief.position_m + offset_m, belief.quaternion_wxyz, sd_m, 0.4 * sd_m)


def sighting(model, stamp_s, belief=HOVERING, gate=GATE, error=0.0):
    """What perfect perception would read, plus `error`."""
    R_world_body = rotation_from_quaternion(belief.quaternion_wxyz)
    camera_m, R_world_camera = model.manifest.camera.pose_on(belief.position_m, R_world_body)
    pose = model.space.encode(gate.to_local(camera_m), gate.R_world_landmark.T @ R_world_camera)
    number = round(stamp_s * 1000) % 2**32
    return Sighting(stamp_s, number, pose + error, np.full(len(pose), 0.01), FrameQuality.USABLE, number, model.hash)


def approach(start_m=(-9.0, 0.0, 2.0), sd=0.01, **changes):
    """A request to fly through `GATE`."""
    goal = Goal(GATE.position_m, GATE.yaw_rad, (GATE.width_m, GATE.height_m))
    fields = {"goals": (goal,), "landmarks": (GATE,), "frames": (GATE,), "floor_m": 0.0}
    return PlanRequest(**{"belief": Belief.at_rest(np.array(start_m), sd=sd), **fields, **changes})


def first_gates(count):
    return Track(read_track().gates[:count], "short")


def fly(model, track, observers=(), setup_changes=None, **scenario):
    setup = RaceSetup(Scenario(track, **{"laps": 1, **scenario}), model, **setup_changes or {})
    return race(setup, local_parts(setup), observers)


def numeric_gradient(function, point, step=1e-6):
    """Central differences, with the point's axes last."""
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    slopes = np.array([(function(point + nudge) - function(point - nudge)) / (2 * step) for nudge in nudges])
    return np.moveaxis(slopes, 0, -1).reshape(slopes.shape[1:] + point.shape)
