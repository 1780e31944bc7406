"""Races as metrics. The newest race's figures stay after it ends, so one that falls between two scrapes still shows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge

from epinav.core.checks import require_finite
from epinav.v1.sim_bridge_pb2 import Score


@dataclass
class Race:
    score: Score = field(default_factory=Score)
    steps: int = 0
    total_error_m: float = 0.0
    total_sd_m: float = 0.0
    total_nees: float = 0.0
    max_error_m: float = 0.0

    def mean(self, total: float) -> float:
        return total / self.steps if self.steps else float("nan")


_GAUGES: dict[str, tuple[str, Callable[[Race], float]]] = {
    "gates_passed": ("Gates flown through", lambda race: race.score.gates_passed),
    "gates_missed": ("Gates missed", lambda race: race.score.gates_missed),
    "gates": ("Gates in the whole race", lambda race: race.score.gates_total),
    "collisions": ("Collisions", lambda race: race.score.collisions),
    "error_meters": ("Position error now", lambda race: race.score.error_m),
    "sd_meters": ("The belief's position sd now", lambda race: race.score.sd_m),
    "max_error_meters": ("The largest position error", lambda race: race.max_error_m),
    "mean_error_meters": ("Mean position error", lambda race: race.mean(race.total_error_m)),
    "mean_sd_meters": ("The belief's mean position sd", lambda race: race.mean(race.total_sd_m)),
    "mean_nees": ("Mean NEES of position, per degree of freedom", lambda race: race.mean(race.total_nees)),
}


class Scoreboard:
    def __init__(self, registry: CollectorRegistry) -> None:
        self._newest = Race()
        for name, (text, read) in _GAUGES.items():
            gauge = Gauge(f"epinav_race_{name}", f"{text}, in the newest race", registry=registry)
            gauge.set_function(partial(self._read, read))
        self._races = Counter("epinav_races", "Races begun", registry=registry)
        self._counters = {
            name: Counter(f"epinav_{name}", f"{_GAUGES[name][0]}, in all races", registry=registry)
            for name in ("gates_passed", "gates_missed", "collisions")
        }

    def new_race(self) -> Race:
        self._races.inc()
        self._newest = race = Race()
        return race

    def note(self, race: Race, score: Score) -> None:
        for name in ("error_m", "sd_m", "nees"):
            require_finite(f"score.{name}", getattr(score, name), (), limit=float("inf"))
        for name, counter in self._counters.items():
            if (rise := getattr(score, name) - getattr(race.score, name)) > 0:
                counter.inc(rise)
        race.score, race.max_error_m = score, max(race.max_error_m, score.error_m)
        race.steps += 1
        race.total_error_m += score.error_m
        race.total_sd_m += score.sd_m
        race.total_nees += score.nees

    def _read(self, read: Callable[[Race], float]) -> float:
        return read(self._newest)
