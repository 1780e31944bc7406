import dataclasses

import numpy as np
import pytest

from epinav.core.camera import Camera
from epinav.core.errors import InputError
from epinav.robot.lens import Lens, Resampler

MODEL = Camera(64, 48, np.pi / 2, uptilt_rad=0.2)


def spot_in(pixels):
    weights = pixels[..., 0].astype(float)
    return [np.average(index, weights=weights) for index in np.indices(weights.shape)[::-1]]


def picture_with_spot(column, row):
    rows, columns = np.indices((600, 800))
    return np.uint8(255 * np.exp(-((columns - column) ** 2 + (rows - row) ** 2) / 72))[..., None].repeat(3, 2)


# A point 0.5 right of and 0.25 below the model's axis. Its radius squared is 0.3125, and its angle 0.50974.
@pytest.mark.parametrize(
    ("fields", "right", "down"),
    [
        ({}, 0.5, 0.25),
        ({"distortion": (-0.1, 0.02, 0.01, -0.02, 0)}, 0.47160, 0.24205),
        ({"distortion_model": "rational_polynomial", "distortion": (0, 0, 0, 0, 0, 0.2, 0, 0)}, 0.47059, 0.23529),
        ({"distortion_model": "equidistant", "distortion": (0.1, 0, 0, 0)}, 0.46777, 0.23389),
        ({"rpy_rad": (0.0, 0.0, 0.0)}, 0.48556, 0.04501),  # level, where the model's camera was tilted up
    ],
)
def test_a_point_lands_where_the_models_camera_would_show_it(fields, right, down):
    lens = Lens(800, 600, (250.0, 240.0), (410.0, 290.0), **fields)
    frame = Resampler(800, 600, lens, MODEL, 3)(picture_with_spot(410 + 250 * right, 290 + 240 * down))
    assert spot_in(frame) == pytest.approx([31.5 + 16, 23.5 + 8], abs=0.08)


def test_scaling_averages_and_the_models_own_size_passes_unchanged():
    small = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    for lens in (None, Lens.pinhole(64, 48, np.pi / 2)):
        assert np.array_equal(Resampler(64, 48, lens, MODEL, 3)(small), small)
    striped = np.zeros((96, 128, 3), np.uint8)
    striped[::2, :, 1] = 200
    assert (Resampler(128, 96, None, MODEL, 1)(striped) == round(0.587 * 100)).all()


@pytest.mark.parametrize(
    ("lens", "channels", "cause"),
    [
        (None, 3, "does not scale"),
        (Lens.pinhole(160, 90, 2.0), 1, "grey"),
        (Lens.pinhole(160, 90, 1.2), 3, "covers only"),
        (Lens.pinhole(320, 180, 2.0), 3, "calibrated at 320 x 180"),
        (Lens(160, 90, (0.0, 0.0), (0.0, 0.0)), 3, "no focal length"),
        (dataclasses.replace(Lens.pinhole(160, 90, 2.0), distortion_model="fov", distortion=(1.0,)), 3, "plumb_bob"),
    ],
)
def test_a_camera_that_would_mislead_the_model_is_refused(lens, channels, cause):
    with pytest.raises(InputError, match=cause):
        Resampler(160, 90, lens, MODEL, 3)(np.zeros((90, 160, channels), np.uint8))
