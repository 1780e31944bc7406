"""95% intervals that hold with the few seeds of a small campaign."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

_Z = 1.959964


class Estimate(BaseModel):
    """Of `count` seeds. One gives a mean no interval."""

    value: float
    low: float | None
    high: float | None
    count: int

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)


def mean(values: Sequence[float], least: float = -math.inf) -> Estimate:
    """Student's interval, of something that cannot be under `least`."""
    count, centre = len(values), float(np.mean(values))
    if count < 2:
        return Estimate(value=centre, low=None, high=None, count=count)
    half = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(count)
    return Estimate(value=centre, low=max(centre - half, least), high=centre + half, count=count)


def share(values: Sequence[float]) -> Estimate:
    """Of values from 0 to 1. Wilson's interval, which is not empty when every run succeeds."""
    count, ones = len(values), sum(values)
    centre = (ones + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(ones * (count - ones) / count + _Z**2 / 4) / (count + _Z**2)
    return Estimate(value=ones / count, low=max(centre - half, 0), high=min(centre + half, 1), count=count)


def share_difference(differences: Sequence[float]) -> Estimate:
    """Of pairs that differ by -1 to 1. Wald's interval, after adding one pair that differs each way."""
    count, gained = len(differences), sum(differences)
    centre, differing = gained / (count + 2), (sum(map(abs, differences)) + 2) / (count + 2)
    half = _Z * math.sqrt((differing - centre**2) / (count + 2))
    return Estimate(value=gained / count, low=max(centre - half, -1), high=min(centre + half, 1), count=count)
