extends: "whole_action.cue"
contract: deployment: bus: ros2: {joint_state: "/a", joint_command: "/b"}
