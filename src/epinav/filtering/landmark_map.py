"""The landmarks as the filter holds them. Each uncertain one has four states: errors of position and yaw."""

from collections.abc import Sequence

import numpy as np

from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.track import Landmark, check_landmarks
from epinav.dynamics.inertial import ERROR_SIZE
from epinav.dynamics.observation import landmark_rows

MAX_UNCERTAIN_LANDMARKS = 64
"""A step's time grows with the square of this."""


class LandmarkMap:
    """Its states are the last of the filter's `extras`, from index `first`."""

    def __init__(self, landmarks: Sequence[Landmark], first: int) -> None:
        check_landmarks("landmarks", landmarks)
        self.mapped, self._first = landmark_rows(landmarks), first
        sds = np.reshape([[landmark.position_sd_m] * 3 + [landmark.yaw_sd_rad] for landmark in landmarks], (-1, 4))
        self._uncertain = np.flatnonzero(sds.any(1))
        if len(self._uncertain) > MAX_UNCERTAIN_LANDMARKS:
            raise InputError(f"landmarks may hold {MAX_UNCERTAIN_LANDMARKS} uncertain ones, got {len(self._uncertain)}")
        self.prior_variances = sds[self._uncertain].ravel() ** 2 + 1e-12
        self._offsets = {landmark: first + 4 * slot for slot, landmark in enumerate(self._uncertain.tolist())}

    def __len__(self) -> int:
        return len(self.mapped)

    @property
    def is_certain(self) -> bool:
        return not self._offsets

    def rows(self, extras: Array) -> Array:
        """The estimated position and yaw of each landmark."""
        if self.is_certain:
            return self.mapped
        rows = self.mapped.copy()
        rows[self._uncertain] += extras[self._first :].reshape(-1, 4)
        return rows

    def jacobian(self, landmark: int, from_landmark_m: Array, robot_jacobian: Array) -> Array:
        """A relative pose's derivative in every state, from its derivative in the robot's nine.

        Moving or turning the landmark looks the same as moving or turning the robot the other way about it.
        """
        H = np.zeros((len(robot_jacobian), ERROR_SIZE + self._first + len(self.prior_variances)))
        H[:, :9] = robot_jacobian
        if landmark in self._offsets:
            start, (x, y, _) = ERROR_SIZE + self._offsets[landmark], from_landmark_m.tolist()
            H[:, start : start + 3] = -robot_jacobian[:, :3]
            H[:, start + 3] = robot_jacobian[:, 0] * y - robot_jacobian[:, 1] * x - robot_jacobian[:, 8]
        return H
