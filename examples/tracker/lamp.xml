<!-- A desk lamp that stands loose on the floor. Its motors are soft, so the arm sags and lags behind a target. -->
<mujoco model="lamp">
  <compiler angle="radian"/>
  <option timestep="0.005"/>
  <default>
    <joint armature="0.01" damping="0.02" axis="0 1 0"/>
    <geom type="capsule" size="0.012" contype="0" conaffinity="0"/>
    <motor forcerange="-6 6"/>
  </default>
  <worldbody>
    <light pos="1 -1 2"/>
    <geom name="floor" type="plane" size="2 2 0.1" conaffinity="1"/>
    <body name="base" pos="0 0 0.02">
      <freejoint/>
      <geom type="box" size="0.14 0.14 0.02" mass="4" contype="1"/>
      <body name="turret" pos="0 0 0.04">
        <joint name="swivel" axis="0 0 1" range="-2.5 2.5"/>
        <geom type="cylinder" size="0.04 0.02" mass="0.2"/>
        <body name="lower_arm" pos="0 0 0.03">
          <joint name="shoulder" range="-1.3 1.3"/>
          <geom fromto="0 0 0 0 0 0.25" mass="0.2"/>
          <body name="upper_arm" pos="0 0 0.25">
            <joint name="elbow" range="-0.2 2.4"/>
            <geom fromto="0 0 0 0 0 0.25" mass="0.2"/>
            <body name="neck" pos="0 0 0.25">
              <joint name="nod" range="-1.5 1.5"/>
              <geom fromto="0 0 0 0 0 0.1" mass="0.05"/>
              <body name="shade" pos="0 0 0.1">
                <geom type="sphere" size="0.05" mass="0.25"/>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="swivel" joint="swivel"/>
    <motor name="shoulder" joint="shoulder"/>
    <motor name="elbow" joint="elbow"/>
    <motor name="nod" joint="nod"/>
  </actuator>
  <keyframe>
    <key qpos="0 0 0.02 1 0 0 0 0 -0.3 1.2 0.3"/>
  </keyframe>
</mujoco>
