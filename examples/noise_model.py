"""A noise model of your own: error that grows with range, and with how far the frame's contrast has fallen.

epinav race --filter examples.noise_model:RangeNoise
make benchmark-filters ARGS='--filter examples.noise_model:RangeNoise'
"""

import dataclasses

import numpy as np

from epinav.core.geometry import Array
from epinav.core.sensors import Frame, Sighting
from epinav.filtering.noise_models import Noise, NoiseModel

SD_AT_ONE_METRE = np.array([2e-3, 1.5e-3, 8e-4, 8e-4, 1.5e-4, 2e-4])
"""On the bundled models' axes: view azimuth and elevation, log range, twist, and bearing down and left."""


class RangeNoise(NoiseModel):
    def read(self, frame: Frame, sighting: Sighting) -> Sighting:
        """Once a frame, with the pixels: run your own networks here."""
        dullness = max(30 / (float(frame.pixels.std()) + 1), 1)
        return dataclasses.replace(sighting, learned_sd=dullness * SD_AT_ONE_METRE)

    def __call__(self, sighting: Sighting, expected: Array, expected_covariance: Array) -> Noise:
        """For each landmark that it could be of, with the pose that the filter expects."""
        range_m = np.exp(expected[2])
        return self.drifting(np.diag(range_m * sighting.learned_sd))
