"""MuJoCo's Go1 behind the attributes of an Isaac Lab environment, in Isaac's layouts. It is not Isaac."""

import threading
import time
from contextlib import contextmanager

import numpy as np
import torch

from epinav.client import IsaacLabPublisher
from epinav.core.footholds import LEGS
from epinav.core.geometry import quaternion_from_rpy, quaternion_product, rotation_from_quaternion, rotation_from_yaw
from epinav.core.scan import heights_at, to_world
from epinav.sim.legged.quadruped import Quadruped

STEP_S = 0.02
BODIES = ["base", *(f"{leg}_{part}" for part in ("hip", "thigh", "calf", "foot") for leg in LEGS)]
SENSED = ["base", *(f"{leg}_{part}" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf", "foot"))]
"""The articulation groups bodies by kind. The contact sensor need not."""
_ORIGIN_M, _TURN_RAD = np.array([-36.0, 52.0, 1.5]), 2.0
"""Isaac's environments stand anywhere in one world."""


class Spy:
    """Stands for one of Isaac's classes, and notes each attribute that is read."""

    def __init__(self, kind, touched, items=None, **attributes):
        self._kind, self._touched, self._items, self._attributes = kind, touched, items, attributes

    def __getattr__(self, name):
        self._touched.add((self._kind, name))
        return self._attributes[name]

    def __getitem__(self, name):
        self._touched.add((self._kind, "__getitem__"))
        return self._items[name]


class StandIn:
    """Only environment `live` walks. `scanner_m` is the scanned patch's length, width, resolution and lead."""

    def __init__(self, ground, version, envs=3, live=1, scanner_m=(6.0, 4.0, 0.05, 1.5), miss_share=0.01, seed=0):
        self.ground, self.version, self.live, self.touched = ground, version, live, set()
        self.robot, self.strides, self.hole = Quadruped(ground, np.zeros(3)), [], lambda points_m: False
        self._miss_share, self._rng = miss_share, np.random.default_rng(seed)
        length_m, width_m, step_m, lead_m = scanner_m
        xs, ys = (np.linspace(-side / 2, side / 2, round(side / step_m) + 1) for side in (length_m, width_m))
        self._rays_m = np.stack(np.meshgrid(xs + lead_m, ys), -1).reshape(-1, 2)  # x varies fastest
        shapes = {
            "root_link_pos_w": (3,),
            "root_link_quat_w": (4,),
            "projected_gravity_b": (3,),
            "heading_w": (),
            "body_link_pos_w": (len(BODIES), 3),
            "net_forces_w": (len(SENSED), 3),
            "ray_hits_w": (len(self._rays_m), 3),
            "distance_to_image_plane": (24, 32, 1),
            "intrinsic_matrices": (3, 3),
            "vel_command_b": (3,),
            "time_left": (),
        }
        self.arrays = {name: np.zeros((envs, *shape), np.float32) for name, shape in shapes.items()}
        self.arrays |= {name: np.ones(envs, bool) for name in ("is_standing_env", "is_heading_env")}
        self.arrays |= {"terminated": np.zeros(envs, bool), "episode_length_buf": np.zeros(envs, int)}
        self.arrays["rgb"] = self._rng.integers(256, size=(envs, 24, 32, 3), dtype=np.uint8)
        self.env = self._environment(envs)
        self._sense(0)

    def step(self):
        arrays, live = self.arrays, self.live
        if arrays["is_standing_env"][live]:
            arrays["vel_command_b"][live] = 0
        self.strides += self.robot.walk(arrays["vel_command_b"][live].astype(float), STEP_S)
        self.env._attributes["common_step_counter"] += 1
        arrays["episode_length_buf"] += 1
        arrays["terminated"][live] = self.robot.has_fallen
        if self.robot.has_fallen:
            self.reset()
        self._sense(self.env._attributes["common_step_counter"])

    def reset(self):
        self.robot, self.arrays["episode_length_buf"][self.live] = Quadruped(self.ground, np.zeros(3)), 0

    def _sense(self, steps):
        robot, row = self.robot, {name: array[self.live, ...] for name, array in self.arrays.items()}
        attitude = quaternion_product(quaternion_from_rpy([0, 0, _TURN_RAD]), robot._qpos[3:7])
        R_world_body = rotation_from_quaternion(attitude)
        row["root_link_pos_w"][:] = _in_world(robot._qpos[:3])
        row["root_link_quat_w"][:] = attitude if self.version == 2 else np.roll(attitude, -1)
        row["projected_gravity_b"][:], row["heading_w"][...] = -R_world_body[2], robot.pose[2] + _TURN_RAD
        row["body_link_pos_w"][[BODIES.index(f"{leg}_foot") for leg in LEGS]] = _in_world(robot._feet_m)
        row["net_forces_w"][[SENSED.index(f"{leg}_foot") for leg in LEGS], 2] = robot._forces_n
        if steps % 5 == 0:
            points_m, (x0, x1, y0, y1) = to_world(robot.pose, self._rays_m), self.ground.extent.bounds_m
            row["ray_hits_w"][:] = _in_world(np.column_stack([points_m, heights_at(self.ground, points_m)]))
            off_the_mesh = ((points_m < (x0, y0)) | (points_m > (x1, y1))).any(1) | self.hole(points_m)
            row["ray_hits_w"][off_the_mesh | (self._rng.random(len(points_m)) < self._miss_share)] = np.inf

    def _environment(self, envs):
        def spy(kind, *names, items=None, **attributes):
            return Spy(
                kind, self.touched, items, **{name: torch.from_numpy(self.arrays[name]) for name in names}, **attributes
            )

        def wrapped(*names):
            tensors = {name: torch.from_numpy(self.arrays[name]) for name in names}
            return (
                tensors
                if self.version == 2
                else {name: spy("ProxyArray", torch=each) for name, each in tensors.items()}
            )

        body = wrapped("root_link_pos_w", "root_link_quat_w", "projected_gravity_b", "heading_w", "body_link_pos_w")
        seen = wrapped("intrinsic_matrices") | {"output": wrapped("rgb", "distance_to_image_plane")}
        scene = {
            "robot": spy("Articulation", body_names=BODIES, data=spy("ArticulationData", **body)),
            "contact_forces": spy(
                "ContactSensor", body_names=SENSED, data=spy("ContactSensorData", **wrapped("net_forces_w"))
            ),
            "height_scanner": spy("RayCaster", data=spy("RayCasterData", **wrapped("ray_hits_w"))),
            "camera": spy("Camera", data=spy("CameraData", **seen)),
        }
        term = spy("UniformVelocityCommand", "vel_command_b", "time_left", "is_standing_env", "is_heading_env")
        env = spy(
            "ManagerBasedRLEnv",
            "episode_length_buf",
            scene=spy("InteractiveScene", items=scene),
            command_manager=spy("CommandManager", get_term={"base_velocity": term}.__getitem__),
            termination_manager=spy("TerminationManager", "terminated"),
            num_envs=envs,
            step_dt=STEP_S,
            common_step_counter=0,
        )
        env._attributes["unwrapped"] = env
        return env


def _in_world(points_m):
    return points_m @ rotation_from_yaw(_TURN_RAD).T + _ORIGIN_M


@contextmanager
def streaming(stand_in, bridge, speed=1.0, on_step=lambda: None, **options):
    """Step it on a thread at up to `speed` times real time, whether or not anyone keeps up."""

    def run():
        while not stopped.is_set():
            due_s = time.monotonic() + STEP_S / speed
            on_step()
            stand_in.step()
            publisher.step()
            time.sleep(max(due_s - time.monotonic(), 0.0005))

    stopped, thread = threading.Event(), threading.Thread(target=run, daemon=True)
    with IsaacLabPublisher(stand_in.env, bridge, **options) as publisher:
        thread.start()
        try:
            yield publisher
        finally:
            stopped.set()
            thread.join()
