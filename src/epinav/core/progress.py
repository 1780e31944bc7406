"""Which gate comes next. The scorer feeds this the truth, and the pilot its estimate."""

from collections.abc import Sequence

from epinav.core.geometry import Array
from epinav.core.track import Gate

_NEAR_MISS_M = 3.0
"""Crossing a gate's plane farther than this outside its opening is no attempt at it."""
_LOOK_AHEAD = 3


class GateProgress:
    """Each gate gets one attempt. A miss, or a pass through a later gate, moves on."""

    def __init__(self, gates: Sequence[Gate], start_m: Array) -> None:
        self.gates = gates
        self.passed: list[bool] = []
        self.last_crossing_s = 0.0
        self._stamp_s, self._position_m = 0.0, start_m.tolist()
        self._planes = [(gate.position_m.tolist(), gate.R_world_landmark[:2, 0].tolist()) for gate in gates]

    @property
    def next_gate(self) -> Gate | None:
        return self.gates[len(self.passed)] if len(self.passed) < len(self.gates) else None

    def distance_before_next_m(self) -> float | None:
        """Along the next gate's axis."""
        return None if self.next_gate is None else -self._local(len(self.passed), self._position_m)[0]

    def move_to(self, stamp_s: float, position_m: Array) -> None:
        """Test the straight segment from the last position, so that no speed skips a gate."""
        start, end, first = self._position_m, position_m.tolist(), len(self.passed)
        for index in range(first, min(first + _LOOK_AHEAD, len(self.gates))):
            before, after = self._local(index, start), self._local(index, end)
            if not before[0] < 0 <= after[0]:
                continue
            share, gate = before[0] / (before[0] - after[0]), self.gates[index]
            _, left_m, up_m = (a + share * (b - a) for a, b in zip(before, after, strict=True))
            outside_m = max(abs(left_m) - gate.width_m / 2, abs(up_m) - gate.height_m / 2)
            if outside_m < (_NEAR_MISS_M if index == first else 0):
                self.passed += [False] * (index - first) + [outside_m < 0]
                self.last_crossing_s = self._stamp_s + share * (stamp_s - self._stamp_s)
                break
        self._stamp_s, self._position_m = stamp_s, end

    def _local(self, index: int, point: list[float]) -> tuple[float, float, float]:
        # Plain floats: this runs at every tick for the pilot, the simulator and the scorer.
        centre, (cos, sin) = self._planes[index]
        x, y = point[0] - centre[0], point[1] - centre[1]
        return x * cos + y * sin, y * cos - x * sin, point[2] - centre[2]
