"""From a dataset, and perhaps the user's own network, to a model folder."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from epinav.core.dataset import Dataset, Shots, StoredShots
from epinav.core.geometry import Array
from epinav.models.bundle import write_bundle
from epinav.models.field import UncertaintyField
from epinav.models.folder import DATA_FILE, FIELD_FILE, GENERATOR_FILE, NETWORKS_FILE, PERCEPTION_FILE, Model
from epinav.models.manifest import Calibration, Manifest, Training
from epinav.perception import network_fit
from epinav.perception.drift_fit import fit_drift
from epinav.perception.evidence import Measurements, gate_evidence, scene_evidence, trusted_domain
from epinav.perception.export import to_onnx
from epinav.perception.field_fit import Errors, fit_field
from epinav.perception.frame_check import fit_limits
from epinav.perception.frozen import FrozenNetwork
from epinav.perception.gap_closing import close_gap
from epinav.perception.generator import Generator
from epinav.perception.networks import stored_networks
from epinav.perception.novelty import Novelty
from epinav.perception.optimise import evaluate
from epinav.perception.regrain import Regrained
from epinav.perception.schedule import Effort, Schedule, Share, StageProgress
from epinav.perception.study import Study
from epinav.perception.unseen import Reader
from epinav.perception.verdict import Assessment, spread_of

__all__ = ["Effort", "Frozen", "Trained", "train", "train_and_assess"]

_OWN_SHARES = {
    "generator": Share(0.25, 0.17),
    "pose network": Share(1, 0.52),
    "auxiliary network": Share(0.15, 0.13),
    "variance head": Share(0.05, 0.01, 200),
    "uncertainty field": Share(0.5, 0.17, 600),
}
_FROZEN_SHARES = {
    "generator": Share(0.4, 0.3),
    "auxiliary network": Share(0.2, 0.2),
    "closing the gap": Share(0.2, 0.3),
    "uncertainty field": Share(0.5, 0.2, 600),
}
_READING_SHARE, _MOST_READING_S = 0.06, 120.0
"""Of the whole time, for reading real frames, and as much again for generated ones."""
_TESTING_S, _CLIPS_S = 20.0, 5.0
_MOST_GENERATED_BYTES, _MOST_CLIP_FRAMES, _MOST_LIMIT_FRAMES = 500 << 20, 4000, 8000
_FIELD_DETAIL = 0.7
"""A scene's field is this fine, beside its images."""


@dataclass(frozen=True, eq=False)
class Frozen:
    """The user's network and its ONNX graph, with the dataset at the size that it is to be given."""

    network: FrozenNetwork
    graph: bytes
    dataset: Dataset


@dataclass(frozen=True, eq=False)
class Trained:
    """`assessment` is of the test split, whose rows are `testing`."""

    model: Model
    assessment: Assessment
    testing: Array


@dataclass(frozen=True, eq=False)
class _Networks:
    read: Reader
    generator: Generator
    measured: Measurements
    files: dict[str, bytes]


def train(
    dataset: Dataset, folder: Path, effort: Effort, seed: int = 0, on_progress: StageProgress = lambda *_: None
) -> Model:
    """Train every part of a model and write it to `folder`, which must exist."""
    return train_and_assess(dataset, folder, effort, seed, on_progress).model


def train_and_assess(
    dataset: Dataset,
    folder: Path,
    effort: Effort,
    seed: int = 0,
    on_progress: StageProgress = lambda *_: None,
    frozen: Frozen | None = None,
    scratch: Path | None = None,
) -> Trained:
    """As `train`, or around a `frozen` network. It resumes from what an interrupted run left in `scratch`."""
    schedule = Schedule(effort, _FROZEN_SHARES if frozen else _OWN_SHARES, on_progress, scratch)
    study = Study(dataset, schedule, seed, is_hurried=frozen is not None or effort.minutes < math.inf)
    served = frozen.dataset if frozen else dataset
    shots = StoredShots(served.shots.frames, study.shots.poses)
    reading_s = min(60 * effort.minutes * _READING_SHARE, _MOST_READING_S)
    networks = _around(study, frozen, shots, reading_s) if frozen else _own(study, reading_s)
    weights, without_cycle = _field(study, networks, reading_s)
    on_progress("saving", 0)
    assessment, testing = _tested(study, networks.read, shots, weights)
    clips = _clip_errors(study, networks.read, served, shots)
    manifest = Manifest(
        **_described(served, study.origin),
        conventions=frozen.network.conventions if frozen else None,
        drift=fit_drift(study.space, assessment.field, clips, networks.measured.fitting),
        frame_limits=fit_limits(shots.frames[row][0] for row in study.splits.training[:_MOST_LIMIT_FRAMES, None]),
        training=Training(
            dataset=dataset.name,
            images=len(shots),
            steps=effort.steps,
            seed=seed,
            minutes=round(schedule.spent_s / 60, 1),
            device=study.device.type,
        ),
        accuracy=assessment.accuracy(),
        calibration=_calibration(assessment, shots.poses, without_cycle),
        sha256={},
    )
    write_bundle(folder, manifest, _files(study, networks, weights, has_generator=not (frozen and without_cycle)))
    on_progress("saving", 1)
    model = Model(folder, allow_failed=True)
    assessment = dataclasses.replace(assessment, field=model.field, poses=served.shots.poses[testing])
    return Trained(model, assessment, testing)


