"""Judge a field against errors that it was not fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri, ndtri

from epinav.core.geometry import Array
from epinav.core.pose_space import PoseSpace
from epinav.models.field import UncertaintyField
from epinav.models.manifest import Accuracy

OUTLIER_TAIL = 1e-4
LEAST_COVERAGE = 0.88
"""Of 95% intervals. A field fails only if its coverage is below this by more than chance explains."""
_MOST_CAUTION, _MOST_OUTSIDE = 5.0, 0.25
_GUESSING_SHARE = 0.8


def whitened(field: UncertaintyField, poses: Array, errors: Array) -> Array:
    return np.asarray(np.linalg.solve(field.factor(poses), errors[..., None])[..., 0])


def is_inlier(whitened_errors: Array) -> Array:
    """Which errors a filter's gate would let through."""
    return np.asarray(np.sum(whitened_errors**2, axis=1) < chdtri(whitened_errors.shape[1], OUTLIER_TAIL))


def spread_of(space: PoseSpace, poses: Array) -> Array:
    """The RMS error on each axis of always answering the mean pose."""
    mean = np.where(space.is_angle, np.angle(np.exp(1j * poses).mean(0)), poses.mean(0))
    return np.asarray(np.sqrt(np.mean(space.residual(poses, mean) ** 2, axis=0)))


def _ranks(values: Array) -> Array:
    """Ties share their mean rank. scipy.stats has this, and takes half a second to import."""
    rising = np.sort(values)
    return np.asarray(np.searchsorted(rising, values) + np.searchsorted(rising, values, "right")) / 2


@dataclass(frozen=True, eq=False)
class Assessment:
    """Errors at poses, in `space`. Rows that share a number in `blocks` are neighbouring frames of a video."""

    space: PoseSpace
    field: UncertaintyField
    poses: Array
    errors: Array
    blocks: Array

    @cached_property
    def sds(self) -> Array:
        return np.asarray(np.linalg.norm(self.field.factor(self.poses), axis=2))

    @cached_property
    def rms_error(self) -> Array:
        return np.asarray(np.sqrt(np.mean(self.errors**2, axis=0)))

    @cached_property
    def rms_sd(self) -> Array:
        return np.asarray(np.sqrt(np.mean(self.sds**2, axis=0)))

    @property
    def rank_correlation(self) -> float:
        """Of the size of each error with the size that the field expects."""
        sizes = (np.linalg.norm(values / self.rms_error.clip(1e-12), axis=1) for values in (self.errors, self.sds))
        ranks = np.array(list(map(_ranks, sizes)))
        return float(np.corrcoef(ranks)[0, 1]) if len(self.poses) > 2 and np.ptp(ranks, axis=1).all() else 0.0

    def coverage(self, level: float = 0.95) -> Array:
        """The share of errors, on each axis, within the field's interval of that level."""
        return np.asarray(np.mean(np.abs(self.errors) <= ndtri(0.5 + level / 2) * self.sds, axis=0))

    def accuracy(self) -> Accuracy:
        white, space, errors = whitened(self.field, self.poses, self.errors), self.space, self.errors
        axes = space.cartesian_axes if space.is_sight else space.axes
        if space.is_sight:
            errors = PoseSpace(axes).residual(space.to_cartesian(self.poses + errors), space.to_cartesian(self.poses))
        return Accuracy(
            images=len(errors),
            median_error=dict(zip(axes, np.median(np.abs(errors), axis=0).round(5).tolist(), strict=True)),
            coverage_95=round(np.mean(np.sum(white**2, axis=1) < chdtri(space.size, 0.05)), 4),
            outlier_share=round(1 - np.mean(is_inlier(white)), 4),
        )

    @property
    def least_coverage(self) -> float:
        """`LEAST_COVERAGE`, less what chance explains among this many independent images."""
        chance = 2.5 * np.sqrt(LEAST_COVERAGE * (1 - LEAST_COVERAGE) / len(np.unique(self.blocks)))
        return float(LEAST_COVERAGE - chance)

    def failures(self) -> tuple[str, ...]:
        """Why the field cannot be trusted on these images, if it cannot."""
        if (outside := np.mean(self.field.outside(self.poses) >= 1)) > _MOST_OUTSIDE:
            beyond = np.abs(self.space.residual(self.poses, self.field.centre)) > self.field.half_width
            axis = self.space.axes[beyond.sum(0).argmax()]
            return (
                f"{outside:.0%} of the poses are outside its range in {axis}: check their origin, units and mounting",
            )
        caution = ndtri(0.75) / np.median(np.abs(self.errors) / self.sds, axis=0).clip(1e-9)
        reasons = [
            f"the 95% intervals of {axis} hold only {share:.0%} of its errors"
            for axis, share in zip(self.space.axes, self.coverage(), strict=True)
            if share < self.least_coverage
        ]
        if caution.min() > _MOST_CAUTION:
            reasons.append(f"its sds are at least {min(caution.min(), 1000):.0f} times too large on every axis")
        return tuple(reasons)

    def is_guessing(self, spread: Array) -> bool:
        """Whether no axis is read much better than by always answering the same. `spread` is as `spread_of` gives."""
        typical = np.minimum(self.rms_error, np.mean(np.abs(self.errors), axis=0) / 0.8)
        return bool(np.all(typical > _GUESSING_SHARE * spread))
