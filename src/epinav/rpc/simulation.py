"""Scenarios, commands, and what a simulator answers."""

from typing import Any

import numpy as np

from epinav.core.camera import Camera
from epinav.core.checks import require_few
from epinav.core.scenario import MAX_FAULTS, Fault, FaultKind, Scenario, Truth
from epinav.core.sensors import Readings
from epinav.core.sim_address import BUILTIN
from epinav.core.track import MAX_LANDMARKS, Track
from epinav.core.vehicle import Command, Vehicle
from epinav.core.velocity_command import VelocityCommand
from epinav.rpc import sensing, values
from epinav.rpc.values import EnumCodec, read_vector, write_vector
from epinav.v1 import sim_bridge_pb2

_FAULT_KINDS = EnumCodec(FaultKind, sim_bridge_pb2.FaultKind)


def write_camera(camera: Camera) -> sim_bridge_pb2.Camera:
    fields: dict[str, Any] = vars(camera) | {"offset_m": write_vector(np.array(camera.offset_m))}
    return sim_bridge_pb2.Camera(**fields)


def read_camera(message: sim_bridge_pb2.Camera) -> Camera:
    lens, offset = (message.width_px, message.height_px, message.horizontal_fov_rad), message.offset_m
    return Camera(*lens, message.uptilt_rad, message.pan_rad, message.roll_rad, (offset.x, offset.y, offset.z))


def write_scenario(scenario: Scenario, vehicle: Vehicle) -> sim_bridge_pb2.Scenario:
    return sim_bridge_pb2.Scenario(
        gates=map(values.write_gate, scenario.track.gates),
        laps=scenario.laps,
        seed=scenario.seed,
        camera=None if scenario.camera is None else write_camera(scenario.camera),
        gps=scenario.gps,
        gps_in_band=not scenario.gps_gap,
        realtime=scenario.realtime,
        faults=[vars(fault) | {"kind": _FAULT_KINDS.write[fault.kind]} for fault in scenario.faults],
        vehicle=values.write_vehicle(vehicle),
        sim="" if scenario.sim == BUILTIN else scenario.sim,
    )


def read_scenario(message: sim_bridge_pb2.Scenario) -> tuple[Scenario, Vehicle]:
    require_few("scenario.gates", message.gates, MAX_LANDMARKS)
    require_few("scenario.faults", message.faults, MAX_FAULTS)
    scenario = Scenario(
        Track(tuple(map(values.read_gate, message.gates))),
        message.laps,
        message.seed,
        read_camera(message.camera) if message.HasField("camera") else None,
        message.gps,
        message.realtime,
        tuple(Fault(_FAULT_KINDS.read(f.kind, "fault.kind"), f.start_s, f.duration_s) for f in message.faults),
        not message.gps_in_band,
        message.sim or BUILTIN,
    )
    return scenario, values.read_vehicle(message.vehicle)


def write_command(command: Command) -> sim_bridge_pb2.Command:
    rates = write_vector(command.body_rate_radps, "command.body_rate_radps")
    aim: dict[str, Any] = {}
    if isinstance(command, VelocityCommand):
        aim = {"velocity_mps": write_vector(command.velocity_mps), "yaw_rate_radps": command.yaw_rate_radps}
    return sim_bridge_pb2.Command(thrust_n=command.thrust_n, body_rate_radps=rates, **aim)


def read_command(message: sim_bridge_pb2.Command) -> Command:
    rates = read_vector(message.body_rate_radps)
    if message.HasField("velocity_mps"):
        return VelocityCommand(message.thrust_n, rates, read_vector(message.velocity_mps), message.yaw_rate_radps)
    return Command(message.thrust_n, rates)


def write_step(readings: Readings, truth: Truth) -> sim_bridge_pb2.FlyResponse:
    return sim_bridge_pb2.FlyResponse(
        stamp_s=readings.stamp_s,
        motions=map(sensing.write_motion, readings.motions),
        fixes=map(sensing.write_fix, readings.fixes),
        frames=map(sensing.write_frame, readings.frames),
        truth={
            "position_m": write_vector(truth.state[:3]),
            "velocity_mps": write_vector(truth.state[3:6]),
            "attitude": values.write_quaternion(truth.state[6:]),
            "in_band": truth.in_band,
            "touching": truth.touching,
        },
    )


def read_step(message: sim_bridge_pb2.FlyResponse) -> tuple[Readings, Truth]:
    readings = Readings(
        message.stamp_s,
        tuple(map(sensing.read_motion, message.motions)),
        tuple(map(sensing.read_fix, message.fixes)),
        tuple(map(sensing.read_frame, message.frames)),
    )
    truth = message.truth
    state = (read_vector(truth.position_m), read_vector(truth.velocity_mps), values.read_quaternion(truth.attitude))
    touching = truth.touching if truth.HasField("touching") else None
    return readings, Truth(message.stamp_s, np.concatenate(state), truth.in_band, touching)
