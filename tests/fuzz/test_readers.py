"""Every reader of users' files gives back what was written, and answers any damage with a result or an `InputError`.

EPINAV_FUZZ_ROUNDS sets how many damaged copies each reader gets.
"""

import os
import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from epinav.core.airsim_settings import read_settings
from epinav.core.errors import InputError
from epinav.core.footholds import FootholdLog
from epinav.core.scan import SCAN_SHAPE
from epinav.formats import cmvae_dataset, foothold_log
from epinav.formats.airsim_recording import read_airsim_recording
from epinav.formats.dataset_file import read_dataset_facts
from epinav.formats.elevation_file import MapOptions, read_elevation
from epinav.formats.image_file import read_fitted_frame
from epinav.formats.log_file import read_log
from epinav.formats.log_tables import read_pose_table
from epinav.formats.pose_table import read_poses
from epinav.formats.posed_images import read_posed_images
from epinav.formats.robot_file import PRESETS, read_robot
from epinav.formats.sensor_log import LogOptions
from epinav.formats.table import read_table
from epinav.formats.track_file import BUNDLED_TRACK, read_track
from support.bags import writing_bag
from support.flight_logs import flight, pose_rows, write_merged, write_rows
from support.programs import ROOT
from support.terrain import Bag, level

ROUNDS = int(os.environ.get("EPINAV_FUZZ_ROUNDS", "25"))
PIXELS = np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8)
TOKENS = [b"", b"nan", b"-inf", b"1e308", b"1e-320", b"-1", b"0", b"9" * 400, b'"', b"\0", b"\r", b"\xff\xfe", b"#"]
TOKENS += [b",", b"\t", b"\n", b"[]", b"null", b"[" * 5000, "²".encode(), b"1_0", b"../", b"x" * 200_000]
WORDS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\xf8\x7f", b"\0\0\xc0\x7f", b"\1\0\0\0"]


def damaged(content, rng):
    """Half of the harm keeps every offset, so that it gets past a container to the values inside."""
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        match rng.choice(["byte", "byte", "word", "word", "value", "value", "value", "insert", "cut", "copy"]):
            case "byte":
                data[at : at + 1] = rng.randbytes(1)
            case "word":
                data[at : at + 4] = rng.choice(WORDS)
            case "value" if spans := [found.span() for found in re.finditer(rb"[-\w.]+", data)]:
                data[slice(*rng.choice(spans))] = rng.choice(TOKENS)
            case "insert":
                data[at:at] = rng.choice(TOKENS)
            case "cut":
                del data[at : rng.choice([len(data), at + 9])]
            case _:
                data[at:at] = data[other : other + 60]
    return bytes(data)


def text(content):
    return lambda path: path.write_text(content)


def picture(pixels):
    return lambda path: Image.fromarray(pixels).save(path)


def dataset(path):
    for name in "ab":
        picture(PIXELS)(path.parent / f"{name}.png")
    path.write_text("file,t,clip,x,y,z,qx,qy,qz,qw\na.png,0.1,1,1,2,3,0,0,0,1\nb.png,0.2,1,1.1,2,3,0,0,0,1\n")


def footholds(path):
    feet_m = np.array([[[0.2, 0.1, 0], [0.2, -0.1, 0], [-0.2, 0.1, 0], [-0.2, -0.1, 0]]])
    foothold_log.write_log(path, FootholdLog(np.zeros((1, *SCAN_SHAPE)), np.zeros((1, 3)), feet_m))


def bag(path, mcap=False):
    with writing_bag(path, mcap) as writer:
        writer.camera_info("/camera/camera_info", 8, 6, 5.0)
        for tick in range(1, 13):
            writer.imu("/imu", tick / 100, (0.0, 0.0, 9.8), (0.0, 0.0, 0.0))
            writer.pose("/pose", tick / 100, (tick / 50, 0.0, 1.0), (1.0, 0.0, 0.0, 0.0))
        for tick in (4, 8):
            writer.image("/camera/image", tick / 100, PIXELS)


def ros2_bag(path):
    """The storage file alone, which users name as often as its folder."""
    bag(folder := path.parent / "recorded", mcap=path.suffix == ".mcap")
    next(folder.glob(f"*{path.suffix}")).rename(path)


def ros2_folder(path):
    path.parent.rmdir()
    bag(path.parent)


def cloud(path):
    points_m = np.column_stack([level(12, 12).extent.centres_m(np.arange(144)), np.zeros(144)])
    Bag(path).link("/tf", "map", "body", (0.0, 0.0, 0.5), 0, 1.0).cloud(points_m, "body", 1.0).write()


def posed(path):
    images = read_posed_images(path)
    return [images.poses, *images.frames((6, 8, 3))]


def logged(path):
    log = read_log(path)
    return [log.imu.stamps_s, log.imu.specific_forces_mps2, log.poses.positions_m if log.poses else 0]


def heights(**options):
    return lambda path: [np.nan_to_num(read_elevation(path, MapOptions(**options)).values, posinf=np.inf)]


def places(track):
    return [gate.position_m for gate in track.gates]


