"""What runs on a robot between its sensors, the services and its controller. It needs only the client's libraries."""
