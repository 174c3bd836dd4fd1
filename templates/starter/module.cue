module: "robot.local/policy"
language: version: "v0.17.0"
