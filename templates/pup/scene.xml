<!-- A made-up quadruped of 4 kg, on a floor. It has no actuators: the contract has the gains. -->
<mujoco model="pup">
  <compiler angle="radian"/>
  <option timestep="0.004"/>
  <visual><headlight ambient="0.45 0.45 0.45" diffuse="0.4 0.4 0.4"/></visual>
  <default>
    <joint axis="0 1 0" armature="0.005" damping="0.02"/>
    <geom type="capsule" contype="0" conaffinity="0" rgba="0.95 0.62 0.25 1"/>
    <default class="roll"><joint axis="1 0 0" range="-0.7 0.7"/></default>
    <default class="pitch"><joint range="-0.8 2.2"/></default>
    <default class="knee"><joint range="-2.6 -0.5"/></default>
    <default class="motor"><geom type="sphere" size="0.03" mass="0.2" rgba="0.2 0.2 0.22 1"/></default>
    <default class="thigh"><geom fromto="0 0 0 0 0 -0.13" size="0.018" mass="0.15"/></default>
    <default class="shank"><geom fromto="0 0 0 0 0 -0.12" size="0.01" mass="0.05" rgba="0.95 0.93 0.88 1"/></default>
    <default class="foot"><geom type="sphere" size="0.018" mass="0.02" contype="1" rgba="0.2 0.2 0.22 1"/></default>
    <default class="trim"><geom mass="0.005" rgba="0.2 0.2 0.22 1"/></default>
  </default>
  <asset>
    <texture type="skybox" builtin="flat" rgb1="0.85 0.9 0.95" rgb2="0.85 0.9 0.95" width="8" height="8"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 0.05" conaffinity="1"/>
    <body name="trunk" pos="0 0 0.23">
      <freejoint/>
      <light mode="trackcom" pos="0.5 -0.5 2" dir="-0.25 0.25 -1" diffuse="0.5 0.5 0.5"/>
      <geom fromto="-0.12 0 0.01 0.12 0 0.01" size="0.06" mass="2.1" contype="1"/>
      <geom fromto="0.18 0 0.08 0.23 0 0.07" size="0.042" mass="0.2"/>
      <geom class="trim" type="sphere" pos="0.272 0 0.075" size="0.012"/>
      <geom class="trim" fromto="0.17 0.035 0.115 0.16 0.052 0.075" size="0.013"/>
      <geom class="trim" fromto="0.17 -0.035 0.115 0.16 -0.052 0.075" size="0.013"/>
      <geom class="trim" fromto="-0.17 0 0.04 -0.23 0 0.11" size="0.009"/>
      <body name="front_left_hip" pos="0.14 0.05 -0.01">
        <joint name="front_left_roll" class="roll"/>
        <geom class="motor"/>
        <body name="front_left_thigh" pos="0 0.04 0">
          <joint name="front_left_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="front_left_shank" pos="0 0 -0.13">
            <joint name="front_left_knee" class="knee"/>
            <geom class="shank"/>
            <body name="front_left_foot" pos="0 0 -0.13"><geom class="foot"/></body>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.14 -0.05 -0.01">
        <joint name="front_right_roll" class="roll"/>
        <geom class="motor"/>
        <body name="front_right_thigh" pos="0 -0.04 0">
          <joint name="front_right_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="front_right_shank" pos="0 0 -0.13">
            <joint name="front_right_knee" class="knee"/>
            <geom class="shank"/>
            <body name="front_right_foot" pos="0 0 -0.13"><geom class="foot"/></body>
          </body>
        </body>
      </body>
      <body name="rear_left_hip" pos="-0.14 0.05 -0.01">
        <joint name="rear_left_roll" class="roll"/>
        <geom class="motor"/>
        <body name="rear_left_thigh" pos="0 0.04 0">
          <joint name="rear_left_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="rear_left_shank" pos="0 0 -0.13">
            <joint name="rear_left_knee" class="knee"/>
            <geom class="shank"/>
            <body name="rear_left_foot" pos="0 0 -0.13"><geom class="foot"/></body>
          </body>
        </body>
      </body>
      <body name="rear_right_hip" pos="-0.14 -0.05 -0.01">
        <joint name="rear_right_roll" class="roll"/>
        <geom class="motor"/>
        <body name="rear_right_thigh" pos="0 -0.04 0">
          <joint name="rear_right_pitch" class="pitch"/>
          <geom class="thigh"/>
          <body name="rear_right_shank" pos="0 0 -0.13">
            <joint name="rear_right_knee" class="knee"/>
            <geom class="shank"/>
            <body name="rear_right_foot" pos="0 0 -0.13"><geom class="foot"/></body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
