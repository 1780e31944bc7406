"""The walk loop: a costmap, then plan and step until the goal. Its parts may be local or clients."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.legged import STEP_S, Journey, Layers, Steps
from epinav.core.scan import to_world
from epinav.core.stop import Stop
from epinav.core.walk import TICK_S, WalkScore, WalkTruth
from epinav.runs.figures import mean_or_none, percentile_ms
from epinav.runs.ticking import tick_until_ended
from epinav.runs.walk_ends import ends_of
from epinav.runs.walk_scorer import FELL, REACHED, STUCK, TOO_SLOW, Footfalls, WalkScorer, WalkSummary
from epinav.runs.walk_setup import Leader, WalkParts, WalkSetup

_STEPS_PER_TICK = round(TICK_S / STEP_S)
_STOPPING_STEPS = round(0.6 / STEP_S)
_SPARE_S, _MOST_EXPECTED_S = 20.0, 1200.0


@dataclass(frozen=True, eq=False)
class WalkTick:
    """The pose that the robot believed, the plan that it made there, the command that it sent, and what followed."""

    pose: Array
    steps: Steps
    command: Array
    truth: WalkTruth
    score: WalkScore


@dataclass(frozen=True, eq=False)
class WalkResult:
    summary: WalkSummary
    elevation: Grid
    layers: Layers
    ticks: list[WalkTick]
    footfalls: Footfalls


class Walk:
    """Making one builds the costmap and the first plan, so a walk that cannot be done is refused before it begins.

    Raises:
        InputError: The start or the goal is off the map or barred, or there is no route between them.
    """

    def __init__(self, setup: WalkSetup, parts: WalkParts) -> None:
        self.setup, self._parts, self._began = setup, parts, time.perf_counter()
        self.elevation = parts.world.elevation
        self.layers = parts.costmap(self.elevation, setup.settings)
        self._costmap_s = time.perf_counter() - self._began
        self._start, goal_m = ends_of(setup, self.layers)
        self._leader = parts.planner(Journey(self.layers.extent, self.layers.cost, goal_m, setup.robot))
        self._steps = self._leader.plan(self._start, seed=setup.scenario.seed)
        self._pose = parts.world.place(self._start)
        allowed_s = _SPARE_S + 3 * min(self._steps.cost_to_go_s, _MOST_EXPECTED_S)
        self._scorer = WalkScorer(parts.world.truth(), goal_m, allowed_s)
        self._plan_s: list[float] = []
        self._has_halted = False
        self._remapping: Future[tuple[Layers, Leader]] | None = None

    def run(self, observers: Sequence[Callable[[WalkTick], None]] = (), stop: Stop | None = None) -> WalkResult:
        ticks: list[WalkTick] = []
        mapper = ThreadPoolExecutor(1, "costmap")

        def advance() -> tuple[Array, Array, WalkTruth]:
            self._follow_the_map(mapper)
            return self._step(len(ticks))

        def record(step: tuple[Array, Array, WalkTruth]) -> str:
            tick, ended = self._judge(*step)
            ticks.append(tick)
            for observe in observers:
                observe(tick)
            return ended

        try:
            ended = tick_until_ended(advance, record, stop)
        finally:
            mapper.shutdown(wait=False)  # it may be stuck in a call, which closing the parts will end
        self.elevation = self._parts.world.elevation
        footfalls = Footfalls.judged(self._scorer.strides, self.elevation, self.setup.model)
        return WalkResult(self._summary(ended, footfalls), self.elevation, self.layers, ticks, footfalls)

    def _follow_the_map(self, mapper: ThreadPoolExecutor) -> None:
        """A map that grows is costed again on a second thread, which is waited for only if the robot has halted."""
        if self._remapping is not None and (self._remapping.done() or self._has_halted):
            (self.layers, self._leader), self._remapping = self._remapping.result(), None
            # Samples around a plan that runs into a new obstacle all run into it too, so begin again from rest.
            if any(np.isinf(self.layers.cost[0][self.layers.under(pose)]) for pose in self._steps.poses):
                self._steps = replace(self._steps, commands=np.zeros_like(self._steps.commands))
        if self._remapping is None and (elevation := self._parts.world.elevation) is not self.elevation:
            self.elevation, self._remapping = elevation, mapper.submit(self._remap, elevation)

    def _is_outrunning_the_map(self) -> bool:
        """Whether its nose is about to reach ground that was unseen when the costs in use were made."""
        nose_m = to_world(self._steps.poses[_STOPPING_STEPS], np.array([[self.setup.robot.length_m / 2, 0.0]]))[0]
        return not self.layers.observed[self.layers.extent.cell_of(nose_m)]

    def _remap(self, elevation: Grid) -> tuple[Layers, Leader]:
        layers = self._parts.costmap(elevation, self.setup.settings)
        return layers, self._parts.planner(Journey(layers.extent, layers.cost, self._scorer.goal_m, self.setup.robot))

    def _step(self, number: int) -> tuple[Array, Array, WalkTruth]:
        """The pose that it planned from, the command, and what followed."""
        pose, world, started = self._pose, self._parts.world, time.perf_counter()
        seed = (self.setup.scenario.seed * 100_003 + number) % 2**63
        self._steps = self._leader.plan(pose, self._steps.commands[_STEPS_PER_TICK:], seed)
        self._plan_s.append(time.perf_counter() - started)
        self._has_halted = self._remapping is not None and self._is_outrunning_the_map()
        command = self._steps.commands[:_STEPS_PER_TICK].mean(0) * (not self._has_halted)
        self._pose = world.step(command)
        return pose, command, world.truth()

    def _judge(self, pose: Array, command: Array, truth: WalkTruth) -> tuple[WalkTick, str]:
        scorer = self._scorer
        ended, underfoot = scorer.record(truth), float(self.layers.uncertainty[-1][self.layers.under(truth.pose)])
        outcome = ended == REACHED, ended == FELL, ended in (STUCK, TOO_SLOW)
        score = WalkScore(scorer.to_goal_m(-1), scorer.walked_m, underfoot, *outcome)
        if self._parts.publish is not None:
            self._parts.publish(score)
        return WalkTick(pose, self._steps, command, truth, score), ended

    def _summary(self, ended: str, footfalls: Footfalls) -> WalkSummary:
        scorer, walk_time_s = self._scorer, self._scorer.truths[-1].stamp_s
        unfamiliar = footfalls.prediction.uncertainty_m > self.setup.model.manifest.threshold_m
        return WalkSummary(
            ended=ended,
            reached=ended == REACHED,
            fell=ended == FELL,
            stuck=ended in (STUCK, TOO_SLOW),
            progress=1.0 if ended == REACHED else 1 - scorer.to_goal_m(-1) / max(scorer.to_goal_m(0), 1e-9),
            walk_time_s=walk_time_s,
            path_length_m=scorer.walked_m,
            mean_speed_mps=scorer.walked_m / max(walk_time_s, TICK_S),
            feasibility_error_m=mean_or_none(footfalls.feasibility_errors_m),
            foothold_error_m=mean_or_none(footfalls.errors_m),
            unfamiliar_share=mean_or_none(unfamiliar),
            costmap_ms=1e3 * self._costmap_s,
            plan_ms_p50=percentile_ms(self._plan_s, 50),
            plan_ms_p95=percentile_ms(self._plan_s, 95),
            wall_time_s=time.perf_counter() - self._began,
            start=self._start.tolist(),
            goal_m=scorer.goal_m.tolist(),
            settings=self.setup.describe(),
        )
