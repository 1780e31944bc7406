"""What both nodes do: parameters, diagnostics, subscriptions that match their publishers, and a clean exit."""

import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from epinav.core.errors import EpinavError, InputError
from epinav.robot.health import Health, Level
from epinav.ros.parameters import Settings, flattened, read_parameters

LATCHED = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_REPORT_S, _MATCH_S, _SPIN_S = 0.5, 0.5, 0.1


class Shell(Generic[Settings]):
    """One rclpy node, whose callbacks all run on one thread."""

    def __init__(self, name: str, defaults: Settings) -> None:
        self.node, self.health = Node(name, automatically_declare_parameters_from_overrides=True), Health()
        given = {name: parameter.value for name, parameter in self.node.get_parameters_by_prefix("").items()}
        self.settings, self._names = read_parameters(defaults, given), flattened(defaults)
        for name, value in self._names.items():
            if name not in given:
                listed = (list(value) or None) if isinstance(value, tuple) else value
                self.node.declare_parameter(name, listed, ParameterDescriptor(dynamic_typing=True))
        self.node.add_on_set_parameters_callback(self._refuse_changes)
        self._diagnostics = self.node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.every(_REPORT_S, self._report)

    def now_s(self) -> float:
        return float(1e-9 * self.node.get_clock().now().nanoseconds)

    def every(self, period_s: float, work: Callable[[], None]) -> None:
        """On the steady clock, so that it goes on when the node's own stops or jumps."""
        self.node.create_timer(period_s, work, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def listen(
        self, topic: str, kinds: Sequence[Any], take: Callable[[Any], None], depth: int = 1, once: bool = False
    ) -> None:
        """An `InputError` from `take` becomes a diagnostic under the topic's name.

        Args:
            once: For messages that are not repeated. The subscription is reliable, and is never remade.
        """

        def receive(message: Any) -> None:
            try:
                take(message)
            except InputError as error:
                self.health.note(topic, error)

        if once:
            self.node.create_subscription(kinds[0], topic, receive, depth)
        else:
            self.every(_MATCH_S, _Matching(self.node, topic, kinds, receive, depth).match)

    def _refuse_changes(self, parameters: Sequence[Any]) -> Any:
        is_ours = any(parameter.name in self._names for parameter in parameters)
        return SetParametersResult(successful=not is_ours, reason="it is read only at the start" * is_ours)

    def _report(self) -> None:
        (level, text), name = self.health.summary(), self.node.get_fully_qualified_name()
        values = [KeyValue(key=key, value=str(value)) for key, value in self.health.figures.items()]
        status = DiagnosticStatus(level=bytes([level]), name=name, message=text, hardware_id="epinav", values=values)
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.node.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        for trouble in self.health.news():  # rclpy allows a line of code only one severity
            if trouble.level is Level.OK:
                self.node.get_logger().info(trouble.text)
            else:
                self.node.get_logger().warning(trouble.text)


class _Matching:
    """A subscription that takes its publishers' type, and is reliable while all of them are.

    A reliable one would hear nothing from a sensor that is not, and any other loses large messages on a busy link.
    """

    def __init__(self, node: Any, topic: str, kinds: Sequence[Any], take: Callable[[Any], None], depth: int) -> None:
        self._node, self._topic, self._take, self._depth = node, topic, take, depth
        self._kinds = {f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}": kind for kind in kinds}
        self._subscribe(kinds[0], ReliabilityPolicy.BEST_EFFORT)

    def match(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        if publishers := [publisher for publisher in publishers if publisher.topic_type in self._kinds]:
            is_reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers)
            reliability = ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT
            kinds = [self._kinds[publisher.topic_type] for publisher in publishers]
            if self._kind not in kinds or reliability != self._reliability:
                self._node.destroy_subscription(self._subscription)
                self._subscribe(self._kind if self._kind in kinds else kinds[0], reliability)

    def _subscribe(self, kind: Any, reliability: Any) -> None:
        self._kind, self._reliability, qos = kind, reliability, QoSProfile(depth=self._depth, reliability=reliability)
        self._subscription = self._node.create_subscription(kind, self._topic, self._take, qos)


def run(make: Callable[[], Any]) -> None:
    """Spin an object's `shell` until a signal, then `close` it while it can still publish."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        running = make()
    except EpinavError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    executor = SingleThreadedExecutor()
    executor.add_node(running.shell.node)
    try:
        while not stop.is_set():
            executor.spin_once(_SPIN_S)
    finally:
        running.close()
        running.shell.node.destroy_node()
        rclpy.shutdown()
