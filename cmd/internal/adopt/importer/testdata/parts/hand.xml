<mujocoinclude> <body name="hand" pos="0.1 0 0"> <joint name="wrist" class="main" pos="0 0 0.02"/> <geom/> </body> </mujocoinclude>
