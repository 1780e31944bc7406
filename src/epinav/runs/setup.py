"""Everything that decides a race."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from epinav.core.belief import Belief
from epinav.core.errors import InputError
from epinav.core.plan import Method
from epinav.core.scenario import Scenario
from epinav.core.track import Track
from epinav.core.vehicle import Vehicle
from epinav.models.folder import Model

_MOST_MAP_ERROR_M = 2.0
_SIZE_TOLERANCE = 0.005
"""Range is read from apparent size, so a gate 0.5% too large already biases it by more than its error."""


@dataclass(frozen=True, eq=False)
class RaceSetup:
    """Raises `InputError` if the model cannot be used on the track."""

    kind: ClassVar[str] = "race"
    scenario: Scenario
    model: Model
    filter: str = "calibrated"
    planner: str = "belief"
    map_error_m: float = 0.0
    vehicle: Vehicle = field(default_factory=Vehicle)

    def __post_init__(self) -> None:
        manifest, name = self.model.manifest, self.model.name
        if not 0 <= self.map_error_m <= _MOST_MAP_ERROR_M:
            raise InputError(f"the map error must be from 0 to {_MOST_MAP_ERROR_M:g} m, got {self.map_error_m}")
        if not re.fullmatch(r"belief|direct|paper(-learned)?(:[1-9][0-9]{0,5})?", self.planner):
            raise InputError(
                f"unknown planner {self.planner!r}: choose from belief, direct, paper, paper-learned; "
                "the last two may end in :N, for 1 to 999999 iterations"
            )
        if self.scenario.laps > 1 and self.scenario.track.is_open:
            cause = "has one gate" if len(self.scenario.track.gates) == 1 else "ends far from its first gate"
            raise InputError(
                f"{self.scenario.track.name} {cause}, which makes no loop: it is an open track, so use --laps 1"
            )
        if self.scenario.airsim is not None and self.scenario.airsim.control != "rates":
            raise InputError("a race tracks its plan by thrust and rates: control=velocity is for epinav fly")
        if self.has_paper_planner and self.scenario.realtime:
            raise InputError("the paper's planner takes minutes a plan, so it cannot fly in real time")
        if self.scenario.camera is None:
            return
        if manifest.landmark_size_m is None:
            raise InputError(f"model {name} was not trained on gates, so it cannot race")
        if manifest.camera != self.scenario.camera:
            raise InputError(f"model {name} was trained for {manifest.camera}, not {self.scenario.camera}")
        width_m, height_m = manifest.landmark_size_m
        for number, gate in enumerate(self.scenario.track.gates, 1):
            if max(abs(gate.width_m / width_m - 1), abs(gate.height_m / height_m - 1)) > _SIZE_TOLERANCE:
                raise InputError(
                    f"gate {number} of {self.scenario.track.name} is {gate.width_m:g} x {gate.height_m:g} m, but "
                    f"model {name} was trained on {width_m:g} x {height_m:g} m gates and would misjudge its range"
                )

    @property
    def has_paper_planner(self) -> bool:
        return self.planner.startswith("paper")

    @property
    def method(self) -> Method:
        return Method.BELIEF if self.planner == "belief" else Method.DIRECT

    @cached_property
    def map(self) -> Track:
        """The track as the drone is told it. Only the simulator and the scorer know the scenario's."""
        return self.scenario.track.misplaced(self.map_error_m, np.random.default_rng((self.scenario.seed, 1)))

    @property
    def start(self) -> Belief:
        """The drone knows where it starts."""
        start = self.scenario.track.start
        return Belief.at_rest(start.position_m, start.yaw_rad)

    def describe(self) -> dict[str, str | int | float | bool | list[str]]:
        scenario = self.scenario
        return {
            "track": scenario.track.name,
            "sim": scenario.sim,
            "laps": scenario.laps,
            "seed": scenario.seed,
            "model": self.model.name,
            "model_hash": self.model.hash,
            "filter": self.filter,
            "planner": self.planner,
            "camera": scenario.camera is not None,
            "gps": scenario.gps,
            "map_error_m": self.map_error_m,
            "realtime": scenario.realtime,
            "faults": [str(fault) for fault in scenario.faults],
        }
