"""One robot's filter, for the life of one stream."""

import hashlib
import re
from collections import deque

from epinav.core.belief import Estimate
from epinav.core.checks import require_few
from epinav.core.errors import EpinavError, InputError
from epinav.core.track import MAX_LANDMARKS
from epinav.filtering.filter import Filter
from epinav.filtering.noise_models import NoiseModel
from epinav.filtering.state import Settled
from epinav.models.folder import Model
from epinav.rpc import sensing, values
from epinav.v1 import filter_pb2


class Session:
    """The stream's thread changes it, and the saver's reads it.

    Attributes:
        sequence: The last batch applied.
        to_save: The settled state, and the last batch that lies wholly inside it.
        saved_sequence: Of the last checkpoint that the store took.
        ousted: Why this stream may not go on, once the store has refused it.
    """

    def __init__(self, opening: filter_pb2.Opening, model: Model, noise: NoiseModel) -> None:
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", opening.robot_id):
            raise InputError("opening.robot_id must be 1 to 64 letters, digits, dots, dashes and underscores")
        if not 8 <= len(opening.owner) <= 64:
            raise InputError("opening.owner must be a random string of 8 to 64 characters")
        if opening.model_hash:
            model.require_hash(opening.model_hash)
        require_few("opening.landmarks", opening.landmarks, MAX_LANDMARKS)
        start = values.read_belief(values.required(opening, "start", "opening"), "opening.start")
        landmarks = list(map(values.read_landmark, opening.landmarks))
        self._filter = Filter(model, landmarks, start, values.read_vehicle(opening.vehicle), noise)
        setup = filter_pb2.Opening(
            landmarks=opening.landmarks, vehicle=opening.vehicle, noise_model=opening.noise_model, model_hash=model.hash
        )
        self.setup_hash = hashlib.sha256(setup.SerializeToString(deterministic=True)).hexdigest()[:16]
        self.robot_id, self.owner, self.epoch = opening.robot_id, opening.owner, opening.epoch + 1
        self.space, self.saved_sequence, self.store_is_up = model.space, 0, True
        self.ousted: EpinavError | None = None
        self.resume(self._filter.settled, opening.start_sequence)

    def resume(self, settled: Settled, sequence: int) -> None:
        self._filter.resume(settled)
        self.sequence, self.to_save = sequence, (settled, sequence)
        self._unsettled: deque[tuple[int, float]] = deque(maxlen=10_000)
        self.estimate = self._filter.update()

    def apply(self, batch: filter_pb2.Batch) -> Estimate | None:
        """None if the batch has been applied already."""
        if not batch.sequence:
            raise InputError("batch.sequence must count from 1")
        if batch.sequence <= self.sequence:
            return None
        self.estimate = self._filter.update(
            map(sensing.read_motion, batch.motions),
            map(sensing.read_fix, batch.fixes),
            map(sensing.read_sighting, batch.sightings),
        )
        self.sequence = batch.sequence
        self._unsettled.append((batch.sequence, self.estimate.belief.stamp_s))
        settled, covered = self._filter.settled, self.to_save[1]
        while self._unsettled[0][1] < settled.state.stamp_s:
            covered = self._unsettled.popleft()[0]
        self.to_save = settled, covered
        return self.estimate
