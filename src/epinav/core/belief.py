"""The state estimate, and what the filter says of each measurement."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from epinav.core.checks import require_finite, require_stamp, require_unit_quaternion
from epinav.core.errors import InputError
from epinav.core.geometry import Array, quaternion_from_rpy


@dataclass(frozen=True, eq=False, slots=True)
class Belief:
    """A Gaussian over the robot's state, in the world frame.

    Attributes:
        covariance: Shape (9, 9), of position, velocity and a small rotation about the world's axes.
    """

    stamp_s: float
    position_m: Array
    velocity_mps: Array
    quaternion_wxyz: Array
    covariance: Array
    accel_bias_mps2: Array = field(default_factory=lambda: np.zeros(3))
    gyro_bias_radps: Array = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def at_rest(cls, position_m: Array, yaw_rad: float = 0.0, stamp_s: float = 0.0, sd: float = 0.01) -> Belief:
        """Hovering level, with the same `sd` on every axis."""
        attitude = quaternion_from_rpy([0.0, 0.0, yaw_rad])
        return cls(stamp_s, np.array(position_m, dtype=float), np.zeros(3), attitude, sd**2 * np.eye(9))

    def check(self) -> None:
        """Raise `InputError`, naming the field, unless this is a proper Gaussian."""
        require_stamp("belief.stamp_s", self.stamp_s)
        for name in ("position_m", "velocity_mps", "accel_bias_mps2", "gyro_bias_radps"):
            require_finite(f"belief.{name}", getattr(self, name), (3,))
        require_unit_quaternion("belief.quaternion_wxyz", self.quaternion_wxyz)
        require_finite("belief.covariance", self.covariance, (9, 9))
        symmetric = np.abs(self.covariance - self.covariance.T).max() <= 1e-6 * np.abs(self.covariance).max()
        if not symmetric or np.linalg.eigvalsh(self.covariance)[0] <= 0:
            raise InputError("belief.covariance must be symmetric and positive definite")


class Verdict(Enum):
    """What became of a measurement."""

    FUSED = "fused"
    RECOVERED = "recovered"
    """Fused after the filter concluded that it was lost, and widened its belief."""
    OUTLIER = "outlier"
    AMBIGUOUS = "ambiguous"
    NO_LANDMARK = "no_landmark"
    BAD_FRAME = "bad_frame"
    FROZEN = "frozen"
    REPEATED = "repeated"
    TOO_LATE = "too_late"

    @property
    def was_fused(self) -> bool:
        return self in (Verdict.FUSED, Verdict.RECOVERED)


class Sensor(Enum):
    CAMERA = "camera"
    GPS = "gps"


class Innovation(NamedTuple):
    """Each axis of `whitened` should be a unit Gaussian. The likelihood leaves out its constant."""

    whitened: Array
    log_likelihood: float


@dataclass(frozen=True, slots=True)
class Outcome:
    """
    Attributes:
        nis: The normalised innovation squared per degree of freedom, where one was formed.
        innovation: The same in full. The filter service does not send it.
        is_blind: A scene's frame was fused with so much noise that it told nothing. Not sent either.
    """

    sensor: Sensor
    stamp_s: float
    sequence: int
    verdict: Verdict
    nis: float | None = None
    landmark: int | None = None
    innovation: Innovation | None = field(default=None, compare=False, repr=False)
    is_blind: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, eq=False, slots=True)
class Estimate:
    """The filter's answer to a batch of readings.

    Attributes:
        degraded: What is wrong, or empty.
        landmarks: If any landmark is uncertain, the estimated x, y, z and yaw of each, a row each.
    """

    belief: Belief
    outcomes: tuple[Outcome, ...] = ()
    degraded: str = ""
    landmarks: Array | None = None

    def with_troubles(self, *troubles: str) -> Estimate:
        """The same, but `degraded` by those of them that are not empty."""
        return Estimate(self.belief, self.outcomes, "; ".join(filter(None, troubles)), self.landmarks)
