"""Isaac cannot run here, so what the publisher and the example use of it is looked up in its published source."""

import ast
import re
import sys
import zipfile
from functools import cache
from pathlib import Path

import pytest

from benchmarks.isaac_stand_in import StandIn
from epinav.client import IsaacLabPublisher
from support.programs import ROOT, needs
from support.servers import serving
from support.terrain import level

VERSIONS = [2, 3]
FROM_GYMNASIUM = {("ManagerBasedRLEnv", "unwrapped")}
EXAMPLE = ast.parse((ROOT / "examples/isaac_go2.py").read_text())
CONFIGURATIONS = {
    "cfg": "LocomotionVelocityRoughEnvCfg",
    "cfg.events": ("EventCfg", "EventsCfg"),
    "cfg.commands": "CommandsCfg",
    "cfg.commands.base_velocity": "UniformVelocityCommandCfg",
    "cfg.scene": "MySceneCfg",
    "scanner": "RayCasterCfg",
    "scanner.pattern_cfg": "GridPatternCfg",
    "scanner.offset": "OffsetCfg",
    "CameraCfg": "CameraCfg",
    "CameraCfg.OffsetCfg": "OffsetCfg",
    "env.unwrapped": "ManagerBasedRLEnv",
    "isaaclab.app.AppLauncher": "AppLauncher",
    "isaaclab.app.AppLauncher(args)": "AppLauncher",
}


@cache
def sources(version):
    """Text by module path, of the core package and the velocity tasks."""
    wheel = next(Path(sys.prefix, "isaaclab").glob(f"isaaclab-{version}.*.whl"), None)
    needs(wheel, "Isaac Lab's source: run scripts/install-simulator-clients")
    with zipfile.ZipFile(wheel) as archive:
        paths = {re.sub(r"^isaaclab/source/\w+/", "", name): name for name in archive.namelist()}
        wanted = r"isaaclab/.*\.pyi?|isaaclab_tasks/(utils/\w+|.*/velocity/(velocity_env_cfg|config/go2/\w+))\.pyi?"
        return {path: archive.read(name).decode() for path, name in paths.items() if re.fullmatch(wanted, path)}


@cache
def classes(version, name):
    texts = (text for text in sources(version).values() if re.search(rf"class {name}\b", text))
    nodes = (node for text in texts for node in ast.walk(ast.parse(text)))
    return [node for node in nodes if isinstance(node, ast.ClassDef) and node.name == name]


def members(version, name):
    """Of a class and its bases: methods, fields, inner classes, and what its methods set on self."""
    found = set()
    for node in (*classes(version, name), *classes(version, f"Base{name}")):  # in 3, a factory makes one of those
        for item in node.body:
            targets = getattr(item, "targets", [getattr(item, "target", item)])
            found |= {getattr(target, "name", getattr(target, "id", None)) for target in targets}
        stored = (each for each in ast.walk(node) if isinstance(each, ast.Attribute) and type(each.ctx) is ast.Store)
        found |= {each.attr for each in stored if ast.unparse(each.value) == "self"}
        for base in {ast.unparse(base) for base in node.bases} - {name, f"Base{name}"}:
            found |= members(version, base) if base.isidentifier() else set()
    return found


@pytest.mark.parametrize("version", VERSIONS)
def test_every_attribute_that_the_publisher_touches_is_isaacs(version):
    stand_in = StandIn(level(), version, live=0)
    with (
        serving("sim_bridge", warm=False) as bridge,
        IsaacLabPublisher(stand_in.env, bridge.address, camera="camera", scan_every=1) as publisher,
    ):
        publisher.close()
        publisher.wanted, publisher._commands = {0: True}, {0: (0.0, stand_in.robot.pose)}
        for change in (stand_in.step, stand_in.reset):
            change()
            publisher.step()
    touched = stand_in.touched - FROM_GYMNASIUM
    assert len(touched) >= 28
    assert {(kind, name) for kind, name in touched if name not in members(version, kind)} == set()
    assert "root_link_quat_x" not in members(version, "ArticulationData")


@pytest.mark.parametrize(("version", "order"), [(2, "(w, x, y, z)"), (3, "(x, y, z, w)")])
def test_the_stand_in_orders_quaternions_as_isaac_does(version, order):
    nodes = [*classes(version, "ArticulationData"), *classes(version, "BaseArticulationData")]
    (getter,) = (item for node in nodes for item in node.body if getattr(item, "name", "") == "root_link_quat_w")
    assert order in ast.get_docstring(getter)


@pytest.mark.parametrize("version", VERSIONS)
def test_every_setting_and_import_of_the_example_is_isaacs(version):
    used = set()
    for node in ast.walk(EXAMPLE):
        if isinstance(node, ast.Attribute):
            used.add((ast.unparse(node.value), node.attr))
        if isinstance(node, ast.Call):
            used |= {(ast.unparse(node.func), keyword.arg) for keyword in node.keywords}
    used = {(owner, name) for owner, name in used if owner in CONFIGURATIONS} - {
        ("cfg.scene", "map_scanner"),
        ("cfg.scene", "camera"),
    }
    assert len(used) >= 25
    for owner, name in used:
        kinds = CONFIGURATIONS[owner]
        assert any(name in members(version, kind) for kind in ([kinds] if isinstance(kinds, str) else kinds)), (
            owner,
            name,
        )
    for node in ast.walk(EXAMPLE):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("isaaclab"):
            package = [
                text for path, text in sources(version).items() if path.startswith(node.module.replace(".", "/"))
            ]
            assert any(re.search(rf"^(class|def) {node.names[0].name}\b", text, re.M) for text in package)
    everything = "".join(sources(version).values())
    assert ("def launch_simulation" in everything) == ("def add_launcher_args" in everything) == (version == 3)
    task = re.findall(r"Isaac-Velocity[\w-]+", ast.unparse(EXAMPLE))[3 - version]
    assert f'id="{task}"' in everything
