import json

import pytest

from epinav.core.airsim_settings import camera_entry
from epinav.core.camera import Camera
from epinav.core.errors import EpinavError
from epinav.sim.airsim.camera import AirSimCamera
from support.airsim import airsim, linked

PLAIN = camera_entry(Camera())
GIMBAL = {"Gimbal": {"Stabilization": 1, "Pitch": 0, "Roll": 0}}
ORTHOGRAPHIC = {"CaptureSettings": [PLAIN["CaptureSettings"][0] | {"ProjectionMode": "Orthographic"}]}


@pytest.mark.parametrize("wanted", [Camera(), None])
@pytest.mark.parametrize(("odd", "cause"), [(GIMBAL, "Gimbal"), (ORTHOGRAPHIC, "ProjectionMode")])
def test_a_stabilised_or_orthographic_camera_is_passed_over_or_refused(odd, cause, wanted):
    cameras = {"odd": PLAIN | odd, "plain": PLAIN | {"Gimbal": {"Stabilization": 0}}}
    with airsim(settings=json.dumps({"Vehicles": {"Drone": {"Cameras": cameras}}})) as server:
        with linked(server) as link:
            assert AirSimCamera(link, wanted).name == "plain"
        with linked(server, camera="odd") as link, pytest.raises(EpinavError, match=f"'odd' has .*{cause}"):
            AirSimCamera(link, wanted)
    with (
        airsim(settings=json.dumps({"CameraDefaults": odd})) as server,
        linked(server) as link,
        pytest.raises(EpinavError, match=f"'0' has .*{cause}"),
    ):
        AirSimCamera(link, wanted)
