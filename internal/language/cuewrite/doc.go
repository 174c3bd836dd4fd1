// Package cuewrite writes contracts as CUE. It is the inverse of package resolve, and the only code that knows how
// a field of the resolved contract is spelt in a file.
//
// A plain field has the same name and shape in the proto and in the schema. The writer finds those by reflection, so
// a new one needs no code here. Every other field has its spelling in the function for its message.
//
// A column is one field of a list of joints, such as each joint's kp. It is written as a single value, or as a map
// from patterns of joint names.
//
// A hole stands for a fact that nobody has stated yet, and is written as {TODO: "what to supply"}. A Writer takes
// holes and comments for any message, so that it can also write a contract that is only partly known.
//
// A sealed file starts with a checksum of the rest, so that a command can tell that nobody has edited it.
package cuewrite
