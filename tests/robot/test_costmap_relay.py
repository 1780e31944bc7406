from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from epinav.core.errors import InputError
from epinav.core.grid_map import read_grid_map
from epinav.core.legged import LeggedRobot
from epinav.core.occupancy import LETHAL
from epinav.core.ros_message import stamp_of
from epinav.formats import grid_map
from epinav.robot.health import Health, Level
from epinav.ros.costmap_relay import CostmapParameters, CostmapRelay
from epinav.ros.parameters import read_parameters
from support.programs import ROOT
from support.servers import serving
from support.terrain import PUBLIC, Bag, level


@pytest.fixture(scope="module")
def server():
    with serving("costmap") as server:
        yield server


@pytest.fixture
def health():
    return Health()


@pytest.fixture
def relay(server, health):
    with closing(CostmapRelay(CostmapParameters(server.address, timeout_s=10.0), health)) as relay:
        yield relay


@pytest.fixture
def floor(tmp_path):
    bag = Bag(tmp_path / "unwritten")

    def message(stamp_s, frame="odom", **options):
        made = bag.grid_map(level(30, 40), **options).messages[-1][1]
        made.header = bag.header(frame, stamp_s)
        return made

    return message


def twist(x, z=0.0):
    return SimpleNamespace(linear=SimpleNamespace(x=x, y=0.0), angular=SimpleNamespace(z=z))


@pytest.mark.parametrize(
    ("fields", "now_s", "cause"),
    [
        ({"stamp_s": 10.1, "frame": "base_link"}, 10.1, "its frame is 'base_link'"),
        ({"stamp_s": 10.1, "turn_rad": 0.3}, 10.1, "rotated"),
        ({"stamp_s": 0.0}, 10.1, "behind the node's clock"),
        ({"stamp_s": 99.0}, 10.1, "ahead of the node's clock"),
        ({"stamp_s": 2.0}, 2.0, "jumped back by 8 s"),
    ],
)
def test_a_bad_map_withdraws_the_last_and_the_next_good_one_is_used(relay, health, floor, fields, now_s, cause):
    good = relay.take_map(floor(10.0), 10.0)
    assert (good.occupancy.values[15, 20], health.summary()) == (0, (Level.OK, "ok"))
    withdrawn = relay.take_map(floor(**fields), now_s)
    assert (withdrawn.frame, withdrawn.occupancy.extent) == ("odom", good.occupancy.extent)
    assert (withdrawn.occupancy.values == -1).all() and (withdrawn.occupancy.speed_percent == 1).all()
    assert health.summary()[0] is Level.ERROR and cause in health.summary()[1]
    assert relay.take_map(floor(now_s + 0.1), now_s + 0.1).occupancy.values[15, 20] == 0


@pytest.mark.parametrize(("now_s", "cause"), [(11.1, "no usable elevation map"), (3.0, "jumped back by 7 s")])
def test_silence_or_a_jump_of_the_nodes_own_clock_withdraws_it_once(relay, health, floor, now_s, cause):
    relay.take_map(floor(10.0), 10.0)
    assert relay.check(10.9) is None
    assert (relay.check(now_s).occupancy.values == -1).all()
    assert relay.check(now_s) is None and cause in health.summary()[1]


@pytest.mark.parametrize("mapper_frame", [None, "base_link"])
def test_a_new_node_withdraws_the_costs_of_the_last_wherever_the_robot_is(relay, health, floor, mapper_frame):
    assert health.summary() == (Level.ERROR, "costs: none yet")
    costs = relay.take_map(floor(0.0, mapper_frame), 0.0) if mapper_frame else relay.check(0.0)
    assert costs.frame == "odom" and np.abs(costs.occupancy.extent.bounds_m).min() > 1e6
    assert (costs.occupancy.values == -1).all() and (costs.occupancy.speed_percent == 1).all()
    assert relay.check(0.1) is None


