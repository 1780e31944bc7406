"""What the uncertainty field is fitted to: a network's real errors, and imagined ones all over its range."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.dataset import Domain
from epinav.core.geometry import Array
from epinav.perception.field_fit import IMAGINED_WEIGHT, Errors, Evidence, robust_sd
from epinav.perception.novelty import Novelty, PoseMetric
from epinav.perception.unseen import Guessing, Rise
from epinav.perception.verdict import spread_of

Cycle = Callable[[Array], Array]
"""From poses to the poses read from their generated frames."""

_SCENE_WIDENING = 3.0
_IMAGINED, _FOREIGN_CYCLE = 24_000, 1.5
_MOST_BLUR = 0.7
_PLENTY = 8000
"""With fewer images than this, the field could learn each one's error by heart, so their poses are blurred more."""
_SOONER_ALONE = 1.5
"""Withheld blocks have data on every side, and a real gap often does not. With no cycle, nothing else shows that."""
_BESIDE_THE_CYCLE = 0.28
"""The weight of the error by distance where the cycle speaks too. It covers what the generator gets right by luck."""


@dataclass(frozen=True, eq=False)
class Measurements:
    """A network's real errors on the splits of those names, and what it does away from its data."""

    practised: Errors
    fitting: Errors
    scaling: Errors
    novelty: Novelty
    guessing: Guessing
    rise: Rise


def trusted_domain(wanted: Domain) -> Domain:
    """Beyond a gate's range there is no gate to see. A scene goes on, and the field should say what to expect there."""
    if wanted.space.is_sight:
        return wanted
    centre, half_width = (wanted.upper + wanted.lower) / 2, _SCENE_WIDENING * (wanted.upper - wanted.lower) / 2
    half_width = np.where(wanted.space.is_angle, np.minimum(half_width, np.pi), half_width)
    return dataclasses.replace(wanted, lower=centre - half_width, upper=centre + half_width)


def metric_for(domain: Domain, real: Errors) -> PoseMetric:
    """In a scene a metre is a metre in any direction, and a radian is worth as much as it is read as well."""
    is_angle = domain.space.is_angle
    if domain.space.is_sight:
        return PoseMetric((domain.upper - domain.lower) / 2, is_angle)
    log_sd, spread = np.log(np.median(np.abs(real.errors), axis=0) + 1e-12), spread_of(domain.space, real.poses) + 1e-12
    kinds = (is_angle == kind for kind in is_angle)
    return PoseMetric(np.exp([np.average(log_sd[alike], weights=spread[alike]) for alike in kinds]), is_angle)


def gate_evidence(
    wanted: Domain, measured: Measurements, cycle: Cycle | None, most_cycles: int, rng: np.random.Generator
) -> Evidence:
    """Poses are imagined evenly over the range. A gate's field is smooth, so nothing is blurred."""
    poses = rng.uniform(wanted.lower, wanted.upper, (_IMAGINED, wanted.space.size))
    errors, sd, _ = _imagined(wanted, poses, measured, cycle, most_cycles, only_novel=False)
    real, reach = (measured.fitting, measured.scaling, measured.practised), (wanted.upper - wanted.lower) / 2
    return Evidence(*real, np.zeros(wanted.space.size), errors, sd, np.zeros_like(sd), reach)


def scene_evidence(
    wanted: Domain, measured: Measurements, cycle: Cycle | None, most_cycles: int, rng: np.random.Generator
) -> Evidence:
    """Over `trusted_domain(wanted)`. Away from the data, neither an error's exact place nor its direction is known."""
    space, trusted, novelty = wanted.space, trusted_domain(wanted), measured.novelty
    boost = max(space.size / 2, 1) ** 3  # with more axes, a hole in the data gets fewer of the imagined poses
    poses = _around_the_data(wanted, trusted, novelty, rng)
    imagined, sd, distances = _imagined(trusted, poses, measured, cycle, most_cycles, only_novel=boost > 1)

    def blur_at(distance: Array) -> Array:
        blur = distance * novelty.metric.scale / space.size
        return np.asarray(np.minimum(blur, _MOST_BLUR * spread_of(space, novelty.poses)))

    reach = (wanted.upper - wanted.lower) / 2
    largest = np.abs(space.residual(imagined.poses, (wanted.upper + wanted.lower) / 2)) + reach
    return Evidence(
        held_out=measured.fitting,
        scaling=measured.scaling,
        practised=measured.practised,
        blur=blur_at(novelty.usual * np.maximum(np.sqrt(_PLENTY / len(novelty.poses)), 1)),
        imagined=Errors(imagined.poses, _any_way(imagined.errors, novelty.metric, largest)),
        imagined_sd=_any_way(sd, novelty.metric, largest),
        imagined_blur=blur_at(distances[:, None]),
        reach=reach,
        imagined_weight=IMAGINED_WEIGHT * boost,
    )


