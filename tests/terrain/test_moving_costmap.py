import numpy as np
import pytest

from epinav.core.grid import Extent, Grid
from epinav.core.legged import COSTS, CostSettings
from epinav.formats.nav2_map import occupancy
from epinav.sim.legged.course import course
from epinav.sim.legged.survey import survey
from epinav.terrain.costmap import Costmap
from epinav.terrain.model import FootholdModel
from epinav.terrain.moving_costmap import MovingCostmap
from support.terrain import level

MODEL = FootholdModel()


@pytest.fixture
def world_m():
    return survey(course(3).ground, np.random.default_rng(0)).values


def window(world_m, row, column, side=90):
    extent = Extent((0.05 * column - 3.025, 0.05 * row - 7), 0.05, side, side)
    return Grid(extent, world_m[row : row + side, column : column + side].copy())


def afresh(elevation, **options):
    return MovingCostmap(CostSettings(), MODEL, **options).update(elevation).values.astype(int)


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("every_cell", [False, True])
def test_it_is_the_whole_costmap(world_m, cost, every_cell):
    elevation, settings = window(world_m, 10, 40), CostSettings(((0.7, 0.1, 0.4),), cost, quick=not every_cell)
    moving = MovingCostmap(settings, MODEL, every_cell).update(elevation).values
    gaps = np.abs(moving - occupancy(Costmap(elevation, settings, MODEL).layers))[np.isfinite(elevation.values)]
    assert gaps.max() <= 1 and gaps.mean() < 0.001


def test_thinning_changes_grades_little_and_obstacles_and_voids_not_at_all(world_m):
    quick, whole = (afresh(window(world_m, 10, 40), every_cell=every) for every in (False, True))
    assert 0 < np.abs(quick - whole).mean() < 1
    assert all(np.array_equal(quick == value, whole == value) for value in (-1, 100))


@pytest.mark.parametrize("column", range(50, 55))
def test_thinning_finds_a_narrow_ridge_at_any_phase(column):
    ground = level()
    ground.values[:, column] = 0.06
    quick, whole = (afresh(ground, every_cell=every)[15:-15, column] for every in (False, True))
    assert whole.min() > 20 and np.abs(quick - whole).max() <= 5


def test_earlier_maps_save_work_and_change_nothing(world_m):
    rng, moving, counts = np.random.default_rng(0), MovingCostmap(CostSettings(), MODEL), []
    for row, column, side in [(10, 40, 90), (10, 41, 90), (7, 39, 90), (7, 39, 90), (9, 45, 70), (30, 150, 90)]:
        world_m[row + 40, column + 40 : column + 43] = rng.choice([np.nan, 0.05, 0.3], 3)
        elevation = window(world_m, row, column, side)
        assert np.abs(moving.update(elevation).values - afresh(elevation)).max() <= 1
        counts.append(moving.cells_computed)
    assert counts[1] < 0.6 * counts[0] and counts[3] < 0.25 * counts[0]


@pytest.mark.parametrize("resolution_m", [0.02, 0.05])
def test_a_dropout_is_graded_and_a_hole_is_unknown(resolution_m):
    ground = level(resolution_m=resolution_m)
    ground.values[30, 25], ground.values[20:40, 60:80] = np.nan, np.nan
    values = afresh(ground)
    assert 0 < values[30, 25] < 20
    assert (values[20:40, 60:80] == -1).all()
