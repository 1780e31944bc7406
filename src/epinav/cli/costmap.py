"""`epinav costmap`"""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from epinav.cli import terrain_options as options
from epinav.cli.common import JsonOption, OverwriteOption, progress
from epinav.core.errors import InputError

if TYPE_CHECKING:
    from epinav.terrain.costmap import Costmap


def costmap(
    elevation_map: Annotated[
        Path,
        typer.Argument(metavar="MAP", help="A height image, a .npy array, or a ROS bag of GridMaps or point clouds."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.yaml", help="The Nav2 map. The other files go beside it.")],
    resolution: options.Resolution = None,
    height_range: options.HeightRange = None,
    velocity: Annotated[
        tuple[float, float, float], typer.Option(metavar="VX VY WZ", help="The command, in the robot's own frame.")
    ] = (0.5, 0.0, 0.0),
    heading: Annotated[
        int | None, typer.Option(metavar="DEG", help="Costs for one heading, a multiple of 45. [default: the best]")
    ] = None,
    cost: options.Cost = "epistemic",
    weight: options.Weight = 1.0,
    quick: Annotated[
        bool, typer.Option("--quick", help="Run the model at one cell in five, and let neighbours share it.")
    ] = False,
    robot: options.Robot = "go1",
    model: options.FootholdModelName = "broad",
    origin: options.Origin = None,
    unknown_value: options.UnknownValue = None,
    topic: options.Topic = None,
    layer: options.Layer = None,
    frame: options.Frame = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn an elevation map into a Nav2 map, a speed mask, Nav2's settings and a picture, for a legged robot."""
    from epinav.core.legged import CostSettings
    from epinav.formats.elevation_file import MapOptions, read_elevation
    from epinav.formats.robot_file import read_robot

    if heading is not None and heading % 45:
        raise InputError(f"--heading must be a multiple of 45 degrees, got {heading}")
    settings = CostSettings((velocity,), cost, weight, read_robot(robot), quick)
    paths = _free_paths(out, elevation_map, overwrite)
    with progress() as show:
        show("Reading the map", 0)
        given = MapOptions(resolution, height_range, origin, unknown_value, topic, layer, frame)
        elevation = read_elevation(elevation_map, given)
        from epinav.terrain.costmap import Costmap
        from epinav.terrain.model import FootholdModel

        made = Costmap(elevation, settings, FootholdModel(model), lambda done: show("Working out costs", done))
        show("Writing", 1)
        index = None if heading is None else heading // 45 % 8
        _write(made, paths, index)
    _print(made, paths, index, as_json)


def _free_paths(out: Path, source: Path, overwrite: bool) -> dict[str, Path]:
    from epinav.formats.nav2_map import paths_beside

    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--out must name a .yaml file, got {out}")
    if out.parent.is_file():
        raise InputError(f"{out.parent} is a file, not a folder")
    paths = paths_beside(out) | {"picture": out.with_suffix(".png")}
    # The usual names collide: stairs.png makes stairs.yaml.
    if source.exists() and paths["picture"].exists() and paths["picture"].samefile(source):
        paths["picture"] = out.with_name(f"{out.stem}_picture.png")
    for path in (path for path in paths.values() if path.exists()):
        if source.exists() and (path.samefile(source) or (source.is_dir() and path.name == "metadata.yaml")):
            raise InputError(f"{path} is the map itself: give --out another name")
        if path.is_dir() or not overwrite:
            raise InputError(f"{path} exists: give --out another name" + ", or add --overwrite" * path.is_file())
    return paths


def _write(made: Costmap, paths: dict[str, Path], heading: int | None) -> None:
    """Earlier files are replaced only once all the new ones are whole."""
    from epinav.formats.nav2_map import write_nav2
    from epinav.reports.terrain_plots import costmap_sheet

    home = paths["map"].parent
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="unfinished-", dir=home) as staging:
        write_nav2(Path(staging, paths["map"].name), made.layers, made.settings.robot, heading, home)
        sheet = costmap_sheet(made.elevation, made.layers, made.settings, heading)
        sheet.savefig(Path(staging, paths["picture"].name), pil_kwargs={"compress_level": 3})
        for path in paths.values():
            Path(staging, path.name).replace(path)


def _print(made: Costmap, paths: dict[str, Path], heading: int | None, as_json: bool) -> None:
    layers = made.layers
    uncertainty = layers.typical_uncertainty(heading)
    shares = {
        "unknown": float((~layers.observed).mean()),
        "obstacle": float((layers.observed & layers.obstacle).mean()),
        "unfamiliar": float((layers.observed & ~layers.obstacle & (uncertainty > 1)).mean()),
    }
    extent, files = layers.extent, {name: str(path.resolve()) for name, path in paths.items()}
    if as_json:
        print(json.dumps(vars(extent) | {f"{name}_share": share for name, share in shares.items()} | {"files": files}))
    else:
        described = ", ".join(f"{share:.1%} {name}" for name, share in shares.items())
        print(f"{extent.columns} x {extent.rows} cells of {extent.resolution_m:g} m: {described}")
        print(f"Map: {files['map']}\nSpeed mask: {files['speed']}\nNav2 settings: {files['settings']}")
        print(f"Picture: {files['picture']}")
    options.note_strange_commands(made.settings, made.model)
