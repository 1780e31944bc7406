"""Keep the last belief current while the filter does not answer."""

from collections.abc import Iterable

from epinav.core.belief import Belief
from epinav.core.sensors import Motion
from epinav.core.vehicle import Vehicle
from epinav.dynamics.inertial import Propagator, to_belief


class DeadReckoner:
    def __init__(self, vehicle: Vehicle) -> None:
        self._propagator = Propagator(vehicle)

    def advance(self, belief: Belief, motions: Iterable[Motion]) -> Belief:
        """`belief` carried through those of `motions` that are newer than it."""
        newer = [motion for motion in motions if motion.stamp_s > belief.stamp_s]
        if not newer:
            return belief
        stamp_s, (mean, covariance) = belief.stamp_s, self._propagator.from_belief(belief)
        for motion in newer:
            mean, covariance = self._propagator.advance(mean, covariance, motion, motion.stamp_s - stamp_s)
            stamp_s = motion.stamp_s
        return to_belief(stamp_s, mean, covariance)
