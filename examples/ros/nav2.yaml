# Merge these into the robot's own Nav2 parameters. The other layers' names are those of nav2_bringup.
# The lists `plugins` and `filters` replace yours, so your static_layer and your own filters are dropped.
#
# By default Nav2 takes graded and unknown cells as free, and lets a laser that passes over a hole clear it.
# combination_method 2 keeps unknown cells unknown, but drops the laser's obstacles on them too.
# inflate_around_unknown then makes each one lethal and inflates it. Neither is safe without the other.
global_costmap:
  global_costmap:
    ros__parameters:
      rolling_window: true # or each move of the elevation map would wipe the other layers
      width: 10
      height: 10
      resolution: 0.05
      update_frequency: 5.0
      footprint: "[[0.325, 0.15], [0.325, -0.15], [-0.325, -0.15], [-0.325, 0.15]]"
      track_unknown_space: true
      trinary_costmap: false
      lethal_cost_threshold: 100
      use_maximum: false
      plugins: [terrain_layer, obstacle_layer, inflation_layer]
      terrain_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /terrain_costs
        map_subscribe_transient_local: true
      obstacle_layer:
        combination_method: 2
      inflation_layer:
        inflate_around_unknown: true
      filters: [terrain_speed]
      terrain_speed:
        plugin: nav2_costmap_2d::SpeedFilter
        filter_info_topic: /terrain_speed_info
        speed_limit_topic: /speed_limit

local_costmap:
  local_costmap:
    ros__parameters:
      rolling_window: true
      update_frequency: 10.0
      footprint: "[[0.325, 0.15], [0.325, -0.15], [-0.325, -0.15], [-0.325, 0.15]]"
      track_unknown_space: true
      trinary_costmap: false
      lethal_cost_threshold: 100
      use_maximum: false
      plugins: [terrain_layer, voxel_layer, inflation_layer]
      terrain_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /terrain_costs
        map_subscribe_transient_local: true
      voxel_layer:
        combination_method: 2
      inflation_layer:
        inflate_around_unknown: true

planner_server:
  ros__parameters:
    GridBased:
      allow_unknown: false

controller_server:
  ros__parameters:
    speed_limit_topic: /speed_limit
