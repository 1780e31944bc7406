"""Render training views of a gate into a dataset's folder. The same recipe, run again, goes on where it stopped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from epinav.core.airsim_settings import mismatch
from epinav.core.camera import Camera
from epinav.core.checks import require_positive
from epinav.core.dataset import Domain
from epinav.core.geometry import Array
from epinav.core.region import Region
from epinav.core.scenario import Scenario
from epinav.core.sim_address import BUILTIN
from epinav.core.stop import Stop
from epinav.core.track import GATE_OPENING_M, Track
from epinav.formats.dataset_writer import DatasetWriter, require_extendable
from epinav.runs.takes import Take, drawn_takes, given_takes, open_studio, rendering, stem_of
from epinav.sim.gate_views import SPACE, Coverage, approach
from epinav.sim.random_tracks import random_track

OnProgress = Callable[[str, float], None]
_USUAL_OPENING_M = (GATE_OPENING_M, GATE_OPENING_M)


@dataclass(frozen=True)
class Recipe:
    """Without a camera or an opening, those of the dataset that is added to, or else the simulator's own.

    Example:
        >>> Recipe(withheld=(Region.parse("y=0:20"),)).collect(Path("right-side-only"), count=20_000)
    """

    sim: str = BUILTIN
    seed: int = 0
    camera: Camera | None = None
    opening_m: tuple[float, float] | None = None
    ranges: tuple[Region, ...] = ()
    withheld: tuple[Region, ...] = ()
    noisy: tuple[Region, ...] = ()

    def collect(
        self, folder: Path, count: int, sequences: int = 0, stop: Stop | None = None, show: OnProgress = lambda *_: None
    ) -> dict[str, int]:
        """Returns how many frames the dataset has, how many of them are new, and how many sequences."""

        def takes(camera: Camera, coverage: Coverage) -> Iterator[Take]:
            approach(camera, coverage, np.random.default_rng(0))  # refuses a recipe that leaves no room
            return drawn_takes(count, camera, coverage, self._identity)

        figures, domain = self._render(folder, takes, count, stop, show)
        if not sequences:
            return figures
        from epinav.runs.sequences import SEQUENCES_FOLDER, record_sequence

        folders = [folder / SEQUENCES_FOLDER / f"{stem_of(self._identity[:2])}-{n:03d}" for n in range(sequences)]
        for number, each in enumerate(folders):
            show(f"Sequence {number + 1} of {sequences}", number / sequences)
            if not (each.exists() or (stop and stop.is_set())):
                record_sequence(each, self._flight(number, domain), stop)
        return figures | {"sequences": sum(each.exists() for each in folders)}

    def add(
        self, folder: Path, poses: Array, stop: Stop | None = None, show: OnProgress = lambda *_: None
    ) -> dict[str, int]:
        """Render these poses of the camera, each x, y, z, roll, pitch and yaw in the gate's frame."""
        takes = given_takes(SPACE.from_cartesian(poses), self._identity)
        known, recipe = require_extendable(folder), self
        if known and known.camera and self.camera and not mismatch(known.camera, self.camera):
            recipe = replace(self, camera=known.camera)  # a model may have been trained on its images scaled down
        return recipe._render(folder, lambda *_: takes, len(poses), stop, show, widens=False)[0]

    @property
    def _identity(self) -> tuple[object, ...]:
        """A simulator may be at another address tomorrow."""
        return self.sim.partition(":")[0], self.seed, self.ranges, self.withheld, self.noisy

    def _render(
        self,
        folder: Path,
        takes: Callable[[Camera, Coverage], Iterator[Take]],
        count: int,
        stop: Stop | None,
        show: OnProgress,
        widens: bool = True,
    ) -> tuple[dict[str, int], Domain]:
        known = require_extendable(folder)
        camera = self.camera or (known.camera if known else None)
        opening_m = self.opening_m or (known and known.landmark_size_m) or _USUAL_OPENING_M
        for side_m in opening_m:
            require_positive("the gate's size", side_m)
        if camera is not None:
            camera.check()
        with open_studio(self.sim, camera, opening_m) as studio:
            coverage = Coverage.around(studio.camera, self.ranges, self.withheld)
            domain = Domain(SPACE, studio.camera, 3, np.array(coverage.lower), np.array(coverage.upper), opening_m)
            wanted = takes(studio.camera, coverage)
            with DatasetWriter(folder, domain, studio.rendered_by, widens) as dataset:
                before = len(dataset.files)
                for done, _ in enumerate(rendering(wanted, studio, dataset, self.noisy, stop), 1):
                    show(f"{len(dataset.files)} frames", min(done / count, 1))
                return {"frames": len(dataset.files), "new_frames": len(dataset.files) - before}, domain

    def _flight(self, number: int, domain: Domain) -> Scenario:
        (width_m, height_m), seed = domain.landmark_size_m or _USUAL_OPENING_M, 1000 + self.seed + number
        loop = random_track(seed)
        track = Track(tuple(replace(gate, width_m=width_m, height_m=height_m) for gate in loop.gates), loop.name)
        return Scenario(track, 1, seed, domain.camera, sim=self.sim)
