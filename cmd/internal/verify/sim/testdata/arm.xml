<mujoco>
  <visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>
  <worldbody>
    <geom type="box" pos="0 2.1 1" size="9 0.1 9" rgba="1 0 0 1"/>
    <camera name="eye" pos="1 0 1" xyaxes="1 0 0 0 0 1"/>
    <camera name="sonar" pos="1 0 1" xyaxes="1 0 0 0 0 1"/>
    <body name="stand" pos="0 0 1">
      <freejoint/>
      <geom size="0.05"/>
      <body>
        <joint name="shoulder" axis="0 1 0" armature="0.01"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.3"/>
        <body pos="0 0 -0.3">
          <joint name="finger" type="slide" axis="0 0 1"/>
          <geom size="0.02"/>
          <site name="tip" pos="0 0 -0.2"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="shoulder" kp="20" kv="1"/>
    <motor joint="finger"/>
  </actuator>
  <sensor><framepos name="tip" objtype="site" objname="tip"/></sensor>
  <keyframe><key qpos="0 0 1 1 0 0 0 0.5 0"/></keyframe>
</mujoco>
