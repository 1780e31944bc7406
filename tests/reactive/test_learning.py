"""Datasets in the CM-VAE layout, and training."""

import json

import numpy as np
import pytest

from epinav.core.errors import InputError
from epinav.formats.cmvae_dataset import read_gate_images, read_gate_poses
from epinav.reactive.expert import expert_commands
from epinav.reactive.gate_pose import CAMERA, centres_of, pose_errors
from epinav.reactive.model import ReactiveModel
from epinav.reactive.reading import GateReader
from epinav.reactive.views import render_views
from support.command_line import refusal, run
from support.gate_pictures import picture_of, write_gate_folder

ROW = [3.5, -0.2, 1.6, -1.25]


@pytest.mark.parametrize(
    "text",
    [
        "3.5 -0.2 1.6 -1.25\n",
        "\ufeffr,theta,psi,phi\r\n3.5, -0.2, 1.6, -1.25,\r\n\r\n",
        "# one gate\n3.5e0\t-0.2\t1.6\t-1.25",
    ],
)
def test_the_table_is_read_as_people_save_it(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    assert read_gate_poses(tmp_path / "table.csv") == pytest.approx(np.array([ROW]))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3.5 -0.2 1.6", "expected four numbers"),
        ("3,5 -0,2 1,6 -1,25", "decimal points"),
        ("3.5,,1.6,-1.25", "theta is '', not a number"),
        ("#N/A -0.2 1.6 -1.25", "not a number"),
        ("nan -0.2 1.6 -1.25", "r is nan"),
        ("3.5 -11 92 -72", "radians"),
        ("3.5 -0.2 1.6 0.3", "where -pi/2 is head-on"),
    ],
)
def test_a_bad_row_is_named(tmp_path, line, cause):
    (tmp_path / "table.csv").write_text(f"3.5 -0.2 1.6 -1.25\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_gate_poses(tmp_path / "table.csv")


def test_images_pair_with_rows_in_the_order_of_their_numbers(tmp_path):
    write_gate_folder(tmp_path, 12)
    assert [path.stem for path in read_gate_images(tmp_path).paths] == [str(index) for index in range(12)]


def test_a_folder_that_cannot_be_trained_on_is_refused(capsys, tmp_path):
    write_gate_folder(tmp_path / "set", 5)
    assert "at least 20" in refusal(capsys, "train", tmp_path / "set", "--out", tmp_path / "model")
    (tmp_path / "set" / "images" / "3.png").unlink()
    assert "5 rows, but images holds 4" in refusal(capsys, "train", tmp_path / "set", "--out", tmp_path / "model")


def test_rendered_labels_point_at_the_gate():
    views = render_views(160, 0)
    views.mirror_half()
    misses_px = []
    for frame, (forward, left, up) in zip(views.frames.astype(int), centres_of(views.poses), strict=True):
        rows, columns = np.nonzero(frame[..., 0] > 2.5 * frame[..., 1:].max(-1))
        if 2.5 < forward < 6 and max(abs(left), abs(up)) < 0.5 * forward and len(rows) > 20:
            labelled_px = 31.5 - CAMERA.focal_px * np.array([up, left]) / forward
            misses_px.append(np.linalg.norm(labelled_px - np.median([rows, columns], 1)))
    assert len(misses_px) > 10 and np.median(misses_px) < 3  # other gates in view pull the red pixels aside


def test_the_expert_arrives_on_the_gates_axis():
    position_m, axis = np.array([-6.0, 3.0, -2.0]), np.array([1.0, 0, 0])
    while position_m[0] < 0:
        position_m += 0.02 * expert_commands(-position_m, axis)[:3]
    assert np.abs(position_m[1:]).max() < 0.1


def test_training_on_a_folder_gives_a_model_that_reads_gates(capsys, tmp_path):
    poses, out = write_gate_folder(tmp_path / "set", 200), tmp_path / "model"
    manifest = json.loads(run(capsys, "train", tmp_path / "set", "--minutes", 0.3, "--out", out, "--json"))
    assert (manifest["kind"], manifest["training"]["images"]) == ("reactive", 180)
    assert "Latent traversals" in (out / "report.html").read_text()
    reader = GateReader(ReactiveModel(out))
    read = np.array([reader.read(picture_of(centre_m, seed=999)).pose for centre_m in centres_of(poses[:30])])
    guessed = np.tile(poses.mean(0), (30, 1))
    assert np.median(pose_errors(read, poses[:30])[0]) < 0.7 * np.median(pose_errors(guessed, poses[:30])[0])
