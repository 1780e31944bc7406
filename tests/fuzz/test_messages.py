"""The decoders of what other programs send: ROS images and AirSim's replies."""

import contextlib
import copy
import os
import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epinav.core import ros_image
from epinav.core.errors import EpinavError, InputError
from epinav.sim.airsim.camera import AirSimCamera
from epinav.sim.airsim.connection import Connection
from epinav.sim.airsim.link import Link
from support.airsim import airsim, linked

ROUNDS = 12 * int(os.environ.get("EPINAV_FUZZ_ROUNDS", "25"))
ENCODINGS = [*ros_image._LAYOUTS, *ros_image._BAYER, *ros_image._YUV]
STRAYS = [None, "", "text", b"\x89PNG\r\n\x1a\n", -1, 0, 2**63, 1.5, float("nan"), True, [], [1], {}, {"x_val": 1}]
sizes = st.integers(-1, 6) | st.just(2**32 - 1)


@settings(max_examples=ROUNDS)
@given(st.sampled_from([*ENCODINGS, "", "32FC1"]), sizes, sizes, st.integers(0, 50), st.integers(0, 300), st.booleans())
def test_any_ros_image_is_a_picture_of_its_size_or_is_refused(encoding, height, width, step, length, is_bigendian):
    fields = {"height": height, "width": width, "step": step, "data": bytes(length), "is_bigendian": is_bigendian}
    with contextlib.suppress(InputError):
        pixels = ros_image.pixels_from_image(SimpleNamespace(encoding=encoding, **fields))
        assert (pixels.dtype, pixels.shape) in [(np.uint8, (height, width, channels)) for channels in (1, 3)]


def with_a_stray(reply, rng):
    """One value somewhere inside it replaced, or missing."""
    if not isinstance(reply, dict | list) or not reply or rng.random() < 0.15:
        return rng.choice(STRAYS)
    reply, key = copy.copy(reply), rng.choice(list(reply) if isinstance(reply, dict) else range(len(reply)))
    if rng.random() < 0.15:
        del reply[key]
    else:
        reply[key] = with_a_stray(reply[key], rng)
    return reply


def use(link):
    snapshot, exposure = link.snapshot(), AirSimCamera(link, None).expose()
    stamps_ns = [snapshot.stamp_ns, snapshot.collided_ns, exposure.stamp_ns if exposure else 0]
    assert np.isfinite([*snapshot.state, *snapshot.imu, *stamps_ns, *(exposure.position_m if exposure else ())]).all()


@pytest.mark.parametrize("dialect", ["airsim", "colosseum"])
def test_a_malformed_reply_of_airsim_is_named(monkeypatch, dialect):
    def noting(connection, calls, unawaited=()):
        results = real(connection, calls, unawaited)
        replies.update(zip((method for method, _ in calls), results, strict=True))
        return results

    real, replies, failures = Connection.exchange, {}, {}
    monkeypatch.setattr(Connection, "exchange", noting)
    with airsim(dialect=dialect) as server, linked(server) as link:
        use(link)
        monkeypatch.setattr(Connection, "exchange", lambda _, calls, unawaited=(): [spoiled[name] for name, _ in calls])
        monkeypatch.setattr("epinav.sim.airsim.link.Connection", lambda _: link.connection)
        for seed in range(ROUNDS):
            rng = random.Random(seed)
            method = rng.choice([name for name in replies if "Get" in name or "get" in name])
            spoiled = replies | {method: with_a_stray(replies[method], rng)}
            try:
                use(Link(link.address))
            except EpinavError:
                pass
            except Exception as error:
                failures.setdefault(f"{method}: {error!r}"[:90], seed)
    assert not failures
