"""Plain numbers from the parts that ROS messages share, whether rclpy or a bag reader made them."""

from typing import Any


def stamp_of(header: Any) -> float:
    return float(header.stamp.sec + 1e-9 * header.stamp.nanosec)


def xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def wxyz(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.w, quaternion.x, quaternion.y, quaternion.z
