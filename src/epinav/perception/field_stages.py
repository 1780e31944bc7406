"""From a trained or frozen network to its calibrated uncertainty field."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.dataset import Domain
from epinav.core.geometry import Array
from epinav.perception import field_fit
from epinav.perception.field_fit import IMAGINED_WEIGHT, Errors, Evidence
from epinav.perception.novelty import Novelty, PoseMetric
from epinav.perception.optimise import Budget, Progress
from epinav.perception.unseen import Guessing, Rise
from epinav.perception.verdict import spread_of

Cycle = Callable[[Array], Array]
"""From poses to the poses read from their generated frames."""

_SCENE_WIDENING = 3.0
_IMAGINED, _FOREIGN_CYCLE = 24_000, 1.5
_FIELD_DETAIL, _MOST_BLUR = 0.7, 0.7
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


def calibrated_field(
    wanted: Domain,
    measured: Measurements,
    cycle: Cycle | None,
    most_cycles: int,
    detail: Array | None,
    stage: Callable[[], tuple[Budget, Progress]],
    rng: np.random.Generator,
) -> dict[str, Array]:
    """The field's weights over `trusted_domain(wanted)`. `detail` is as `fit_field` takes it."""
    domain, novelty = trusted_domain(wanted), measured.novelty
    poses = _anywhere(wanted, domain, novelty, rng)
    imagined, imagined_sd = _imagined(domain, poses, measured, cycle, most_cycles)
    blur, reach = np.zeros((len(imagined.poses) + 1, domain.space.size)), (wanted.upper - wanted.lower) / 2
    if detail is not None:
        # Away from a scene's data, neither the exact place of an error nor its direction can be foreseen.
        real_blur = novelty.usual * max(np.sqrt(_PLENTY / len(novelty.poses)), 1)
        blur += np.append(real_blur, novelty(imagined.poses))[:, None] * novelty.metric.scale / domain.space.size
        blur = np.minimum(blur, _MOST_BLUR * spread_of(domain.space, novelty.poses))
        largest = np.abs(domain.space.residual(imagined.poses, (wanted.upper + wanted.lower) / 2)) + reach
        errors, imagined_sd = (_any_way(sizes, novelty.metric, largest) for sizes in (imagined.errors, imagined_sd))
        imagined = Errors(imagined.poses, errors)
    evidence = Evidence(
        measured.fitting,
        measured.scaling,
        measured.practised,
        blur[0],
        imagined,
        imagined_sd,
        blur[1:],
        reach,
        _imagined_weight(domain),
    )
    return field_fit.fit_field(domain, evidence, None if detail is None else _FIELD_DETAIL * detail, *stage())


def _imagined_weight(domain: Domain) -> float:
    """With more axes, a hole in a scene's data gets a smaller share of the imagined poses."""
    return IMAGINED_WEIGHT * (1 if domain.space.is_sight else max(domain.space.size / 2, 1) ** 3)


def _anywhere(wanted: Domain, trusted: Domain, novelty: Novelty, rng: np.random.Generator) -> Array:
    """Poses all over the range. Around a scene most are near the data's edge, where the field changes fastest."""
    size, space = trusted.space.size, trusted.space
    if space.is_sight:
        return rng.uniform(trusted.lower, trusted.upper, (_IMAGINED, size))
    count, centre = _IMAGINED // 4, (trusted.upper + trusted.lower) / 2
    known, shares = rng.choice(novelty.poses, 3 * count), np.exp(rng.uniform(np.log(0.03), 0, (2 * count, 1)))
    steps = shares * (wanted.upper - wanted.lower) / 2 * rng.standard_normal((2 * count, size))
    moved = np.vstack([rng.uniform(wanted.lower, wanted.upper, (count, size)), known[count:] + steps])
    # Data fills little of a space of many axes. A robot leaves it along one or two, and keeps the others usual.
    moved = centre + space.residual(np.where(rng.random(moved.shape) < max(2 / size, 0.35), moved, known), centre)
    far = rng.uniform(trusted.lower, trusted.upper, (count, size))
    return rng.permutation(np.vstack([np.clip(moved, trusted.lower, trusted.upper), far]))


def _imagined(
    domain: Domain, poses: Array, measured: Measurements, cycle: Cycle | None, most_cycles: int
) -> tuple[Errors, Array]:
    """The cycle's errors, or the nearest real ones, and the sd that distance from the data adds to each."""
    space, real, distances = domain.space, measured.fitting, measured.novelty(poses)
    gain = np.zeros(space.size)
    if cycle is not None:
        in_data = measured.scaling.poses[: most_cycles // 4]
        gain = field_fit.robust_sd(real.errors) / field_fit.robust_sd(space.residual(cycle(in_data), in_data))
    blurs_real_errors = gain.min() < 1 / _FOREIGN_CYCLE or _imagined_weight(domain) > IMAGINED_WEIGHT
    if blurs_real_errors and distances.any():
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
    return Errors(poses, np.maximum(errors, beyond)), np.sqrt(by_distance)


def _any_way(sizes: Array, metric: PoseMetric, largest: Array) -> Array:
    """Each axis gets at least the RMS size of the axes like it, as far as it can be that wrong."""
    pooled = np.sqrt(sizes**2 @ metric.alike / metric.alike.sum(0))
    return np.asarray(np.maximum(np.abs(sizes), np.minimum(pooled, largest / 2)))
