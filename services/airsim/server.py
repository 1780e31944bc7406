"""msgpack-rpc as rpclib serves it, and the clock that runs the level while it is not paused."""

import contextlib
import re
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import msgpack

from epinav.core.errors import EpinavError
from epinav.core.sim_address import AIRSIM_PORT

from .calls import NEVER, BadCast, Later, Method, checked, written
from .level import Level
from .move_calls import MoveCalls
from .options import DIALECTS, Options
from .scene_calls import SceneCalls
from .sensor_calls import SensorCalls

_MOST_REQUEST_BYTES, _MOST_CLIENTS = 1 << 20, 64
_CLOCK_S, _LONGEST_CATCH_UP_S, _SEND_TIMEOUT_S = 0.003, 0.1, 5.0
_PAUSED_CLOCK_S, _SLOW_IMAGE_S, _LATE_S = 0.02, 1 / 3, 0.005


class AirSimServer(socketserver.ThreadingTCPServer):
    """Serves from `__enter__` to `__exit__`. A thread for each client, and one lock for the level.

    Attributes:
        on_request: Called with each request's method and arguments, as they were decoded.
    """

    allow_reuse_address = daemon_threads = True

    def __init__(self, options: Options | None = None, host: str = "127.0.0.1", port: int = AIRSIM_PORT) -> None:
        self.options = options = options or Options()
        self.level, self.lock, self.dialect = Level(options), threading.Lock(), DIALECTS[options.dialect]
        self.on_request: Callable[[str, list[Any]], None] = lambda *_: None
        self.methods: dict[str, Method] = {}
        for group in (SceneCalls, SensorCalls, MoveCalls):
            self.methods |= group(self.level, options).table()
        self.clients: set[socket.socket] = set()
        self._stopped = threading.Event()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._warm_up()
        try:
            super().__init__((host, port), _Session)
        except OSError as error:
            raise EpinavError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        self.port = self.server_address[1]

    def __enter__(self) -> "AirSimServer":
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        threading.Thread(target=self._run_clock, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self.shutdown()
        self.server_close()
        for client in list(self.clients):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return len(self.clients) < _MOST_CLIENTS

    def _warm_up(self) -> None:
        level = Level(Options())
        level.advance(_CLOCK_S)
        level.render(level.camera(level.drone(""), "0"), level.drone("").state)

    def _run_clock(self) -> None:
        level, then_s, owed_s = self.level, time.monotonic(), 0.0
        while not self._stopped.wait(_PAUSED_CLOCK_S if level.is_paused else _CLOCK_S):
            now_s = time.monotonic()
            owed_s, then_s = owed_s + min(now_s - then_s, _LONGEST_CATCH_UP_S) * level.clock_speed, now_s
            if level.is_paused:
                owed_s = 0.0
                continue
            with self.lock:
                before_s = level.now_s
                level.advance(owed_s, lambda: not level.is_paused)
                owed_s -= level.now_s - before_s


class _Session(socketserver.BaseRequestHandler):
    server: AirSimServer

    def handle(self) -> None:
        self._sending, self._packer = threading.Lock(), msgpack.Packer(autoreset=False)
        self._is_gathering = False
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.request.settimeout(_SEND_TIMEOUT_S)
        unpacker = msgpack.Unpacker(max_buffer_size=_MOST_REQUEST_BYTES)
        self.server.clients.add(self.request)
        # As rpclib does, hang up on what is not a request.
        with contextlib.suppress(OSError, ValueError, TypeError, msgpack.UnpackException):
            while data := self._receive():
                unpacker.feed(data)
                self._is_gathering = True  # requests that came together are answered together
                for _, number, name, arguments in unpacker:
                    self._serve(int(number), str(name), list(arguments))
                self._is_gathering = False
                self._flush()
        self.server.clients.discard(self.request)

    def _receive(self) -> bytes:
        while True:
            with contextlib.suppress(TimeoutError):
                return bytes(self.request.recv(1 << 16))

    def _serve(self, number: int, name: str, arguments: list[Any]) -> None:
        server, strikes = self.server, self.server.options.faults.strikes
        server.on_request(name, arguments)
        error, result = self._run(number, name, arguments)
        is_image = name == "simGetImages" and error is None
        if result is NEVER or (is_image and strikes("hanging-image")):
            return
        if is_image and strikes("dying"):
            reply = msgpack.packb((1, number, error, result))
            self.request.sendall(reply[: len(reply) // 2])
            raise ConnectionAbortedError
        if delay_s := _SLOW_IMAGE_S if is_image and strikes("slow-image") else _LATE_S * strikes("late-replies"):
            threading.Timer(delay_s, self._answer, (number, error, result)).start()
        else:
            self._answer(number, error, result)

    def _run(self, number: int, name: str, arguments: list[Any]) -> tuple[str | None, Any]:
        method, dialect, count = self.server.methods.get(name), self.server.dialect, len(arguments)
        if method is None:
            return f"rpclib: server could not find function '{name}' with argument count {count}.", None
        if count != len(method.parameters):
            cause = f"was called with an invalid number of arguments. Expected: {len(method.parameters)}, got: {count}"
            return f"rpclib: client error C0002: Function '{name}' {cause}", None
        try:
            values = [checked(kind, value, dialect) for kind, value in zip(method.parameters, arguments, strict=True)]
            with self.server.lock:
                result = method.function(*values)
                if isinstance(result, Later):
                    result.begin(partial(self._answer, number, None))
                    return None, NEVER
            return None, written(method.result, result, dialect)
        except (BadCast, EpinavError, TypeError, re.error) as error:
            threw = f"rpclib: function '{name}' (called with {count} arg(s)) threw an exception."
            return f"{threw} The exception contained this information: {error}.", None

    def _answer(self, number: int, error: str | None, result: Any) -> None:
        with self._sending:
            self._packer.pack((1, number, error, result))
        if not self._is_gathering:
            self._flush()

    def _flush(self) -> None:
        with self._sending, contextlib.suppress(OSError):
            replies = self._packer.bytes()
            self._packer.reset()
            try:
                if replies:
                    self.request.sendall(replies)
            except TimeoutError:  # a client that reads nothing must not stall the level again
                self.request.shutdown(socket.SHUT_RDWR)