def _around_the_data(wanted: Domain, trusted: Domain, novelty: Novelty, rng: np.random.Generator) -> Array:
    """Poses all over the range, but most near the data's edge, where the field changes fastest."""
    size, space = trusted.space.size, trusted.space
    count, centre = _IMAGINED // 4, (trusted.upper + trusted.lower) / 2
    known, shares = rng.choice(novelty.poses, 3 * count), np.exp(rng.uniform(np.log(0.03), 0, (2 * count, 1)))
    steps = shares * (wanted.upper - wanted.lower) / 2 * rng.standard_normal((2 * count, size))
    moved = np.vstack([rng.uniform(wanted.lower, wanted.upper, (count, size)), known[count:] + steps])
    # Data fills little of a space of many axes. A robot leaves it along one or two, and keeps the others usual.
    moved = centre + space.residual(np.where(rng.random(moved.shape) < max(2 / size, 0.35), moved, known), centre)
    far = rng.uniform(trusted.lower, trusted.upper, (count, size))
    return rng.permutation(np.vstack([np.clip(moved, trusted.lower, trusted.upper), far]))


def _imagined(
    domain: Domain, poses: Array, measured: Measurements, cycle: Cycle | None, most_cycles: int, only_novel: bool
) -> tuple[Errors, Array, Array]:
    """The cycle's errors, or the nearest real ones; the sd that distance from the data adds to each; that distance.

    Poses among the data are left out if `only_novel`, or if the cycle errs far more there than the network does.
    """
    space, real, distances = domain.space, measured.fitting, measured.novelty(poses)
    gain = np.zeros(space.size)
    if cycle is not None:
        in_data = measured.scaling.poses[: most_cycles // 4]
        gain = robust_sd(real.errors) / robust_sd(space.residual(cycle(in_data), in_data))
    if (only_novel or gain.min() < 1 / _FOREIGN_CYCLE) and distances.any():
        poses, distances = poses[distances > 0], distances[distances > 0]
    poses, distances = (poses, distances) if cycle is None else (poses[:most_cycles], distances[:most_cycles])
    guessed = measured.guessing.variance(poses)
    if cycle is None:
        errors = np.abs(real.errors[measured.novelty.metric.nearest(real.poses, poses)[1]])
        by_distance = measured.rise.share(_SOONER_ALONE * distances) * guessed
    else:
        # Generated frames lack clutter and noise, so the cycle may understate, but not by more than a guess is wrong.
        cycled = np.nan_to_num(np.abs(space.residual(cycle(poses), poses)))
        errors = np.maximum(cycled, np.minimum(np.maximum(gain, 1) * cycled, np.sqrt(guessed)))
        by_distance = _BESIDE_THE_CYCLE * np.sqrt(measured.rise.share(distances)) * guessed
    # No network answers beyond its labels, so there it is wrong by at least the way back to them.
    offsets, labels = (
        space.residual(some, (domain.upper + domain.lower) / 2) for some in (poses, measured.novelty.poses)
    )
    beyond = np.abs(offsets - np.clip(offsets, labels.min(0), labels.max(0)))
    return Errors(poses, np.maximum(errors, beyond)), np.sqrt(by_distance), distances


def _any_way(sizes: Array, metric: PoseMetric, largest: Array) -> Array:
    """Each axis gets at least the RMS size of the axes like it, as far as it can be that wrong."""
    pooled = np.sqrt(sizes**2 @ metric.alike / metric.alike.sum(0))
    return np.asarray(np.maximum(np.abs(sizes), np.minimum(pooled, largest / 2)))
