<!-- The costmap node, and the server that tells Nav2's speed filter how to read its mask. -->
<launch>
  <arg name="elevation_map" default="/elevation_map" description="A grid_map_msgs/GridMap topic"/>
  <arg name="cmd_vel" default="/cmd_vel"/>
  <arg name="params_file" default="$(dirname)/legged.yaml"/>
  <arg name="use_sim_time" default="false"/>

  <executable name="epinav_costmap" output="screen" respawn="true" respawn_delay="2"
    cmd="python3 -m epinav.ros.costmap --ros-args --params-file $(var params_file) -p use_sim_time:=$(var use_sim_time) -r elevation_map:=$(var elevation_map) -r cmd_vel:=$(var cmd_vel)"/>

  <node pkg="nav2_map_server" exec="costmap_filter_info_server" name="terrain_speed_info_server">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
  <node pkg="nav2_lifecycle_manager" exec="lifecycle_manager" name="terrain_lifecycle_manager">
    <param from="$(var params_file)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
