"""The publisher for a manager-based environment of Isaac Lab 2 or 3. It imports nothing of Isaac's."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from epinav.client.publisher import Publisher
from epinav.core.errors import InputError
from epinav.core.feed import Picture, RobotState
from epinav.core.footholds import LEGS
from epinav.core.geometry import Array, rotation_from_quaternion

_ORDERS = ([0, 1, 2, 3], [3, 0, 1, 2])
"""Where w, x, y and z are: in Isaac Lab 2, and in 3."""
_FEET = tuple(f"{leg}_foot" for leg in LEGS)
_DEPTH_NAMES = ("distance_to_image_plane", "depth")


class IsaacLabPublisher(Publisher):
    """Call `step` after each `env.step`.

    Args:
        robot, scanner, contacts, camera: Names in the scene. Any but the robot may be None.
        command: The velocity term of the command manager.
        feet: The bodies of the front left, front right, rear left and rear right foot.
        scan_every, picture_every: In steps of the environment.
    """

    def __init__(
        self,
        env: Any,
        address: str | None = None,
        credentials: str | Path | None = None,
        source: str = "isaac",
        *,
        robot: str = "robot",
        scanner: str | None = "height_scanner",
        contacts: str | None = "contact_forces",
        camera: str | None = None,
        command: str = "base_velocity",
        feet: Sequence[str] = _FEET,
        scan_every: int = 5,
        picture_every: int = 1,
    ) -> None:
        for argument, steps in (("scan_every", scan_every), ("picture_every", picture_every)):
            if not isinstance(steps, Integral) or steps < 1:
                raise InputError(f"`{argument}` must be a whole number of steps, 1 or more; got {steps!r}")
        self._env = env = env.unwrapped
        in_scene = env.scene.__getitem__
        self._robot = _named(in_scene, "robot", robot)
        names = {"scanner": scanner, "contacts": contacts, "camera": camera}
        sensors: list[Any] = [_named(in_scene, argument, name) if name else None for argument, name in names.items()]
        self._scanner, self._contacts, self._camera = sensors
        self._term = _named(env.command_manager.get_term, "command", command)
        if contacts:  # the two list their bodies in different orders
            self._feet, self._felt = (_indices(feet, each.body_names) for each in (self._robot, self._contacts))
        self._scan_every, self._picture_every, self._pictures = scan_every, picture_every, Counter[int]()
        self._episodes: dict[int, tuple[int, int, bool]] = {}
        self._order: list[int] | None = None
        super().__init__(address, credentials, source, env.num_envs)

    def step(self) -> None:
        """Publish the environments that are watched, and set the velocity command of those that are driven."""
        steps = int(self._env.common_step_counter)
        now_s = steps * self._env.step_dt
        for env, wants_pictures in self.wanted.items():
            is_due = wants_pictures and self._camera is not None and steps % self._picture_every == 0
            self.publish(env, self._state(env, steps, now_s), self._picture(env, now_s) if is_due else None)
        term = self._term
        for env, command in self.commands(now_s).items():
            # Or the term would overwrite the command before the policy sees it.
            term.is_standing_env[env] = term.is_heading_env[env] = False
            term.time_left[env] = math.inf
            for axis, value in enumerate(command.tolist()):
                term.vel_command_b[env, axis] = value

    def _state(self, env: int, steps: int, now_s: float) -> RobotState:
        data, feet_m, forces_n, hits_m = self._robot.data, None, None, None
        if self._contacts is not None:
            feet_m = _row(data.body_link_pos_w, env)[self._feet]
            forces_n = np.linalg.norm(_row(self._contacts.data.net_forces_w, env)[self._felt], axis=1)
        if self._scanner is not None and steps % self._scan_every == 0:
            hits_m = _row(self._scanner.data.ray_hits_w, env)
        pose, command = (_row(data.root_link_pos_w, env), self._attitude(env)), _row(self._term.vel_command_b, env)
        return RobotState(now_s, *pose, *self._episode(env, steps), hits_m, feet_m, forces_n, command)

    def _episode(self, env: int, steps: int) -> tuple[int, bool]:
        began = steps - int(_row(self._env.episode_length_buf, env))
        known, number, after_fall = self._episodes.get(env, (began, 0, False))
        if began != known:
            number, after_fall = number + 1, bool(_row(self._env.termination_manager.terminated, env))
        self._episodes[env] = began, number, after_fall
        return number, after_fall

    def _attitude(self, env: int) -> Array:
        """Version numbers do not tell the order: 2.3 calls itself 0.54. Isaac's own gravity and heading do."""
        data = self._robot.data
        quaternion = _row(data.root_link_quat_w, env).astype(float)
        if self._order is not None:
            return np.asarray(quaternion[self._order])
        down, heading_rad = _row(data.projected_gravity_b, env), float(_row(data.heading_w, env))
        fitting = [order for order in _ORDERS if _agrees(quaternion[order], down, heading_rad)]
        if not fitting:
            raise InputError(f"the robot's quaternion {quaternion} fits its gravity and heading in neither order")
        self._order = fitting[0] if len(fitting) == 1 else None
        return np.asarray(quaternion[fitting[0]])

    def _picture(self, env: int, now_s: float) -> Picture:
        data = self._camera.data
        colour = next((_row(data.output[name], env)[..., :3] for name in ("rgb", "rgba") if name in data.output), None)
        depth_m = next((_row(data.output[name], env)[..., 0] for name in _DEPTH_NAMES if name in data.output), None)
        self._pictures[env] += 1
        return Picture(now_s, self._pictures[env], colour, depth_m, _row(data.intrinsic_matrices, env))


def _named(find: Callable[[str], Any], argument: str, name: str) -> Any:
    try:
        return find(name)
    except KeyError as error:
        listed = "".join(f" ({said})" for said in error.args if said != name)  # Isaac's scene lists what it has
        raise InputError(f"the environment has no {name!r}: give `{argument}` a name that it has{listed}") from None


def _row(batch: Any, env: int) -> Array:
    """One environment's part of Isaac Lab 3's wrapper, a torch tensor, a Warp array or a NumPy one."""
    batch = getattr(batch, "torch", batch)
    if hasattr(batch, "detach"):
        return np.asarray(batch[env].detach().cpu().numpy())
    return np.asarray((batch.numpy() if hasattr(batch, "numpy") else batch)[env])


def _agrees(quaternion_wxyz: Array, down_in_body: Array, heading_rad: float) -> bool:
    R_world_body = rotation_from_quaternion(quaternion_wxyz)
    turn_rad = math.remainder(math.atan2(R_world_body[1, 0], R_world_body[0, 0]) - heading_rad, math.tau)
    return bool(np.abs(R_world_body[2] + down_in_body).max() < 0.05 and abs(turn_rad) < 0.05)


def _indices(feet: Sequence[str], names: Sequence[str]) -> list[int]:
    if missing := [foot for foot in feet if foot not in names]:
        raise InputError(f"the robot has no body {missing[0]}: give `feet` from {', '.join(names)}")
    return [list(names).index(foot) for foot in feet]
