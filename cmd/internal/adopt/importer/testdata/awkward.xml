<mujoco model="awkward">
  <compiler eulerseq="zYx"/>
  <default>
    <joint range="-30 60" axis="0 1 0"/>
    <geom size="0.01"/>
    <default class="limb">
      <joint axis="1 1 0" actuatorfrcrange="-50 50"/>
      <motor ctrlrange="-2 2" gear="10"/>
      <default class="rail"> <joint type="slide" range="-0.1 0.2"/> </default>
    </default>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 1" euler="10 20 30">
      <freejoint/> <geom/>
      <body name="head" pos="0 0 0.3" xyaxes="0 1 1 -1 0 0.3">
        <joint name="neck" ref="20"/> <geom/>
        <body name="eye" zaxis="1 2 -3"/>
        <body name="chin" zaxis="0 0 -1"/>
      </body>
      <include file="parts/arm.xml"/>
    </body>
  </worldbody>
  <actuator> <motor joint="shoulder_a" class="limb"/> <position joint="neck" ctrlrange="-1 1" forcerange="-7 7"/> </actuator>
  <keyframe> <key name="home" qpos="0 0 1 1 0 0 0 0.1 0.2 0.3 0.05 0.4"/> </keyframe>
</mujoco>
