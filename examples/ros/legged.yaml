# For legged.launch.xml. docs/ros-legged.md has every parameter of the costmap node.
epinav_costmap:
  ros__parameters:
    layer: elevation
    map_frames: [odom, map, world] # the first must be one that the robot has
    stale_s: 2.0 # over the mapper's period plus its latency; this suits 1 Hz
    robot: # a Go1 under our own blind trot
      length_m: 0.65
      width_m: 0.3
      max_step_m: 0.085
      max_slope_rad: 0.3665

terrain_speed_info_server:
  ros__parameters:
    type: 1 # percent of full speed
    base: 0.0
    multiplier: 1.0
    mask_topic: /terrain_speeds
    filter_info_topic: /terrain_speed_info

terrain_lifecycle_manager:
  ros__parameters:
    autostart: true
    node_names: [terrain_speed_info_server]
