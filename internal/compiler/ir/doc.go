// Package ir is the intermediate representation: the dataflow program that every back end translates. It has tensors
// of fixed shape, a few primitives and explicit state, and knows nothing of a contract's terms. Package lower builds
// it, and docs/compiler.md follows one term through it.
//
// # Nodes
//
// A [Node] is one tensor: a primitive, which is an [Op], applied to other nodes. Shapes are known when the program
// is built, and there are no loops and no branches. A choice is the primitive [Select].
//
// Three primitives are leaves. [Const] holds data, [Input] reads a port, and [Read] reads a slot. A splat is a
// constant whose elements are all the same.
//
// A [Builder] makes nodes. It computes at once whatever depends only on constants, which is called folding, and it
// gives equal computations the same node. So two nodes from one builder can be compared as pointers, and a feature
// that a contract does not use, such as a scale of 1, costs nothing.
//
// A [Func], or helper, is arithmetic on a few short vectors, such as a quaternion product. A back end writes it
// once, as a function, and the primitive [Call] applies it.
//
// [Kernel] defines what each primitive computes. Folding and the interpreter both use it, and every back end is
// tested against the interpreter.
//
// # Stages
//
// A [Program] is a few stages. A [Stage] becomes one function of a controller, and has four parts:
//
//   - Its inputs are ports. A [Port] is a named tensor that passes between the caller and a stage.
//   - Its checks must hold. If a [Check] fails, the stage reports it and has no effect at all.
//   - Its outputs give further ports their values.
//   - Its writes give slots their next values. They take effect together, so each reads the old ones.
//
// A tick is one period of the policy. The program's schedule lists its stages, and each stage lists the networks that
// the caller runs after it. With one network, that is [Observe], the network, and [Act]. If one network reads another's
// outputs, a further stage lies between the two, which is called a feed. A [Network] may be due on some ticks only.
// Only Act changes state, so a tick happens whole or not at all. ([Look] keeps the frames of pictures itself, and a
// second Look on one tick replaces the first.) The other stages are listed at [StageID].
//
// A guard is a check that stops the robot. A guarded program has further stages for these, for the torque limit and
// for the stop. [GuardedObserve] and the lists beside it say in which order a controller runs them.
//
// # Binding
//
// One program serves every simulator and the robot. The stage [Bind] runs once, and takes a [Binding]: the caller's
// order of joints and of a quaternion's components, and whether the caller is the robot. A joint's place is its
// index in the caller's arrays.
//
// # Slots
//
// A [Slot] is memory that outlives a stage. There are two kinds:
//
//   - State lasts from tick to tick, as a history does. A reset gives it its Initial value, if it has one.
//   - A carrier hands a value from one stage to a later one.
//
// While a program is being built, a stage may use any node of an earlier stage. Each node records the first stage
// in which it is known. [Program.Partition] then computes it there, and adds a carrier for it. For example, gains in
// the caller's joint order depend only on the binding, so Bind computes them and Act only reads them.
//
// # Bounds
//
// Each node has an upper limit on its magnitude, given that inputs and slots are finite. Where that limit shows that
// a result cannot overflow, lowering leaves out its check. See [Node.Finite].
//
// # Names
//
// Names never change what a program computes, and [Program.String] prints a program without them. Lowering gives a
// node a name with [Named], or with [Hinted] if it does not deserve a variable for the name's sake. [NameValues]
// derives a name for every other node.
package ir
