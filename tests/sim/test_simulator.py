import time

import numpy as np
import pytest

from epinav.core.camera import Camera
from epinav.core.scenario import Scenario
from epinav.core.track import Gate, Track
from epinav.core.vehicle import Command, Vehicle
from epinav.sim.gate_views import COVERAGES, SPACE, sample_poses
from epinav.sim.plant import PHYSICS_HZ, Disturbances, Plant
from epinav.sim.renderer import Renderer
from epinav.sim.scenery import random_scenery
from epinav.sim.simulator import Simulator
from support.scenes import GATE, first_gates, fly

HOVER, CALM = Command(9.81, np.zeros(3)), Disturbances(0.0, 0.0)


def calm_plant():
    return Plant(Vehicle(), CALM, GATE, np.random.default_rng(0))


def test_the_plant_has_drag_and_lag():
    plant = calm_plant()
    plant.state[3] = 4.0
    plant.advance(PHYSICS_HZ)
    assert plant.state[3] == pytest.approx(4 * np.exp(-0.3), rel=1e-3)
    plant.command(Command(9.81, np.array([0, 0, 50.0])))
    assert plant.advance(round(0.03 * PHYSICS_HZ))[-1, -1] == pytest.approx(2.0 * (1 - np.exp(-1)))


def test_gusts_have_their_size():
    plant = Plant(Vehicle(drag_per_s=0.0), Disturbances(mass_error_sd=0), GATE, np.random.default_rng(0))
    assert plant.advance(300 * PHYSICS_HZ)[:, 10:12].std() == pytest.approx(0.5, rel=0.1)


def test_sensors_have_their_rates_noise_and_delay():
    world = Simulator(Scenario(Track((GATE,))), disturbances=CALM)
    readings = [world.step(HOVER) for _ in range(250)]
    motions = [motion for batch in readings for motion in batch.motions]
    delays_s = [batch.stamp_s - frame.stamp_s for batch in readings for frame in batch.frames]
    assert (len(motions), len(delays_s), sum(len(batch.fixes) for batch in readings)) == (1000, 148, 50)
    assert 0.04 - 1e-9 <= min(delays_s) <= max(delays_s) < 0.06
    assert np.allclose(np.std([m.specific_force_mps2 for m in motions], 0), 0.06 * 200**0.5, rtol=0.1)
    assert np.allclose(np.std([m.body_rate_radps for m in motions], 0), 0.01 * 200**0.5, rtol=0.1)


def test_there_is_no_gps_from_7_to_2_m_before_a_gate(model):
    fixed_m = []

    def note(tick, truth, scorer):
        if tick.readings.fixes and scorer.progress.next_gate:
            fixed_m.append(-scorer.progress.next_gate.to_local(truth.state[:3])[0])

    fly(model, first_gates(3), [note], camera=None)
    assert min(fixed_m) < 2 < 7 < max(fixed_m)
    assert not any(2 <= distance_m <= 7 for distance_m in fixed_m)


def test_in_real_time_the_world_does_not_wait():
    world = Simulator(Scenario(Track((GATE,)), camera=None, realtime=True))
    world.step(HOVER)
    time.sleep(0.2)
    assert world.step(HOVER).stamp_s >= 0.2


def test_every_gate_is_drawn_where_a_pinhole_puts_it():
    camera, scenery = Camera(), random_scenery(np.random.default_rng(0))

    def render(gates):
        return Renderer(camera, gates, scenery).render(np.array([0, 0, 2.0]), np.eye(3), np.random.default_rng(0))

    gates = [Gate(np.array([8.0, 3.0, 3.0]), 0.0), Gate(np.array([12.0, -6.0, 2.0]), 0.0)]
    changed = np.abs(render(gates).astype(int) - render([])).max(2) > 20
    for gate, half in zip(gates, (np.arange(128) < 64, np.arange(128) >= 64), strict=True):
        rows, columns = np.nonzero(changed & half)
        x, y, z = gate.position_m - (0, 0, 2)
        assert (columns.min() + columns.max() + 1) / 2 == pytest.approx(64 - camera.focal_px * y / x, abs=1)
        assert rows.min() == pytest.approx(48 - camera.focal_px * (z + 1) / x, abs=1.5)


def test_the_epistemic_set_holds_nothing_from_the_left():
    poses = sample_poses(3000, Camera(), COVERAGES["epistemic"], np.random.default_rng(0))
    left_m = SPACE.decode(poses)[0][:, 1]
    assert left_m.min() < -9.5
    assert left_m.max() <= 0
