<?xml version="1.0" encoding="ISO-8859-1"?>
<robot name="biped">
  <link name="pelvis"/> <link name="thigh"/> <link name="shin"/> <link name="rim"/> <link name="camera"/>
  <joint name="hip" type="revolute">
    <parent link="pelvis"/> <child link="thigh"/> <origin xyz="0 0.1 -0.1" rpy="0.1 0.2 0.3"/>
    <axis xyz="0 1 0"/> <limit lower="-1" upper="2" effort="80"/>
  </joint>
  <joint name="knee" type="prismatic">
    <parent link="thigh"/> <child link="shin"/> <limit upper="0.5" effort="0"/>
  </joint>
  <joint name="wheel" type="continuous"> <parent link="shin"/> <child link="rim"/> </joint>
  <joint name="mount" type="fixed"> <parent link="pelvis"/> <child link="camera"/> <origin xyz="0 0 0.4"/> </joint>
  <transmission name="drive"> <joint name="hip"/> </transmission>
</robot>
