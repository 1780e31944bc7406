"""The plain ways to do parts of a walk, as baselines: the foothold ensemble in PyTorch, and the guide in SciPy."""

import numpy as np

from epinav.core.geometry import Array
from epinav.core.grid import Grid
from epinav.core.legged import HEADINGS_RAD, Journey
from epinav.core.scan import SCAN_POINTS_M, to_world
from epinav.terrain.model import FootholdModel

_BATCH = 2000


class TorchEnsemble:
    """Only the networks: it fills no holes, and makes no other layer and no cost."""

    def __init__(self, model: FootholdModel) -> None:
        import torch

        self._torch, self._points = torch, model.ensemble.members.points
        self._base, self._members = ([torch.from_numpy(part) for part in stack[1:]] for stack in model.ensemble)

    def predict(self, scans_m: Array, commands: Array) -> list[object]:
        heights_m = self._torch.tensor(scans_m.reshape(len(scans_m), -1)[:, self._points].T).float()
        given = heights_m, self._torch.tensor(commands.T).float()
        return [self._run(self._base, *given), *self._spreads(*given)]

    def sweep(self, elevation: Grid, command: tuple[float, float, float]) -> list[object]:
        """At every cell and heading."""
        torch, extent = self._torch, elevation.extent
        heights_m, scale = torch.tensor(np.nan_to_num(elevation.values))[None, None], 2 / np.ptp(extent.bounds_m[:2])
        cells = torch.tensor(scale * (extent.centres_m(np.arange(heights_m.numel())) - extent.origin_m) - 1).float()
        offsets = scale * to_world(HEADINGS_RAD[:, None] * [0, 0, 1], SCAN_POINTS_M.reshape(-1, 2)[self._points])
        places = (each[:, None] + some for each in torch.tensor(offsets).float() for some in cells.split(_BATCH))
        scans_m = (torch.nn.functional.grid_sample(heights_m, p[None], "bilinear", "border", False) for p in places)
        return [self._spreads(each[0, 0], torch.tensor(command)[:, None]) for each in scans_m]

    def _spreads(self, heights_m, commands):
        corrections_m, sds_m = self._run(self._members, heights_m, commands).chunk(2, 1)
        apart_m = corrections_m - corrections_m.mean(0)
        return apart_m.square().mean((0, 1)).sqrt(), sds_m.square().mean((0, 1)).sqrt()

    def _run(self, weights, heights_m, commands):
        first, command, first_bias, second, second_bias, last, last_bias = weights
        hidden = (first @ heights_m).unflatten(0, second.shape[:2]).add_(command @ commands + first_bias).relu_()
        return self._torch.baddbmm(last_bias, last, self._torch.baddbmm(second_bias, second, hidden).relu_())


def scipy_cost_to_go(journey: Journey) -> Array:
    """Dijkstra's search over the guide's nodes, moves and turns, for a map of 0.05 m cells."""
    from scipy import sparse

    prices = 1 + journey.cost[1, :, ::2, ::2]
    nodes = np.arange(prices.size).reshape(prices.shape)
    steps = np.round([np.sin(HEADINGS_RAD), np.cos(HEADINGS_RAD)]).T.astype(int)
    behind = np.array([np.roll(plane, step, (0, 1)) for plane, step in zip(nodes, steps, strict=True)])
    ends = np.stack([behind, np.roll(nodes, 1, 0), np.roll(nodes, -1, 0)], -1).ravel()  # the map's edge is barred
    graph = sparse.csr_array((np.repeat(prices, 3) + prices.flat[ends], ends, 3 * np.arange(prices.size + 1)))
    row, column = journey.extent.cell_of(journey.goal_m)
    return sparse.csgraph.dijkstra(graph, indices=nodes[:, row // 2, column // 2], min_only=True)
