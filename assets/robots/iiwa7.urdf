<?xml version="1.0"?>
<!-- The Kuka LBR iiwa 7 R800. Dimensions, ranges and speeds are from lbr_fri_ros2_stack. The shapes are our own. -->
<robot name="iiwa7">
  <material name="dark"><color rgba="0.275 0.282 0.306 1"/></material>
  <material name="grey"><color rgba="0.804 0.816 0.831 1"/></material>
  <material name="orange"><color rgba="0.941 0.471 0.118 1"/></material>

  <link name="link_0">
    <visual><origin xyz="0 0 0.07375" rpy="0 0 0"/><geometry><cylinder radius="0.105" length="0.1475"/></geometry><material name="dark"/></visual>
  </link>

  <joint name="A1" type="revolute">
    <parent link="link_0"/><child link="link_1"/>
    <origin xyz="0 0 0.1475" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="1.710422666954443" effort="176"/>
  </joint>
  <link name="link_1">
    <visual><origin xyz="0 0 0.09625" rpy="0 0 0"/><geometry><cylinder radius="0.08" length="0.1925"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="A2" type="revolute">
    <parent link="link_1"/><child link="link_2"/>
    <origin xyz="0 0 0.1925" rpy="1.57079632679 0 3.14159265359"/><axis xyz="0 0 1"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="1.710422666954443" effort="176"/>
  </joint>
  <link name="link_2">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.088"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0 0.10375 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.08" length="0.2075"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="A3" type="revolute">
    <parent link="link_2"/><child link="link_3"/>
    <origin xyz="0 0.2075 0" rpy="1.57079632679 0 3.14159265359"/><axis xyz="0 0 1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="1.7453292519943295" effort="110"/>
  </joint>
  <link name="link_3">
    <visual><origin xyz="0 0 0.09625" rpy="0 0 0"/><geometry><cylinder radius="0.075" length="0.1925"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="A4" type="revolute">
    <parent link="link_3"/><child link="link_4"/>
    <origin xyz="0 0 0.1925" rpy="1.57079632679 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="2.2689280275926285" effort="110"/>
  </joint>
  <link name="link_4">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.082"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0 0.10375 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.072" length="0.2075"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="A5" type="revolute">
    <parent link="link_4"/><child link="link_5"/>
    <origin xyz="0 0.2075 0" rpy="-1.57079632679 3.14159265359 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.96705972839" upper="2.96705972839" velocity="2.443460952792061" effort="110"/>
  </joint>
  <link name="link_5">
    <visual><origin xyz="0 0 0.09625" rpy="0 0 0"/><geometry><cylinder radius="0.068" length="0.1925"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="A6" type="revolute">
    <parent link="link_5"/><child link="link_6"/>
    <origin xyz="0 0 0.1925" rpy="1.57079632679 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-2.09439510239" upper="2.09439510239" velocity="3.141592653589793" effort="40"/>
  </joint>
  <link name="link_6">
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.07"/></geometry><material name="orange"/></visual>
    <visual><origin xyz="0 0.0405 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.058" length="0.081"/></geometry><material name="orange"/></visual>
  </link>

  <joint name="A7" type="revolute">
    <parent link="link_6"/><child link="link_7"/>
    <origin xyz="0 0.081 0" rpy="-1.57079632679 3.14159265359 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.05432619099" upper="3.05432619099" velocity="3.141592653589793" effort="40"/>
  </joint>
  <link name="link_7">
    <visual><origin xyz="0 0 0.0225" rpy="0 0 0"/><geometry><cylinder radius="0.052" length="0.045"/></geometry><material name="grey"/></visual>
  </link>

  <joint name="mount" type="fixed">
    <parent link="link_7"/><child link="flange"/><origin xyz="0 0 0.045"/>
  </joint>
  <link name="flange"/>
</robot>
