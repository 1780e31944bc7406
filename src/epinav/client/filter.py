"""The filter's client. It keeps the readings that a restarted filter would need again."""

import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from epinav.client.base import Client
from epinav.client.stream import OPENING_S, Reopening, Stream
from epinav.core.belief import Belief, Estimate
from epinav.core.errors import InputError, SupersededError, UnavailableError
from epinav.core.sensors import Fix, Motion, Sighting
from epinav.core.track import Landmark
from epinav.core.vehicle import Vehicle
from epinav.rpc import sensing, values
from epinav.v1 import filter_pb2, filter_pb2_grpc, types_pb2

_KEPT_ANSWERED, _KEPT_UNANSWERED = 200, 3000
"""Batches kept while the store does not checkpoint them, and while the filter does not answer."""
_CATCH_UP_BATCHES = 10
"""Sent in one call at most, so that a control loop keeps its rate while the filter catches up."""


@dataclass(slots=True)
class _Kept:
    batch: filter_pb2.Batch
    belief_after: types_pb2.Belief | None = None


class FilterClient(Client):
    """One robot's filter, with the same `update` as a local one.

    If the service goes away, calls wait `patience_s` in all for it, then raise `UnavailableError` at once until it
    is back and has caught up. Readings given meanwhile are not lost.
    """

    service = "filter"

    def __init__(
        self,
        robot_id: str,
        landmarks: Sequence[Landmark],
        start: Belief,
        address: str | None = None,
        credentials: str | Path | None = None,
        timeout_s: float = 5.0,
        patience_s: float = 5.0,
        vehicle: Vehicle | None = None,
        noise_model: str = "calibrated",
        model_hash: str = "",
    ) -> None:
        super().__init__(address, credentials, timeout_s)
        self._opening = filter_pb2.Opening(
            robot_id=robot_id,
            owner=secrets.token_hex(16),
            start=values.write_belief(start),
            landmarks=map(values.write_landmark, landmarks),
            vehicle=values.write_vehicle(vehicle or Vehicle()),
            noise_model=noise_model,
            model_hash=model_hash,
        )
        self._kept: deque[_Kept] = deque()
        self._sent: list[_Kept] = []
        self._newest = self._applied = 0
        self._is_patient = patience_s > 0
        self._stream = Reopening(self._open, self._channel, timeout_s, patience_s)

    def update(
        self, motions: Iterable[Motion] = (), fixes: Iterable[Fix] = (), sightings: Iterable[Sighting] = ()
    ) -> Estimate:
        """Take readings, and return the belief at the newest stamp so far."""
        batch = filter_pb2.Batch(
            sequence=self._newest + 1,
            motions=map(sensing.write_motion, motions),
            fixes=map(sensing.write_fix, fixes),
            sightings=map(sensing.write_sighting, sightings),
        )
        self._newest += 1
        self._kept.append(_Kept(batch))
        if len(self._kept) > _KEPT_ANSWERED + _KEPT_UNANSWERED:
            del self._kept[_KEPT_ANSWERED]  # the filter will coast across the gap
        while (response := self._send_next()).sequence < self._newest:
            if not self._is_patient:
                raise UnavailableError(f"{self.name}: catching up")
        return sensing.read_estimate(response)

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _open(self) -> Stream:
        stream = Stream(filter_pb2_grpc.FilterServiceStub(self._channel).Track, self._metadata, self.name)
        response = stream.exchange(filter_pb2.TrackRequest(opening=self._opening), OPENING_S)
        self._opening.epoch, self._applied = response.epoch, response.sequence
        return stream

    def _send_next(self) -> filter_pb2.TrackResponse:
        self._sent = []
        try:
            response = self._exchange()
        except InputError:
            for kept in self._sent:  # or it would be refused again at every reopening
                if kept.belief_after is None:
                    kept.batch = filter_pb2.Batch(sequence=kept.batch.sequence)
            raise
        self._applied, self._sent[-1].belief_after = response.sequence, response.belief
        self._forget_up_to(max(response.checkpointed_sequence, response.sequence - _KEPT_ANSWERED))
        return response

    def _exchange(self) -> filter_pb2.TrackResponse:
        try:
            response: filter_pb2.TrackResponse = self._stream.exchange(self._next_request)
        except SupersededError:  # by an opening of our own, which a replica that had hung has only now read
            response = self._stream.exchange(self._next_request)
        return response

    def _next_request(self) -> filter_pb2.TrackRequest:
        self._sent = [kept for kept in self._kept if kept.batch.sequence > self._applied][:_CATCH_UP_BATCHES]
        return filter_pb2.TrackRequest(batches=[kept.batch for kept in self._sent])

    def _forget_up_to(self, sequence: int) -> None:
        """Only as far as a batch whose belief is known: with no checkpoint, a new filter starts from that."""
        while (oldest := next((kept for kept in self._kept if kept.belief_after is not None), None)) is not None:
            if oldest.batch.sequence > sequence or oldest.belief_after is None:
                return
            while self._kept.popleft() is not oldest:
                pass
            self._opening.start.CopyFrom(oldest.belief_after)
            self._opening.start_sequence = oldest.batch.sequence
