"""A TCP relay on loopback, which can delay what it carries or drop it without a word."""

import contextlib
import queue
import socket
import threading
import time


class Relay:
    """`delay_s` is added to each round trip, half each way."""

    def __init__(self, port, delay_s=0.0):
        self._port, self._delay_s, self._sockets, self._cut = port, delay_s, [], set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        _in_background(self._accept)

    def cut(self):
        """The connections so far stay open and carry nothing more. New ones work."""
        self._cut.update(self._sockets)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self._listener, *self._sockets):
            with contextlib.suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                self._sockets += ends
                for source, sink in (ends, ends[::-1]):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_flight = queue.SimpleQueue()
                    _in_background(self._receive, source, in_flight)
                    _in_background(self._deliver, sink, in_flight)

    def _receive(self, source, in_flight):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                in_flight.put((time.monotonic() + self._delay_s / 2, data))
        in_flight.put(None)

    def _deliver(self, sink, in_flight):
        with contextlib.suppress(OSError):
            for due_s, data in iter(in_flight.get, None):
                time.sleep(max(due_s - time.monotonic(), 0))
                if sink not in self._cut:
                    sink.sendall(data)
            if sink not in self._cut:
                sink.shutdown(socket.SHUT_WR)


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()