@pytest.mark.parametrize(("layer", "unknown"), [("elevation", 600), ("inpainted", 0)])
def test_a_cell_with_no_value_in_a_basic_layer_is_unknown(floor, layer, unknown):
    message = floor(0.0)
    heights = message.data[0]
    variance = SimpleNamespace(layout=heights.layout, data=np.repeat([np.nan, 0.0], 600))
    message.layers, message.data = ["elevation", "variance", "inpainted"], [heights, variance, heights]
    message.basic_layers = ["elevation", "variance"]
    values = read_grid_map(message, layer).values
    assert np.isnan(values).sum() == np.isnan(values[15:]).sum() == unknown
    assert np.isfinite(heights.data).all()


def test_costs_follow_the_command_while_it_is_fresh_and_moving(relay, health, floor):
    seen = []
    for step, command in enumerate([twist(0.32), twist(0.36), twist(1.4, 0.5), twist(0.0, 1.0), twist(0.8), None]):
        if command is not None:
            relay.take_command(command, 2.0 * step)
        cost = relay.take_map(floor(2.0 * step), 2.0 * step).occupancy.values[15, 20]
        seen.append((health.figures["velocity"][0], cost > 5))
    assert seen == [(0.3, False), (0.3, False), (1.4, True), (0.5, False), (0.8, False), (0.5, False)]
    with pytest.raises(InputError, match="finite"):
        relay.take_command(twist(np.nan), 0.0)


@pytest.mark.parametrize("name", ["elevation_map.bag", "grid_map.bag", "ros2-bag"])
def test_real_messages(server, health, name):
    if not (PUBLIC / name).exists():
        pytest.skip("needs the public terrain data")
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(grid_map.types())
    with AnyReader([PUBLIC / name], default_typestore=store) as bag:
        connection, _, data = next(bag.messages([c for c in bag.connections if c.msgtype == grid_map.TYPE]))
        message = bag.deserialize(data, connection.msgtype)
    header = getattr(message, "header", None) or message.info.header
    message = SimpleNamespace(**vars(message) | {"header": header})
    with closing(CostmapRelay(CostmapParameters(server.address, timeout_s=10.0), health)) as relay:
        costs = relay.take_map(message, stamp_of(header))
    heights_m, values = read_grid_map(message).values, costs.occupancy.values
    assert (costs.frame, costs.stamp, health.summary()[1]) == (header.frame_id, header.stamp, "ok")
    assert np.array_equal(values >= 0, np.isfinite(heights_m) | (values > 0))


def test_the_example_settings_agree_with_the_node():
    nav2, ours = (yaml.safe_load((ROOT / f"examples/ros/{name}.yaml").read_text()) for name in ("nav2", "legged"))
    given = {f"robot.{name}": value for name, value in ours["epinav_costmap"]["ros__parameters"]["robot"].items()}
    robot, info = (
        read_parameters(CostmapParameters(), given).robot,
        ours["terrain_speed_info_server"]["ros__parameters"],
    )
    assert vars(robot) == pytest.approx(vars(LeggedRobot()), rel=1e-3)
    costmaps = [nav2[name][name]["ros__parameters"] for name in ("global_costmap", "local_costmap")]
    for costmap in costmaps:
        assert np.ptp(yaml.safe_load(costmap["footprint"]), axis=0).tolist() == [robot.length_m, robot.width_m]
        assert costmap["lethal_cost_threshold"] == LETHAL
        assert costmap["plugins"][-1] == "inflation_layer" and costmap["inflation_layer"]["inflate_around_unknown"]
    assert ours["epinav_costmap"]["ros__parameters"]["stale_s"] > 1.5, "a mapper at 1 Hz, and its latency"
    assert costmaps[0]["terrain_speed"]["filter_info_topic"] == info["filter_info_topic"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"robot.max_step": 0.2}, "did you mean robot.max_step_m"),
        ({"robot.max_step_m": 15}, "from 0.01 to 1"),
        ({"stale_s": "soon"}, "stale_s takes finite numbers"),
        ({"stale_s": float("nan")}, "stale_s takes finite numbers"),
        ({"every_cell": 1}, "true or false"),
    ],
)
def test_bad_parameters_are_named(given, cause):
    with pytest.raises(InputError, match=cause):
        read_parameters(CostmapParameters(), given | {"use_sim_time": True})
