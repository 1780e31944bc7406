"""What passes between the parts of a flight with no map.

Vectors are in the camera's forward-left-up frame at the moment that a frame was exposed. A command is
four numbers, in the order of `COMMAND_AXES`: a velocity in that frame [m/s], and a yaw rate [rad/s].
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import numpy as np

from epinav.core.checks import require_finite, require_stamp
from epinav.core.errors import InputError
from epinav.core.geometry import Array

LATENTS, SAMPLES, MEMBERS = 10, 32, 5
COMMAND_AXES = ("forward", "left", "up", "yaw_rate")
SOURCES = ("perception", "policy", "aleatoric")
_LARGEST_LATENT = 1e3


@dataclass(frozen=True, slots=True)
class Sampling:
    """How many latent samples to draw from a frame, and whether dropout is on."""

    count: int = SAMPLES
    dropout: bool = True

    def check(self) -> None:
        if not 1 <= self.count <= SAMPLES:
            raise InputError(f"sampling.count must be from 1 to {SAMPLES}, got {self.count}")


class Rule(Enum):
    """How the policies' predictions become one command. The last three are the published ablations of `MEAN`."""

    COMMIT = "commit"
    MEAN = "mean"
    MI_MODE = "mi-mode"
    NO_DROPOUT = "no-dropout"
    ONE_SAMPLE = "one-sample"
    ONE_POLICY = "one-policy"

    @classmethod
    def parse(cls, name: str) -> Rule:
        try:
            return cls(name)
        except ValueError:
            raise InputError(f"unknown rule {name!r}: choose from {', '.join(rule.value for rule in cls)}") from None

    @cached_property
    def sampling(self) -> Sampling:
        """What the rule needs of perception. As published, no ablation has dropout."""
        dropout = self in (Rule.COMMIT, Rule.MEAN, Rule.MI_MODE)
        return Sampling(1 if self is Rule.ONE_SAMPLE else SAMPLES, dropout)


class Mode(Enum):
    """What a command is doing. Only `Rule.COMMIT` does more than follow."""

    FOLLOWING = "following"
    COASTING = "coasting"
    """Holding the last command, while the chosen gate is too near to see or has only just been lost."""
    SEARCHING = "searching"


@dataclass(frozen=True, eq=False, slots=True)
class LatentSamples:
    """What the encoder read from one frame. `values` has shape (samples, `LATENTS`)."""

    stamp_s: float
    sequence: int
    values: Array
    model_hash: str

    def check(self, count: int) -> None:
        require_stamp("latents.stamp_s", self.stamp_s)
        # The full check goes value by value, which is slow for this many.
        if self.values.shape != (count, LATENTS) or not np.vdot(self.values, self.values) < _LARGEST_LATENT**2:
            require_finite("latents.values", self.values, (count, LATENTS), _LARGEST_LATENT)


@dataclass(frozen=True, eq=False, slots=True)
class Memory:
    """All that `Rule.COMMIT` carries from one frame to the next. The default is that of a new flight.

    Attributes:
        gate_m: The centre of the gate that it has chosen, if any.
        course: The unit direction of flight through that gate, or else through the last one.
        velocity_mps: The last velocity commanded with that gate in view.
        seen_s: The stamp of that frame.
        search_left: Which way to turn when no gate is in view.
    """

    gate_m: Array | None = None
    course: Array = field(default_factory=lambda: np.array([1.0, 0.0, 0.0]))
    velocity_mps: Array = field(default_factory=lambda: np.zeros(3))
    seen_s: float = 0.0
    search_left: bool = True

    def moved(self, R_before_now: Array, shift_m: Array) -> Memory:
        """The same memory, from a camera that has since turned, and moved by `shift_m` in its earlier frame."""
        gate_m = None if self.gate_m is None else (self.gate_m - shift_m) @ R_before_now
        course, velocity_mps = self.course @ R_before_now, self.velocity_mps @ R_before_now
        return replace(self, gate_m=gate_m, course=course, velocity_mps=velocity_mps)

    def check(self) -> None:
        if self.gate_m is not None:
            require_finite("memory.gate_m", self.gate_m, (3,))
        require_finite("memory.course", self.course, (3,), 1.1)
        require_finite("memory.velocity_mps", self.velocity_mps, (3,), 20.0)
        require_stamp("memory.seen_s", self.seen_s)


@dataclass(frozen=True, eq=False, slots=True)
class Predictive:
    """The mean command over every policy and latent sample, and its variance in three parts that add up.

    Attributes:
        perception_variance: Of the ensemble's mean, between latent samples.
        policy_variance: Between the policies, for one sample.
        aleatoric_variance: What the policies expect of the expert itself.
    """

    mean: Array
    perception_variance: Array
    policy_variance: Array
    aleatoric_variance: Array

    @property
    def variances(self) -> tuple[Array, Array, Array]:
        """From each of `SOURCES`."""
        return self.perception_variance, self.policy_variance, self.aleatoric_variance

    @property
    def variance(self) -> Array:
        return np.asarray(self.perception_variance + self.policy_variance + self.aleatoric_variance)


@dataclass(frozen=True, eq=False, slots=True)
class Steering:
    """The answer to one frame.

    Attributes:
        doubt: How widely the quarter of the samples that agree best still differ on where the gate is.
            Above 1, no gate is taken to be in view. It is 0 for a single sample.
        memory: To be `moved` with the camera and sent with the next frame's samples.
    """

    command: Array
    mode: Mode
    predictive: Predictive
    doubt: float
    memory: Memory