AIRSIM_ROWS = "VehicleName TimeStamp POS_X POS_Y POS_Z Q_W Q_X Q_Y Q_Z ImageFile\nA 5 1 2 3 1 0 0 0 img_A_0_0_5.png\n"
FACTS = '{"camera": {"width_px": 8, "height_px": 6}, "landmark_size_m": [1, 2], "ranges": {"x": [0, 1]}}'
SCALED = heights(resolution=0.1, height_range=(0, 1))
# By file name: how to write a good one, and how to read it into numbers that must be finite.
READERS = {
    "track.csv": (text(BUNDLED_TRACK.read_text()), lambda path: places(read_track(path))),
    "gates.csv": (text("0,0,-2,0,0,0,1\n9,1,-3,0,0,0.6,0.8\n"), lambda path: places(read_track(path, "airsim"))),
    "views.csv": (text("x;y;yaw_deg\n1,5;2;30\n"), lambda path: [read_poses(path, ("x", "y", "yaw"))]),
    "poses.csv": (dataset, posed),
    "log.csv": (lambda path: write_merged(path, flight(0.3)[0]), logged),
    "truth.tum": (
        lambda path: write_rows(path, "# poses", pose_rows(flight(0.3)[0].poses), " "),
        lambda path: [read_pose_table(path, LogOptions()).positions_m],
    ),
    "airsim_rec.txt": (text(AIRSIM_ROWS.replace(" ", "\t")), lambda path: [read_airsim_recording(path).positions_m]),
    "cmvae.csv": (text("5 0.1 1.5 -1.5\n4 0 1.4 -1.2\n"), lambda path: [cmvae_dataset.read_gate_poses(path)]),
    "robot.toml": (text(PRESETS["go1"].read_text()), lambda path: [read_robot(path).length_m]),
    "dataset.json": (text(FACTS), lambda path: [read_dataset_facts(path.parent).landmark_size_m or 0]),
    "settings.json": (
        text((ROOT / "examples/airsim/settings.json").read_text()),
        lambda path: [each.spawn_m for each in read_settings(path.read_text(errors="replace"))],
    ),
    "frame.png": (picture(PIXELS), lambda path: [read_fitted_frame(path, (6, 8, 3))]),
    "frame.jpg": (picture(PIXELS), lambda path: [read_fitted_frame(path, (6, 8, 1))]),
    "map.png": (picture(PIXELS[..., 0].astype(np.uint16)), SCALED),
    "map.pgm": (picture(PIXELS[..., 0]), SCALED),
    "map.tif": (picture(PIXELS[..., 0] / np.float32(255)), heights(resolution=0.1)),
    "map.npy": (lambda path: np.save(path, np.zeros((4, 4))), heights(resolution=0.1)),
    "footholds.npz": (footholds, lambda path: [log.footholds_m for log in foothold_log.read_logs(path)]),
    "log.bag": (bag, logged),
    "images.bag": (bag, posed),
    "log.db3": (ros2_bag, logged),
    "log.mcap": (ros2_bag, logged),
    "images.mcap": (ros2_bag, posed),
    "metadata.yaml": (ros2_folder, lambda path: logged(path.parent)),
    "grid.bag": (lambda path: Bag(path).grid_map(level(4, 4)).write(), heights()),
    "cloud.bag": (cloud, heights(resolution=0.05)),
}


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    (write, read), path, refusals = READERS[name], tmp_path / name, 0
    write(path)
    assert read(path)
    good, failures = path.read_bytes(), {}
    for seed in range(ROUNDS):
        path.write_bytes(damaged(good, random.Random(seed)))
        try:
            assert all(np.isfinite(numbers).all() for numbers in read(path))
        except InputError:
            refusals += 1
        except Exception as error:
            failures.setdefault(repr(error)[:80], seed)
    assert not failures
    assert refusals, "the damage never reached the reader"


numbers = st.floats(-1e6, 1e6)


@given(
    arrays(float, st.tuples(st.integers(1, 5), st.just(3)), elements=numbers),
    st.permutations(range(3)),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_table_comes_back_however_it_was_saved(tmp_path_factory, values, order, delimiter, newline, encoding):
    path, rows = tmp_path_factory.getbasetemp() / "table.csv", [list("xyz"), *values.tolist()]
    path.write_bytes(newline.join(delimiter.join(str(row[at]) for at in order) for row in rows).encode(encoding))
    columns = read_table(path, ("x", "y", "z")).columns
    assert np.array_equal(np.column_stack([columns[name] for name in "xyz"]), values)


@given(arrays(np.uint16, st.tuples(st.integers(2, 9), st.integers(2, 9))), st.sampled_from(["png", "pgm", "tif"]))
def test_a_height_image_comes_back_with_its_top_row_last(tmp_path_factory, levels, suffix):
    picture(levels)(path := tmp_path_factory.getbasetemp() / f"heights.{suffix}")
    elevation = read_elevation(path, MapOptions(0.1, (-1, 1)))
    assert np.allclose(elevation.values, levels[::-1] / 32767.5 - 1, atol=1e-6)
