# docs/ros-drone.md has every parameter of the estimation node.
epinav_estimator:
  ros__parameters:
    track: src/epinav/formats/tracks/meadow.csv # where the gates are; leave it out only for a model of one scene
    start: [-7.5, 2.8, 0.1, -0.36] # x, y, z and yaw on that track, at rest
    imu_frame: base_link
    camera_frame: camera
    lens: warp # by camera_info; or scale, if the model was trained on this camera
    bounds_m: [-15.0, -10.0, 0.0, 45.0, 25.0, 5.0]
    vehicle:
      max_speed_mps: 2.0
      radius_m: 0.2