def _own(study: Study, reading_s: float) -> _Networks:
    generator, shots = study.fit_generator(), study.shots
    count = min(len(shots) // 5, _MOST_GENERATED_BYTES // math.prod(study.domain.frame_shape))
    some_poses = shots.poses[study.draws[:count]]
    generated = Shots(evaluate(generator, some_poses, study.device), some_poses)
    stage = study.schedule.stage("pose network")
    network = network_fit.fit_pose_network(study.domain, shots, generated, *stage, study.draws, study.device)
    del generated
    read = study.reader(network)
    measured, _ = study.measure(read, shots, study.affordable(read, shots, reading_s))
    held_out = shots[study.splits.fitting[: min(len(measured.fitting.poses), count)]]
    errors, budget = measured.fitting.errors[: len(held_out)], study.schedule.stage("variance head")[0]
    baseline = network_fit.fit_variance_head(network, held_out, errors, budget)
    graph = to_onnx(baseline, torch.tensor(held_out.frames[:2]), "frames", ["poses", "learned_sds"])
    files = {PERCEPTION_FILE: graph, NETWORKS_FILE: stored_networks(baseline, generator)}
    return _Networks(read, generator, measured, files)


def _around(study: Study, frozen: Frozen, shots: StoredShots, reading_s: float) -> _Networks:
    def read(frames: Array) -> Array:
        return np.asarray(frozen.network(frames) - study.origin)

    generator = study.fit_generator()
    fresh = StoredShots(Regrained(shots.frames, study.splits.training, study.rng), shots.poses)
    measured, auxiliary = study.measure(read, fresh, study.affordable(read, fresh, reading_s))
    close_gap(generator, auxiliary.network, read, study.shots, study.draws, *study.schedule.stage("closing the gap"))
    return _Networks(read, generator, measured, {PERCEPTION_FILE: frozen.graph})


def _field(study: Study, networks: _Networks, reading_s: float) -> tuple[dict[str, Array], str]:
    """Its weights, and why the cycle has no part in it, if it has none."""
    cycle, domain = study.cycle(networks.generator, networks.read), study.domain
    fault = study.generator_fault(networks.generator, cycle, networks.measured.fitting)
    count = study.affordable(lambda frames: cycle(study.shots.poses[: len(frames)]), study.shots, reading_s)
    if study.space.is_sight:
        gather, detail = gate_evidence, None
    else:
        gather, detail = scene_evidence, _FIELD_DETAIL * (study.detail / ((domain.upper - domain.lower) / 2))
    evidence = gather(domain, networks.measured, None if fault else cycle, count, study.rng)
    return fit_field(trusted_domain(domain), evidence, detail, *study.schedule.stage("uncertainty field")), fault


def _clip_errors(study: Study, read: Reader, dataset: Dataset, shots: StoredShots) -> list[Errors]:
    """Along the dataset's own clips, and the held-out blocks of its videos."""
    blocks, errors = study.splits.blocks, []
    held_out = np.sort(study.splits.fitting)
    stretches = np.split(held_out, np.flatnonzero(np.diff(blocks[held_out])) + 1)
    clips = [(StoredShots(clip.frames, clip.poses - study.origin), np.arange(len(clip))) for clip in dataset.clips]
    frames_left = min(study.affordable(read, shots, _CLIPS_S), _MOST_CLIP_FRAMES)
    for source, rows in [*clips, *((shots, rows) for rows in stretches if len(rows) > 1)]:
        errors.append(study.errors(read, rows, source))
        if (frames_left := frames_left - len(rows)) <= 0:
            break
    return errors


def _tested(study: Study, read: Reader, shots: StoredShots, weights: dict[str, Array]) -> tuple[Assessment, Array]:
    """The field against the test split, and the rows of it that there was time for."""
    trusted, rows = trusted_domain(study.domain), study.splits.testing[: study.affordable(read, shots, _TESTING_S)]
    field, tested = UncertaintyField(weights, trusted.lower, trusted.upper), study.errors(read, rows, shots)
    return Assessment(study.space, field, tested.poses, tested.errors, study.splits.blocks[rows]), rows


def _calibration(assessment: Assessment, every_pose: Array, without_cycle: str) -> Calibration:
    failures = assessment.failures()
    if assessment.is_guessing(spread_of(assessment.space, every_pose)):
        failures += ("it reads held-out images no better than a guess",)
    return Calibration(failures=failures, without_cycle=without_cycle, rms_error=assessment.rms_error.tolist())


def _files(study: Study, networks: _Networks, weights: dict[str, Array], has_generator: bool) -> dict[str, bytes]:
    novelty = networks.measured.novelty
    files = networks.files | {
        FIELD_FILE: safetensors.numpy.save(weights),
        DATA_FILE: Novelty(novelty.metric, novelty.poses + study.origin, novelty.usual).stored(),
    }
    if has_generator:
        example = torch.tensor(study.shots.poses[:2]).float()
        files[GENERATOR_FILE] = to_onnx(networks.generator, example, "poses", ["frames"])
    return files


def _described(dataset: Dataset, origin: Array) -> dict[str, Any]:
    wanted, trusted = dataset.domain, trusted_domain(dataset.domain)
    return {
        "pose_axes": wanted.space.axes,
        "level": wanted.space.level,
        "trusted_lower": trusted.lower.tolist(),
        "trusted_upper": trusted.upper.tolist(),
        "wanted_lower": wanted.lower.tolist(),
        "wanted_upper": wanted.upper.tolist(),
        "origin": origin.tolist(),
        "camera": wanted.camera,
        "channels": wanted.channels,
        "landmark_size_m": wanted.landmark_size_m,
    }
