<robot name="cart">
  <link name="chassis">
    <collision><geometry><mesh filename="package://cart/meshes/chassis.stl"/></geometry></collision>
    <inertial><mass value="2"/><inertia ixx="0.05" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <link name="front_wheels">
    <collision><origin xyz="0 0.2 0"/><geometry><sphere radius="0.1"/></geometry></collision>
    <collision><origin xyz="0 -0.2 0"/><geometry><sphere radius="0.1"/></geometry></collision>
    <inertial><mass value="0.5"/><inertia ixx="0.02" iyy="0.002" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="front" type="continuous">
    <parent link="chassis"/><child link="front_wheels"/><origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
  </joint>
  <link name="rear_wheels">
    <collision><origin xyz="0 0.2 0"/><geometry><sphere radius="0.1"/></geometry></collision>
    <collision><origin xyz="0 -0.2 0"/><geometry><sphere radius="0.1"/></geometry></collision>
    <inertial><mass value="0.5"/><inertia ixx="0.02" iyy="0.002" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="rear" type="continuous">
    <parent link="chassis"/><child link="rear_wheels"/><origin xyz="-0.3 0 0"/><axis xyz="0 1 0"/>
  </joint>
</robot>
