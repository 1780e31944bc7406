"""ROS 2 nodes. Only `node` and the modules named after a node import rclpy, which is the robot's own."""
