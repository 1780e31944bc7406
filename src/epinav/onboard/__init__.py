"""What flies with the robot: dead reckoning, the tracker and plan expiry."""
