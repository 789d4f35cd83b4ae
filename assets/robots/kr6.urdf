<?xml version="1.0"?>
<!-- The Kuka KR 6 R900 sixx. Dimensions, ranges and speeds are from kuka_robot_descriptions, which gives no
     torques. The shapes are our own. -->
<robot name="kr6">
  <material name="dark"><color rgba="0.275 0.282 0.306 1"/></material>
  <material name="grey"><color rgba="0.804 0.816 0.831 1"/></material>
  <material name="orange"><color rgba="0.941 0.471 0.118 1"/></material>

  <link name="link_0">
    <visual><origin xyz="0 0 0.105" rpy="0 0 0"/><geometry><cylinder radius="0.14" length="0.21"/></geometry><material name="dark"/></visual>
  </link>

  <joint name="joint_1" type="revolute">
    <parent link="link_0"/><child link="link_1"/>
    <origin xyz="0 0 0.4" rpy="0 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="6.283185307179586" effort="0"/>
  </joint>
  <link name="link_1">
    <visual><origin xyz="0 0 -0.095" rpy="0 0 0"/><geometry><cylinder radius="0.11" length="0.19"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0.025 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.095" length="0.22"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="joint_2" type="revolute">
    <parent link="link_1"/><child link="link_2"/>
    <origin xyz="0.025 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-3.31612557879" upper="0.78539816340" velocity="5.235987755982989" effort="0"/>
  </joint>
  <link name="link_2">
    <visual><origin xyz="0.2275 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.085" length="0.455"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0.455 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.075" length="0.2"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="joint_3" type="revolute">
    <parent link="link_2"/><child link="link_3"/>
    <origin xyz="0.455 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.09439510239" upper="2.72271363311" velocity="6.283185307179586" effort="0"/>
  </joint>
  <link name="link_3">
    <visual><origin xyz="0.0025 0 0.035" rpy="0 1.5708 0"/><geometry><cylinder radius="0.075" length="0.175"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="joint_4" type="revolute">
    <parent link="link_3"/><child link="link_4"/>
    <origin xyz="0 0 0.035" rpy="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-3.22885911619" upper="3.22885911619" velocity="6.649704450098396" effort="0"/>
  </joint>
  <link name="link_4">
    <visual><origin xyz="0.255 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.06" length="0.33"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="joint_5" type="revolute">
    <parent link="link_4"/><child link="link_5"/>
    <origin xyz="0.42 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="6.771877497737998" effort="0"/>
  </joint>
  <link name="link_5">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.062"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0.0325 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.042" length="0.065"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="joint_6" type="revolute">
    <parent link="link_5"/><child link="link_6"/>
    <origin xyz="0.08 0 0" rpy="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-6.10865238198" upper="6.10865238198" velocity="10.733774899765127" effort="0"/>
  </joint>
  <link name="link_6">
    <visual><origin xyz="-0.0075 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.025" length="0.015"/></geometry><material name="dark"/></visual>
  </link>

  <joint name="mount" type="fixed">
    <parent link="link_6"/><child link="flange"/><origin rpy="0 1.57079632679 0"/>
  </joint>
  <link name="flange"/>
</robot>
