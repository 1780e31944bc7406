"""Drag and wind, which an autopilot's position controller notices only once they have pushed it aside."""

import numpy as np

from epinav.core.belief import Belief
from epinav.core.geometry import Array, rotation_from_quaternion

_MEMORY_S, _MOST_MPS2 = 0.2, 2.0


class AirPush:
    """Rotors push only along the body's z, so what the accelerometer feels across it is the air.

    Attributes:
        acceleration_mps2: In the world frame, smoothed and bounded. Take it off a setpoint's.
    """

    def __init__(self) -> None:
        self.acceleration_mps2, self._stamp_s = np.zeros(3), -np.inf

    def feel(self, belief: Belief, specific_force_mps2: Array) -> None:
        across_mps2 = (specific_force_mps2 - belief.accel_bias_mps2) * (1, 1, 0)
        felt_mps2 = rotation_from_quaternion(belief.quaternion_wxyz) @ across_mps2
        share = np.clip((belief.stamp_s - self._stamp_s) / _MEMORY_S, 0, 0.5)
        smoothed_mps2 = self.acceleration_mps2 + share * (felt_mps2 - self.acceleration_mps2)
        self.acceleration_mps2, self._stamp_s = smoothed_mps2.clip(-_MOST_MPS2, _MOST_MPS2), belief.stamp_s
