"""A request to stop, as from Ctrl-C."""

import threading


class Stop(threading.Event):
    """While `abandonable`, the work may be broken off with `KeyboardInterrupt`, and nothing is lost."""

    abandonable = False
