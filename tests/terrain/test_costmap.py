import numpy as np
import pytest

from epinav.core.errors import InputError
from epinav.core.grid import Extent, Grid
from epinav.core.legged import COSTS, HEADINGS_RAD, CostSettings
from epinav.core.scan import take_scans
from epinav.formats.nav2_map import occupancy
from epinav.models.runtime import device_of, onnx_session
from epinav.sim.legged.course import course
from epinav.sim.legged.survey import survey
from epinav.terrain import costmap, ensemble
from epinav.terrain.costmap import Costmap
from epinav.terrain.model import FootholdModel
from support.terrain import level


@pytest.fixture
def rough():
    seen = survey(course(3).ground, np.random.default_rng(0))
    return Grid(Extent((2.0, -1.0), 0.05, 90, 120), seen.values[:90, 30:150].copy())


def assert_same(first, second):
    for name, values in first.arrays.items():
        assert np.allclose(values, second.arrays[name], rtol=1e-3, atol=1e-4), name


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("altitude_m", [0, 1500])
def test_flat_ground_costs_nothing_and_gives_no_nan(cost, altitude_m):
    ground = level()
    ground.values[:] = altitude_m
    layers = Costmap(ground, CostSettings(cost=cost)).layers
    assert not any(np.isnan(values).any() for values in layers.arrays.values())
    assert layers.cost[..., 10:-10, 10:-10].max() < 0.05
    assert np.isinf(layers.cost[..., 0, :]).all(), "the robot may not hang over the edge"


@pytest.mark.parametrize("name", ["broad", "flat"])
def test_the_map_holds_what_the_model_says_of_a_scan_there(rough, name):
    ground, model, command = Grid(rough.extent, np.nan_to_num(rough.values)), FootholdModel(name), (0.4, 0.0, 0.2)
    layers, rng = (
        Costmap(ground, CostSettings(((0.6, 0, 0), command)), model).layers,
        np.random.default_rng(1),
    )
    cells, headings = rng.integers(ground.values.size, size=50), rng.integers(8, size=50)
    poses = np.column_stack([ground.extent.centres_m(cells), HEADINGS_RAD[headings]])
    said = model.predict(take_scans(ground, poses), np.tile(command, (50, 1)))
    mapped = (values[1].reshape(8, -1)[headings, cells] for values in (layers.uncertainty, layers.scatter_m))
    assert np.allclose([*mapped], [said.uncertainty_m / model.manifest.threshold_m, said.scatter_m], rtol=2e-3)


def test_shared_answers_change_costs_little_and_bar_the_same_poses(rough):
    shared, exact = (Costmap(rough, CostSettings(quick=quick)).layers for quick in (True, False))
    assert np.array_equal(np.isinf(shared.cost), np.isinf(exact.cost))
    assert 0 < np.abs(occupancy(shared) - occupancy(exact)).mean() < 1
    assert 0.19 < np.isclose(shared.uncertainty, exact.uncertainty, rtol=1e-4).mean() < 0.4


@pytest.mark.parametrize("name", ["broad", "flat"])
def test_cuda_gives_the_cpus_layers(rough, name, monkeypatch):
    if device_of(ensemble.session()) != "cuda":
        pytest.skip("ONNX Runtime has no CUDA device")
    on_cuda = Costmap(rough, model=FootholdModel(name)).layers
    on_cpu = onnx_session(ensemble.GRAPH_FILE.read_bytes(), allow_cuda=False)
    monkeypatch.setattr(ensemble, "session", lambda: on_cpu)
    assert_same(on_cuda, Costmap(rough, model=FootholdModel(name)).layers)


def test_slope_step_and_roughness_of_a_ramp():
    ground = level()
    ground.values[:] = 0.2 * 0.05 * np.arange(100)
    layers = Costmap(ground).layers
    expected = np.arctan(0.2), 0.02, 0.01 * np.arange(11).std()
    assert np.allclose(
        [layers.slope_rad[30, 50], layers.step_m[30, 50], layers.roughness_m[30, 50]], expected, rtol=1e-3
    )


def test_the_footprint_fits_a_corridor_only_along_it():
    ground = level()
    ground.values[:24], ground.values[37:] = 0.5, 0.5
    fits = np.isfinite(Costmap(ground).layers.cost[0, :, 30, 50])
    assert fits.tolist() == [True, False, False, False] * 2


def test_level_floor_between_tall_walls_stays_cheap():
    ground = level()
    ground.values[:20], ground.values[41:] = 1.0, 1.0
    assert occupancy(Costmap(ground).layers)[30, 50] < 5


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("width", [1, 3, 8])
def test_a_drop_behind_a_strip_of_nan_is_not_flat_ground(cost, width):
    ground = level()
    ground.values[:, 50:], ground.values[:, 50 : 50 + width] = -0.5, np.nan
    layers = Costmap(ground, CostSettings(cost=cost)).layers
    assert np.isinf(layers.cost[..., 48 : 52 + width]).all()
    assert occupancy(layers)[30, 49 : 51 + width].tolist() == [100, *[-1] * width, 100]


def test_unknown_is_never_free():
    ground = level()
    ground.values[30, 20], ground.values[:, 60:64] = np.nan, np.inf
    cost = Costmap(ground, CostSettings(cost="obstacle")).layers.cost
    assert 0 < cost[0, 0, 30, 20] < 1, "a dropout can be crossed, at a price"
    assert np.isinf(cost[..., 60:64]).all()


def test_a_board_and_a_strange_command_are_unfamiliar_and_the_weight_scales_their_cost():
    ground = level()
    ground.values[:, 50:54] = 0.07
    commands = (0.5, 0, 0), (1.3, 0, 0)
    light, heavy = (Costmap(ground, CostSettings(commands, weight=weight)).layers for weight in (1, 3))
    assert light.uncertainty[0, 0, 30, 20] < 1 < min(light.uncertainty[0, 0, 30, 51], light.uncertainty[1, 0, 30, 20])
    assert heavy.cost[0, 0, 30, 51] > 1.5 * light.cost[0, 0, 30, 51]


@pytest.mark.parametrize("seed", range(4))
def test_a_patch_redoes_few_cells_and_equals_starting_afresh(rough, seed):
    rng = np.random.default_rng(seed)
    rough.values[20:60, 70:] = np.nan
    kept, (row, column) = Costmap(rough), rng.integers([0, 40], [85, 115])
    heights_m = np.where(rng.random((5, 5)) < 0.3, np.nan, rng.uniform(0, 0.2, (5, 5))).astype(np.float32)
    patch = Grid(Extent(tuple(np.array(rough.extent.origin_m) + 0.05 * np.array([column, row])), 0.05, 5, 5), heights_m)
    assert 25 < kept.patch(patch) < 0.6 * rough.values.size
    assert kept.patch(patch) == 0
    rough.values[row : row + 5, column : column + 5] = heights_m
    assert_same(kept.layers, Costmap(rough).layers)


def test_bands_leave_no_seam(rough, monkeypatch):
    whole = Costmap(rough).layers
    monkeypatch.setattr(costmap, "_CELLS_PER_BAND", 1)
    assert_same(Costmap(rough).layers, whole)


@pytest.mark.parametrize(
    ("origin_m", "cause"), [((0.02, 0), "line up"), ((4.9, 0), "outside"), ((-0.05, 0), "outside")]
)
def test_a_misplaced_patch_is_refused(origin_m, cause):
    with pytest.raises(InputError, match=cause):
        Costmap(level()).patch(level(4, 4, origin_m=origin_m))
