"""From a trained or frozen network to its calibrated uncertainty field."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epinav.core.dataset import Domain
from epinav.core.geometry import Array
from epinav.perception import field_fit
from epinav.perception.field_fit import Errors, Evidence
from epinav.perception.novelty import Novelty, PoseMetric
from epinav.perception.optimise import Budget, Progress
from epinav.perception.unseen import Guessing, Rise

Cycle = Callable[[Array], Array]
"""From poses to the poses read from their generated frames."""

_SCENE_WIDENING = 3.0
_IMAGINED, _FOREIGN_CYCLE = 24_000, 1.5
_FIELD_DETAIL = 0.7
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


def metric_for(domain: Domain, errors: Array) -> PoseMetric:
    """In a scene a metre is a metre in any direction, and a radian is worth as much as it is read as well."""
    is_angle = domain.space.is_angle
    if domain.space.is_sight:
        return PoseMetric((domain.upper - domain.lower) / 2, is_angle)
    log_sd = np.log(np.median(np.abs(errors), axis=0) + 1e-12)
    return PoseMetric(np.exp([log_sd[is_angle == kind].mean() for kind in is_angle]), is_angle)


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
        blur += np.append(novelty.usual, novelty(imagined.poses))[:, None] * novelty.metric.scale / domain.space.size
        largest = np.abs(domain.space.residual(imagined.poses, (wanted.upper + wanted.lower) / 2)) + reach
        errors, imagined_sd = (_any_way(sizes, novelty.metric, largest) for sizes in (imagined.errors, imagined_sd))
        imagined = Errors(imagined.poses, errors)
    evidence = Evidence(
        measured.fitting, measured.scaling, measured.practised, blur[0], imagined, imagined_sd, blur[1:], reach
    )
    return field_fit.fit_field(domain, evidence, None if detail is None else _FIELD_DETAIL * detail, *stage())


def _anywhere(wanted: Domain, trusted: Domain, novelty: Novelty, rng: np.random.Generator) -> Array:
    """Poses all over the range. Around a scene most are near the data's edge, where the field changes fastest."""
    size, space = trusted.space.size, trusted.space
    if space.is_sight:
        return rng.uniform(trusted.lower, trusted.upper, (_IMAGINED, size))
    spread = [rng.uniform(box.lower, box.upper, (_IMAGINED // 4, size)) for box in (wanted, trusted)]
    shares = np.exp(rng.uniform(np.log(0.03), 0, (_IMAGINED // 2, 1)))
    steps = shares * (wanted.upper - wanted.lower) / 2 * rng.standard_normal((len(shares), size))
    centre = (trusted.upper + trusted.lower) / 2
    near = centre + space.residual(rng.choice(novelty.poses, len(steps)) + steps, centre)
    return rng.permutation(np.vstack([*spread, np.clip(near, trusted.lower, trusted.upper)]))


def _imagined(
    domain: Domain, poses: Array, measured: Measurements, cycle: Cycle | None, most_cycles: int
) -> tuple[Errors, Array]:
    """The cycle's errors, or the nearest real ones, and the sd that distance from the data adds to each."""
    space, real, distances = domain.space, measured.fitting, measured.novelty(poses)
    gain = np.zeros(space.size)
    if cycle is not None:
        in_data = measured.scaling.poses[: most_cycles // 4]
        gain = field_fit.robust_sd(real.errors) / field_fit.robust_sd(space.residual(cycle(in_data), in_data))
    if gain.min() < 1 / _FOREIGN_CYCLE and distances.any():  # among the data they would only blur the real errors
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
