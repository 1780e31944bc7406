"""What flies with the robot: the tracker and plan expiry."""
