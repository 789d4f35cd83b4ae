<?xml version="1.0"?>
<!-- The Kuka LBR iiwa 14 R820. Frames, inertias and meshes are those of PyBullet's model (Robert Krug and
     Todor Stoyanov, Örebro University). Limits are from lbr_fri_ros2_stack. The collision shapes are our own. -->
<robot name="iiwa14">
  <material name="dark"><color rgba="0.275 0.282 0.306 1"/></material>
  <material name="grey"><color rgba="0.804 0.816 0.831 1"/></material>
  <material name="orange"><color rgba="0.941 0.471 0.118 1"/></material>

  <link name="link_0">
    <inertial><origin xyz="-0.1 0 0.07"/><mass value="5"/><inertia ixx="0.05" iyy="0.06" izz="0.03" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_0.stl"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.07875" rpy="0 0 0"/><geometry><cylinder radius="0.115" length="0.1575"/></geometry></collision>
  </link>

  <joint name="A1" type="revolute">
    <parent link="link_0"/><child link="link_1"/>
    <origin xyz="0 0 0.1575" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="1.4835298641951802" effort="320"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_1">
    <inertial><origin xyz="0 -0.03 0.12"/><mass value="4"/><inertia ixx="0.1" iyy="0.09" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_1.stl"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.10125" rpy="0 0 0"/><geometry><cylinder radius="0.09" length="0.2025"/></geometry></collision>
  </link>

  <joint name="A2" type="revolute">
    <parent link="link_1"/><child link="link_2"/>
    <origin xyz="0 0 0.2025" rpy="1.57079632679 0 3.14159265359"/><axis xyz="0 0 1"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="1.4835298641951802" effort="320"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_2">
    <inertial><origin xyz="0.0003 0.059 0.042"/><mass value="4"/><inertia ixx="0.05" iyy="0.018" izz="0.044" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_2.stl"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.098"/></geometry></collision>
    <collision><origin xyz="0 0.10225 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.09" length="0.2045"/></geometry></collision>
  </link>

  <joint name="A3" type="revolute">
    <parent link="link_2"/><child link="link_3"/>
    <origin xyz="0 0.2045 0" rpy="1.57079632679 0 3.14159265359"/><axis xyz="0 0 1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="1.7453292519943295" effort="176"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_3">
    <inertial><origin xyz="0 0.03 0.13"/><mass value="3"/><inertia ixx="0.08" iyy="0.075" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_3.stl"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.10775" rpy="0 0 0"/><geometry><cylinder radius="0.085" length="0.2155"/></geometry></collision>
  </link>

  <joint name="A4" type="revolute">
    <parent link="link_3"/><child link="link_4"/>
    <origin xyz="0 0 0.2155" rpy="1.57079632679 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="1.3089969389957472" effort="176"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_4">
    <inertial><origin xyz="0 0.067 0.034"/><mass value="2.7"/><inertia ixx="0.03" iyy="0.01" izz="0.029" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_4.stl"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.092"/></geometry></collision>
    <collision><origin xyz="0 0.09225 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.082" length="0.1845"/></geometry></collision>
  </link>

  <joint name="A5" type="revolute">
    <parent link="link_4"/><child link="link_5"/>
    <origin xyz="0 0.1845 0" rpy="-1.57079632679 3.14159265359 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="2.2689280275926285" effort="110"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_5">
    <inertial><origin xyz="0.0001 0.021 0.076"/><mass value="1.7"/><inertia ixx="0.02" iyy="0.018" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_5.stl"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.10775" rpy="0 0 0"/><geometry><cylinder radius="0.078" length="0.2155"/></geometry></collision>
  </link>

  <joint name="A6" type="revolute">
    <parent link="link_5"/><child link="link_6"/>
    <origin xyz="0 0 0.2155" rpy="1.57079632679 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="2.356194490192345" effort="40"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_6">
    <inertial><origin xyz="0 0.0006 0.0004"/><mass value="1.8"/><inertia ixx="0.005" iyy="0.0036" izz="0.0047" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_6.stl"/></geometry><material name="orange"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.07"/></geometry></collision>
    <collision><origin xyz="0 0.0405 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.058" length="0.081"/></geometry></collision>
  </link>

  <joint name="A7" type="revolute">
    <parent link="link_6"/><child link="link_7"/>
    <origin xyz="0 0.081 0" rpy="-1.57079632679 3.14159265359 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.05432619099" upper="3.05432619099" velocity="2.356194490192345" effort="40"/><dynamics damping="0.5"/>
  </joint>
  <link name="link_7">
    <inertial><origin xyz="0 0 0.02"/><mass value="0.3"/><inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><mesh filename="package://pybullet_data/kuka_iiwa/meshes/link_7.stl"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.0225" rpy="0 0 0"/><geometry><cylinder radius="0.052" length="0.045"/></geometry></collision>
  </link>

  <joint name="mount" type="fixed">
    <parent link="link_7"/><child link="flange"/><origin xyz="0 0 0.045"/>
  </joint>
  <link name="flange"/>
</robot>
