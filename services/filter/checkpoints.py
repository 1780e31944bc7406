"""Who has which robot, and saving their filters off the frame path."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from google.protobuf.message import DecodeError

from epinav.core.errors import EpinavError, RobotTakenError, SupersededError, UnavailableError
from epinav.v1.checkpoint_pb2 import Checkpoint

from ..common.logs import log
from ..common.store import Store
from .session import Session
from .settled import from_format_1, read_settled, write_settled

FORMAT_VERSION = 2
LIFETIME_S = 3600
_LEASE_S = 5.0
"""How long a robot's id stays its own after the filter that served it has crashed."""
_EVERY_S = 0.25


class Checkpoints:
    def __init__(self, store: Store) -> None:
        self.sessions: dict[str, Session] = {}
        self._store, self._lock, self._closed = store, threading.Lock(), threading.Event()
        self._saver = threading.Thread(target=self._save_until_closed, daemon=True)
        self._saver.start()

    @contextmanager
    def holding(self, session: Session) -> Iterator[None]:
        """Claim the robot and resume it from its checkpoint. Without the store, it goes on from its opening."""
        with self._lock:
            self._claim(session)
        try:
            yield
        finally:
            with self._lock:
                if self.sessions.get(session.robot_id) is session:
                    del self.sessions[session.robot_id]
                    self._save(session, lease_s=0)

    def close(self) -> None:
        self._closed.set()
        self._saver.join()
        with self._lock:  # a stream that is ending may be saving
            pass

    def _claim(self, session: Session) -> None:
        def claim(stored: bytes | None) -> bytes:
            record = _read(stored)
            _require_not_taken(record, session)
            is_resumable = (record.owner, record.setup_hash) == (session.owner, session.setup_hash)
            if not is_resumable or record.sequence < session.sequence:
                return _write(session, max(record.epoch + 1, session.epoch), _LEASE_S)
            record.epoch, record.lease_until_s = max(record.epoch + 1, session.epoch), time.time() + _LEASE_S
            return record.SerializeToString()

        if (earlier := self.sessions.get(session.robot_id)) is not None:
            _require_not_taken(Checkpoint(owner=earlier.owner, lease_until_s=float("inf")), session)
            earlier.ousted, session.epoch = _superseded(earlier), max(session.epoch, earlier.epoch + 1)
        try:
            record = _read(self._store.change(_key(session), claim, LIFETIME_S))
        except UnavailableError:
            session.store_is_up = False
        else:
            settled = read_settled(record.state)
            session.resume(
                from_format_1(settled, session.space) if record.format_version == 1 else settled, record.sequence
            )
            session.epoch, session.saved_sequence = record.epoch, record.sequence
        self.sessions[session.robot_id] = session
        log("opened", robot_id=session.robot_id, epoch=session.epoch, sequence=session.sequence)

    def _save_until_closed(self) -> None:
        while not self._closed.wait(_EVERY_S):
            is_up = True
            for session in list(self.sessions.values()):
                with self._lock:
                    if is_up and self.sessions.get(session.robot_id) is session:  # one timeout a round is enough
                        is_up = self._save(session, _LEASE_S)
                session.store_is_up = is_up

    def _save(self, session: Session, lease_s: float) -> bool:
        """Whether the store answered."""

        def save(stored: bytes | None) -> bytes:
            record = _read(stored)
            _require_not_taken(record, session)
            if record.owner == session.owner and record.epoch > session.epoch:
                raise _superseded(session)
            return _write(session, session.epoch, lease_s)

        try:
            session.saved_sequence = _read(self._store.change(_key(session), save, LIFETIME_S)).sequence
        except UnavailableError:
            return False
        except EpinavError as error:
            session.ousted = error
        return True


def _key(session: Session) -> str:
    return f"epinav:filter:{session.robot_id}"


def _write(session: Session, epoch: int, lease_s: float) -> bytes:
    settled, sequence = session.to_save
    return Checkpoint(
        format_version=FORMAT_VERSION,
        owner=session.owner,
        epoch=epoch,
        lease_until_s=time.time() + lease_s,
        sequence=sequence,
        setup_hash=session.setup_hash,
        state=write_settled(settled),
    ).SerializeToString()


def _read(stored: bytes | None) -> Checkpoint:
    try:
        record = Checkpoint.FromString(stored or b"")
    except DecodeError:
        log("a damaged checkpoint was passed over", logging.WARNING)
        return Checkpoint()
    if record.format_version > FORMAT_VERSION:
        raise EpinavError(
            f"the checkpoint has format version {record.format_version}; this epinav reads {FORMAT_VERSION}"
        )
    return record


def _require_not_taken(record: Checkpoint, session: Session) -> None:
    if record.owner != session.owner and time.time() < record.lease_until_s:
        raise RobotTakenError(f"opening.robot_id {session.robot_id!r} is in use by another robot")


def _superseded(session: Session) -> SupersededError:
    return SupersededError(f"epoch {session.epoch} of {session.robot_id!r} has been superseded")
