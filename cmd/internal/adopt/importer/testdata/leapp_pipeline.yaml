models:
  Obs-Encoder:
    inputs:
    - {name: q, dtype: float32, shape: [1, 3], kind: state/joint/position, element_names: [[hip, knee, wheel]]}
    - {name: enabled, dtype: bool, shape: [1]}
    - {name: last_action, dtype: float32, shape: [1, 2]}
    outputs:
    - {name: out, dtype: float32, shape: [1, 2]}
    parameters: {model_path: Obs-Encoder.onnx}
  policy:
    inputs:
    - {name: latent, dtype: float32, shape: [1, 2]}
    - {name: h_in, dtype: float32, shape: [1, 2]}
    outputs:
    - {name: out, dtype: float32, shape: [1, 2]}
    - {name: targets, dtype: float32, shape: [1, 3], kind: target/joint/position, element_names: [[wheel, knee, hip]]}
    - {name: h_out, dtype: float32, shape: [1, 2]}
    - {name: value, dtype: float32, shape: [1]}
pipeline:
  configs: {frequency: 50}
  data_flow: {Obs-Encoder/out: [policy/latent]}
  feedback_flow: {policy/h_out: [policy/h_in], policy/out: [Obs-Encoder/last_action]}
  initial_values: start.safetensors
