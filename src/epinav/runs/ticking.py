"""The loop of every run: a race, a flight and a walk."""

from collections.abc import Callable
from typing import TypeVar

from threadpoolctl import threadpool_limits

from epinav.core.errors import EpinavError
from epinav.core.stop import INTERRUPTED, Stop

Step = TypeVar("Step")


def tick_until_ended(advance: Callable[[], Step], record: Callable[[Step], str], stop: Stop | None) -> str:
    """Returns why it ended: what `record` said, the error of a part, or that it was asked to stop.

    `advance` may wait on other processes, so a stop may break it off. `record` is always left to finish.
    """
    ended, stop = "", stop or Stop()
    with threadpool_limits(1):  # threads only slow matrices this small, and their number could change the rounding
        while not ended:
            try:
                stop.abandonable = True
                step = advance()
            except (EpinavError, KeyboardInterrupt) as error:
                if isinstance(error, KeyboardInterrupt) and not stop.is_set():
                    raise
                return str(error) or INTERRUPTED
            finally:
                stop.abandonable = False
            ended = record(step) or INTERRUPTED * stop.is_set()
    return ended
