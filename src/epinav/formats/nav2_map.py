"""A costmap as Nav2's files: a graded map, a speed mask, and the settings that make Nav2 use them."""

from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from epinav.core.geometry import Array
from epinav.core.grid import Extent
from epinav.core.legged import Layers, LeggedRobot
from epinav.core.occupancy import LETHAL, Occupancy


def occupancy(layers: Layers, heading: int | None = None) -> Array:
    """An OccupancyGrid's values for the first command, at one of the eight headings or at the best."""
    return _for_nav2(layers, heading).values


def paths_beside(out: Path) -> dict[str, Path]:
    """Every file that `write_nav2` makes, by what it is."""
    endings = {"image": ".pgm", "speed": "_speed.yaml", "speed_image": "_speed.pgm", "settings": "_nav2.yaml"}
    return {"map": out} | {name: out.with_name(out.stem + ending) for name, ending in endings.items()}


def write_nav2(
    out: Path, layers: Layers, robot: LeggedRobot, heading: int | None = None, home: Path | None = None
) -> None:
    """`home` is the folder that the files will be used from, if not the one that they are written to."""
    paths, grids = paths_beside(out), _for_nav2(layers, heading)
    _write_map(paths["map"], paths["image"], grids.values, layers.extent)
    _write_map(paths["speed"], paths["speed_image"], grids.speed_percent, layers.extent)
    map_path, speed_path = (str((home or out.parent).resolve() / paths[name].name) for name in ("map", "speed"))
    _write_yaml(paths["settings"], _settings(map_path, speed_path, robot))


def _for_nav2(layers: Layers, heading: int | None) -> Occupancy:
    cost = layers.cost[0].min(0) if heading is None else layers.cost[0, heading]
    return Occupancy.of_costs(layers.extent, cost, layers.observed, layers.obstacle)


def _write_map(yaml_path: Path, image_path: Path, values: Array, extent: Extent) -> None:
    """In `raw` mode, the only one in which a PGM holds both grades and unknown cells. -1 becomes 255."""
    Image.fromarray(values[::-1].view(np.uint8)).save(image_path, "PPM")
    place = {"resolution": float(extent.resolution_m), "origin": [*map(float, extent.origin_m), 0.0]}
    unused_but_required = {"negate": 0, "occupied_thresh": 0.99, "free_thresh": 0.0}
    _write_yaml(yaml_path, {"image": image_path.name, "mode": "raw"} | place | unused_but_required)


def _write_yaml(path: Path, content: dict[str, object]) -> None:
    path.write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), encoding="utf-8")


def _settings(map_path: str, speed_path: str, robot: LeggedRobot) -> dict[str, object]:
    """To be laid over a robot's own. They name no plugins, which would replace its obstacle layers."""

    def node(**parameters: object) -> dict[str, object]:
        return {"ros__parameters": parameters}

    def costmap(**more: object) -> dict[str, object]:
        x, y = robot.length_m / 2, robot.width_m / 2
        return node(
            footprint=str([[x, y], [x, -y], [-x, -y], [-x, y]]),
            trinary_costmap=False,
            track_unknown_space=True,
            lethal_cost_threshold=LETHAL,
            **more,
        )

    speed_filter = {
        "plugin": "nav2_costmap_2d::SpeedFilter",
        "filter_info_topic": "/speed_filter_info",
        "speed_limit_topic": "/speed_limit",
    }
    return {
        "map_server": node(yaml_filename=map_path),
        "global_costmap": {"global_costmap": costmap(filters=["speed_filter"], speed_filter=speed_filter)},
        "local_costmap": {"local_costmap": costmap()},
        "planner_server": node(GridBased={"allow_unknown": False}),
        "controller_server": node(speed_limit_topic="/speed_limit"),
        "speed_filter_mask_server": node(yaml_filename=speed_path, topic_name="/speed_filter_mask"),
        "speed_costmap_filter_info_server": node(
            type=1, filter_info_topic="/speed_filter_info", mask_topic="/speed_filter_mask", base=0.0, multiplier=1.0
        ),
    }
