"""Our AirSim server, and flights through the adapter."""

import importlib.util
import json
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest

from epinav.core.camera import Camera
from epinav.core.scenario import Scenario
from epinav.core.sim_address import AIRSIM_VEHICLE, AirSimAddress
from epinav.core.track import Gate, Track
from epinav.core.vehicle import Command
from epinav.sim.airsim.link import Link
from epinav.sim.worlds import open_world
from epinav_services.airsim.level import default_settings
from epinav_services.airsim.options import Faults, Options
from epinav_services.airsim.server import AirSimServer
from support.programs import ROOT, needs

TRACK = Track((Gate(np.array([8.0, 1.0, 2.5]), 0.0), Gate(np.array([18.0, 3.0, 3.0]), 0.3)))
HOVER = Command(9.81, np.zeros(3))


def public(name):
    if not (path := ROOT.parent / "shared/data" / name).exists():
        pytest.skip(f"needs the public data {name}")
    return path


def official(package):
    needs(importlib.util.find_spec(package), f"{package}: run scripts/install-simulator-clients")
    return importlib.import_module(package)


def settings(**top):
    """The default ones, with the drone spawned at (8, 5) and turned."""
    parsed = json.loads(default_settings()) | top
    parsed["Vehicles"]["SimpleFlight"] |= {"X": 8, "Y": 5, "Z": 0, "Yaw": 30}
    return json.dumps(parsed)


@contextmanager
def airsim(*faults, **options):
    """The server gets `url`, and `requests`: every method and its arguments."""
    with AirSimServer(Options(faults=Faults(*faults), **{"settings": settings()} | options), port=0) as server:
        server.url, server.requests = f"airsim://127.0.0.1:{server.port}", []
        server.on_request = lambda *request: server.requests.append(request)
        server.drone = server.level.drone("")
        yield server


@contextmanager
def linked(server, **address):
    link = Link(replace(AirSimAddress.parse(server.url), **address))
    with closing(link.connection):
        yield link


def world_in(server, query="", track=TRACK, camera=Camera(), **scenario):  # noqa: B008
    return closing(
        open_world(Scenario(track, 1, camera=camera, sim=f"{server.url}?{query}", **scenario), AIRSIM_VEHICLE)
    )


def glide(world, seconds):
    """Tip forward and speed up along x. Returns each tick's readings."""
    ticks = []
    while (now_s := world.truth().stamp_s) < seconds:
        ticks.append(world.step(Command(10.3, np.array([0, 1.5 * (now_s < 0.2), 0]))))
    return ticks


def frames_of(ticks):
    return [frame for readings in ticks for frame in readings.frames]
