"""A recorded IMU."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from epinav.core.checks import MAX_MAGNITUDE
from epinav.core.errors import InputError
from epinav.core.geometry import Array


@dataclass(frozen=True, eq=False)
class ImuTrack:
    """Rising stamps, and readings of shape (count, 3) in the body frame. At rest the force is +9.81 on z."""

    stamps_s: Array
    specific_forces_mps2: Array
    body_rates_radps: Array

    def __len__(self) -> int:
        return len(self.stamps_s)

    def __getitem__(self, index: slice | Array) -> ImuTrack:
        return ImuTrack(self.stamps_s[index], self.specific_forces_mps2[index], self.body_rates_radps[index])

    def check(self) -> None:
        if not (np.isfinite(self.stamps_s).all() and (np.diff(self.stamps_s) > 0).all()):
            raise InputError("imu.stamps_s must be finite, and rise")
        for name in ("specific_forces_mps2", "body_rates_radps"):
            values = getattr(self, name)
            if values.shape != (len(self), 3) or not (np.abs(values) < MAX_MAGNITUDE).all():
                raise InputError(
                    f"imu.{name} must have shape ({len(self)}, 3), and be finite and under {MAX_MAGNITUDE:g}"
                )
