"""An elevation map from a ROS 1 or ROS 2 bag: its last GridMap, or all of its point clouds."""

from __future__ import annotations

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rosbags.highlevel import AnyReader

from epinav.core.errors import InputError
from epinav.core.grid import Grid
from epinav.core.grid_map import read_grid_map
from epinav.formats import grid_map, point_cloud
from epinav.formats.bag import messages, open_bag
from epinav.formats.transforms import TF_TYPE, Transforms

if TYPE_CHECKING:
    from epinav.formats.elevation_file import MapOptions


def read_bag(path: Path, options: MapOptions) -> Grid:
    with open_bag(path, grid_map.types()) as bag:
        topic, kind = _choose_topic(bag, options.topic)
        if kind == grid_map.TYPE:
            options.allow("a GridMap, which has its own scale and place", "topic", "layer")
            return read_grid_map(_last(bag, topic), options.layer or "elevation")
        options.allow("point clouds", "topic", "resolution", "height_range", "frame")
        tf_topics = [name for name, info in bag.topics.items() if info.msgtype == TF_TYPE]
        transforms = Transforms({name: messages(bag, name) for name in tf_topics})
        clouds = (point_cloud.points_in(cloud, transforms, options.frame) for cloud in messages(bag, topic))
        return point_cloud.rasterise(clouds, options.resolution, options.height_range)


def _choose_topic(bag: AnyReader, wanted: str | None) -> tuple[str, str]:
    """GridMaps come before point clouds, since they are what a mapper made of them."""
    by_kind = {
        kind: [name for name, info in bag.topics.items() if info.msgtype == kind and info.msgcount]
        for kind in (grid_map.TYPE, point_cloud.TYPE)
    }
    for kind, names in by_kind.items():
        found = [name for name in names if wanted is None or name.lstrip("/") == wanted.lstrip("/")]
        if len(found) > 1:
            raise InputError(f"choose with --topic from {', '.join(found)}")
        if found:
            return found[0], kind
    usable = ", ".join(name for names in by_kind.values() for name in names)
    if usable:
        raise InputError(f"it has no map on {wanted}: choose with --topic from {usable}")
    raise InputError(
        f"it has no GridMap or PointCloud2 message; its topics are {', '.join(bag.topics)[:300] or 'none'}"
    )


def _last(bag: AnyReader, topic: str) -> Any:
    last = deque(messages(bag, topic), maxlen=1)
    if not last:
        raise InputError(f"{topic} has no message")
    return last[0]
