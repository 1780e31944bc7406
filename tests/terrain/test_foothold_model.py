import json

import numpy as np
import pytest
import torch

from benchmarks import familiarity
from epinav.core.errors import InputError
from epinav.core.footholds import FootholdLog
from epinav.formats.foothold_log import read_logs, write_log
from epinav.sim.legged.collect import SYLLABUSES, collect
from epinav.terrain.ensemble import ensemble_of
from epinav.terrain.model import FootholdModel, predict
from epinav.terrain.network import EnsembleNetwork
from epinav.terrain.scan_inputs import filled, input_matrix
from support.command_line import refusal, run

BROAD = SYLLABUSES["broad"]


@pytest.fixture(scope="module")
def walked():
    return FootholdLog.joined(collect(BROAD, 700, seed=900))


def test_the_bundle_predicts_new_walks_within_its_intervals(walked):
    model = FootholdModel()
    said = model.predict(walked.scans_m, walked.commands)
    errors_m = said.footholds_m - walked.footholds_m
    assert np.median(np.linalg.norm(errors_m, axis=2)) < 0.03
    assert 0.9 < np.mean(np.abs(errors_m) < 1.96 * said.aleatoric_sds_m) < 0.99
    assert np.mean(said.uncertainty_m > model.manifest.threshold_m) < 0.05


def test_the_bundle_knows_what_it_was_not_shown():
    rng, seeds = np.random.default_rng(0), range(900, 918)
    known, unknown = familiarity.familiar_scans(BROAD, seeds), familiarity.unfamiliar_scans(["gaps", "boards"], seeds)
    usual, strange = (familiarity.commands(BROAD, 1800, familiar, rng) for familiar in (True, False))
    calm, *others = (
        FootholdModel().predict(scans.reshape(-1, 6, 17), commands).uncertainty_m
        for scans, commands in ((known, usual), (unknown, usual), (known, strange))
    )
    assert min(familiarity.auroc(calm, other) for other in others) > 0.9


@pytest.mark.parametrize("scan_input", ["near", "pooled"])
def test_torch_and_the_onnx_graph_hold_the_same_network(walked, scan_input):
    matrix, log = input_matrix(scan_input), walked[:40]
    network = EnsembleNetwork(len(matrix), np.array([BROAD.least_command, BROAD.most_command]), np.arange(12) / 10)
    samples = torch.tensor(np.vstack([matrix @ filled(log.scans_m).T, log.commands.T]))
    (means,), corrections = network.base(samples).detach(), network.members(samples).detach()[:, :12]
    said = predict(ensemble_of(network.exported(), scan_input), log.scans_m, log.commands)
    assert np.allclose(means.T.reshape(-1, 4, 3)[..., :2], said.footholds_m[..., :2], atol=1e-5)
    assert np.allclose(corrections.var(0, correction=0).mean(0).sqrt(), said.uncertainty_m, atol=1e-5)


def test_a_wholly_unknown_scan_gives_nan_and_spoils_no_other():
    scans_m = np.stack([np.full((6, 17), np.nan), np.zeros((6, 17))])
    for values in vars(FootholdModel().predict(scans_m, np.zeros((2, 3)))).values():
        assert np.isnan(values[0]).all() and np.isfinite(values[1]).all()


def test_pooling_hides_a_narrow_gap_and_the_near_input_does_not():
    scan_m = np.zeros((6, 17))
    scan_m[:, 7] = -0.15
    assert np.ptp(input_matrix("pooled") @ scan_m.ravel()) == pytest.approx(0.05)
    assert np.ptp(input_matrix("near") @ scan_m.ravel()) == pytest.approx(0.15)


def test_a_user_trains_on_their_own_logs_and_maps_with_the_result(capsys, tmp_path, walked):
    (tmp_path / "logs").mkdir()
    write_log(tmp_path / "logs/monday.npz", walked)
    manifest = json.loads(
        run(capsys, "train", tmp_path / "logs", "--minutes", 0.05, "--out", tmp_path / "mine", "--json")
    )
    assert manifest["accuracy"]["median_error_m"] < 0.05
    assert (tmp_path / "mine/report.html").exists()
    np.save(tmp_path / "map.npy", np.zeros((30, 30)))
    run(
        capsys,
        "costmap",
        tmp_path / "map.npy",
        "--resolution",
        0.1,
        "--model",
        tmp_path / "mine",
        "--out",
        tmp_path / "m.yaml",
    )
    write_log(tmp_path / "logs/monday.npz", walked[:50])
    assert "needs 1000 samples" in refusal(capsys, "train", tmp_path / "logs", "--out", tmp_path / "small")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("scans_m", lambda scans: scans.transpose(0, 2, 1), "shape"),
        ("scans_m", lambda scans: 0.3 - scans, "one datum"),
        ("footholds_m", lambda feet: feet[:, [1, 0, 3, 2]], "order FL, FR"),
        ("footholds_m", lambda feet: 100 * feet, "in metres"),
        ("commands", lambda commands: commands * np.nan, "finite"),
        ("commands", lambda commands: commands.astype(object), "not a NumPy archive of numbers"),
    ],
)
def test_a_log_with_other_conventions_is_refused(tmp_path, walked, name, change, cause):
    np.savez(tmp_path / "log.npz", **(vars(walked) | {name: change(getattr(walked, name))}))
    with pytest.raises(InputError, match=cause):
        read_logs(tmp_path)
