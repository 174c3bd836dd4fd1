<mujocoinclude>
  <frame pos="0.1 0.2 0" euler="40 50 60" childclass="limb">
    <body name="arm" pos="0 0.1 0" axisangle="1 2 3 45">
      <joint name="shoulder_a" pos="0.01 0.02 0.03" ref="-10"/> <joint name="shoulder_b" axis="0 0 2" pos="0 0.05 0"/> <geom/>
      <body name="forearm" pos="0.2 0 0" quat="2 1 0 1">
        <joint name="reach" class="rail" ref="0.03"/> <geom/>
        <include file="hand.xml"/>
      </body>
    </body>
  </frame>
</mujocoinclude>
