models:
  walk:
    inputs:
    - {name: q, dtype: float32, shape: [1, 3], kind: state/joint/position, element_names: [[hip, knee, wheel]]}
    - {name: quat, dtype: float32, shape: [1, 4], kind: state/body/rotation, element_names: [[qx, qy, qz, qw]], isaaclab_connection: "state:robot:root_quat_w"}
    - {name: h_in, dtype: float32, shape: [5, 1, 3]}
    outputs:
    - {name: targets, dtype: float32, shape: [1, 2], kind: target/joint/position, element_names: [[knee, hip]]}
    - {name: gains, dtype: float32, shape: [1, 2], kind: kp, element_names: [[knee, hip]]}
    - {name: h_out, dtype: float32, shape: [5, 1, 3]}
pipeline:
  feedback_flow: {walk/h_out: [walk/h_in]}
  configs: {frequency: 50.0}
