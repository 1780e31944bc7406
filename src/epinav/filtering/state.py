"""Everything the filter knows at one instant. Never changed in place, so rewinding is a lookup."""

from typing import NamedTuple

from epinav.core.geometry import Array
from epinav.core.sensors import Motion


class Dispute(NamedTuple):
    """A run of rejected measurements that agree with each other on where the robot is."""

    since_s: float
    rejections: int
    offset_m: Array


class FilterState(NamedTuple):
    """The covariance is over the 15 inertial errors, then the `extras`.

    Attributes:
        extras: Perception's bias states, then any of rotor drag, then the errors of uncertain landmarks.
        bias_landmark, bias_pose: The landmark last fused, and the pose it was seen from.
        digest: Of the last frame.
        trail: A scene's latest frames, while they count for far less than they would where they read. See `trail`.
    """

    stamp_s: float
    mean: Array
    covariance: Array
    extras: Array
    bias_landmark: int
    bias_pose: Array
    fused_s: float
    digest: int | None = None
    dispute: Dispute | None = None
    trail: Array | None = None


class Settled(NamedTuple):
    """The state at the edge of the rewind window, which no late reading can change.

    Attributes:
        order: Of the last reading in it, among readings of one stamp.
        motion: The last motion sample in it.
    """

    state: FilterState
    order: int
    motion: Motion | None
