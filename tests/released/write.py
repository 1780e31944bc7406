"""Keep what the installed epinav writes, and what it makes of it, for later releases to open.

Usage, from tests/ at a release: python released/write.py released/COMMIT.tar.xz [PART...]
"""

import json
import os
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import redis
from PIL import Image

from epinav import models as model_package
from epinav.client import CostmapClient
from epinav.core.grid import Extent, Grid
from epinav.core.scenario import Scenario
from epinav.core.track import Gate
from epinav.models.folder import Model
from epinav.reports.run_folder import race_into
from epinav.rpc.sensing import write_fix, write_motion, write_sighting
from epinav.rpc.values import write_belief, write_landmark
from epinav.runs.local import local_parts
from epinav.runs.setup import RaceSetup
from epinav.v1 import filter_pb2, filter_pb2_grpc
from support.programs import Redis, eventually
from support.scenes import GATE, HOVERING, first_gates, fix, sighting, still
from support.servers import channel_to, serving


def epinav(line, keep_as=None):
    """Readings are kept with their command, which the tests give again."""
    printed = subprocess.run([sys.executable, "-m", "epinav", *line.split()], check=True, stdout=subprocess.PIPE).stdout
    if keep_as:
        Path(f"{keep_as}.json").write_text(json.dumps({"command": line.split(), "printed": json.loads(printed)}))


def models():
    for manifest in Path(model_package.__file__).parent.glob("bundled/*/manifest.json"):
        Path("models", manifest.parent.name).mkdir(parents=True)
        shutil.copy(manifest, Path("models", manifest.parent.name))


def race():
    class AfterAFewTicks(threading.Event):
        asked = 0

        def is_set(self):
            self.asked += 1
            return self.asked > 5

    setup = RaceSetup(Scenario(first_gates(1), laps=1), Model())
    Path("race").mkdir()
    race_into(Path("race"), setup, local_parts(setup), AfterAFewTicks(), lambda *_: None)


def stored():
    """Redis after a robot has flown for a second, with the requests that it sent and the last answer."""
    gates, model, requests = [Gate(GATE.position_m + 0.1, 0.02, position_sd_m=0.15, yaw_sd_rad=0.05)], Model(), []
    opening = {"robot_id": "r1", "owner": "the owner", "start": write_belief(HOVERING)}
    requests.append(filter_pb2.TrackRequest(opening=opening | {"landmarks": map(write_landmark, gates)}))
    for tick in range(1, 51):
        batch = {"sequence": tick, "motions": [write_motion(still(tick / 50))]}
        batch["fixes"] = [write_fix(fix(tick / 50, offset_m=(0.05, 0, 0)))] * (tick == 5)
        batch["sightings"] = [write_sighting(sighting(model, tick / 50))] * (tick % 2)
        requests.append(filter_pb2.TrackRequest(batches=[batch]))
    with tempfile.TemporaryDirectory() as scratch, Redis(Path(scratch)) as store:
        with serving("costmap", redis_url=store.url) as server, CostmapClient(server.address) as client:
            client.put_map(gates)
            if hasattr(client, "put_elevation"):
                client.put_elevation(Grid(Extent((0.0, 0.0), 0.05, 20, 30), np.eye(20, 30, dtype=np.float32) / 8))
        with serving("filter", redis_url=store.url) as server:
            sent = queue.SimpleQueue()
            answers = filter_pb2_grpc.FilterServiceStub(channel_to(server)).Track(iter(sent.get, None))
            for request in requests:
                sent.put(request)
                last = next(answers)
            sent.put(None)
            list(answers)
        values = redis.from_url(store.url)
        eventually(lambda: values.get("epinav:filter:r1"))
        kept = {"redis": {key.decode(): values.get(key).hex() for key in values.scan_iter()}}
    kept |= {"requests": [each.SerializeToString().hex() for each in requests], "last": last.SerializeToString().hex()}
    Path("stored.json").write_text(json.dumps(kept))


def scene():
    """A model of format 2, of a spot of light whose place in the picture is x and y."""
    with tempfile.TemporaryDirectory() as data:
        rng, rows = np.random.default_rng(0), ["file,x,y"]
        for number, place_m in enumerate(rng.uniform(1, 7, (1500, 2))):
            squared = ((np.mgrid[:8, :8] - place_m[::-1, None, None]) ** 2).sum(0)
            pixels = 30 + 190 * np.exp(-squared / 6) + rng.normal(0, 4, (8, 8))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(f"{data}/{number}.png")
            rows.append("{}.png,{:.4f},{:.4f}".format(number, *place_m))
        Path(data, "poses.csv").write_text("\n".join(rows) + "\n")
        epinav(f"train {data} --steps 400 --out scene")
        shutil.copy(f"{data}/0.png", "spot.png")
    Path("places.csv").write_text("x,y\n4,4\n1.5,6\n8,4\n")
    epinav("perceive --model scene spot.png --json", "scene-perceive")
    epinav("uncertainty --model scene places.csv --json", "scene-uncertainty")


def dataset():
    epinav("collect --count 2 --size 32 24 --out dataset")


def replay():
    epinav("replay race --model epistemic --out replay")


def campaign():
    Path("short.csv").write_text("x,y,z,yaw\n0,0,2,0\n")
    epinav("campaign race --track short.csv --no-camera --seeds 1 --brief --out campaign --json", "campaign")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (models, race, stored, scene, dataset, replay, campaign)}
    archive = Path(sys.argv[1].removesuffix(".tar.xz")).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or parts:
            parts[name]()
        for page in Path().rglob("report.html"):  # they are large, and nothing reads them
            page.write_text("")
        shutil.make_archive(str(archive), "xztar")
