package finding

// Kind says what a finding is about. Its text is part of the command's output, and never changes.
type Kind string

// A convention of space.
const (
	JointOrder  Kind = "joint-order"
	QuatOrder   Kind = "quat-order"
	Frame       Kind = "frame"
	Anchor      Kind = "anchor"
	Rot6dLayout Kind = "rot6d-layout"
	Sign        Kind = "sign"
	Units       Kind = "units"
	AngleRange  Kind = "angle-range"
)

// A convention of time.
const (
	Rate           Kind = "rate"
	Phase          Kind = "phase"
	Delay          Kind = "delay"
	Lookahead      Kind = "lookahead"
	HistoryLayout  Kind = "history-layout"
	HistoryOrder   Kind = "history-order"
	HistoryFill    Kind = "history-fill"
	HistoryShift   Kind = "history-shift"
	RecurrentState Kind = "recurrent-state"
	StaleReset     Kind = "stale-reset"
)

// The network's tensors.
const (
	TermSet          Kind = "term-set"
	TermSource       Kind = "term-source"
	TermScale        Kind = "term-scale"
	Clip             Kind = "clip"
	LastAction       Kind = "last-action"
	PrivilegedSignal Kind = "privileged-signal"
	Precision        Kind = "precision"
)

// The network itself, and several of them.
const (
	Network       Kind = "network"
	NetworkChoice Kind = "network-choice"
	NetworkTiming Kind = "network-timing"
)

// The action.
const (
	OutputSemantics Kind = "output-semantics"
	ActionMode      Kind = "action-mode"
	ActionScale     Kind = "action-scale"
	DefaultPose     Kind = "default-pose"
	Gains           Kind = "gains"
	Filter          Kind = "filter"
)

// Chunks and images.
const (
	ChunkWeights  Kind = "chunk-weights"
	ChunkTiming   Kind = "chunk-timing"
	CameraOrder   Kind = "camera-order"
	PixelRange    Kind = "pixel-range"
	ChannelOrder  Kind = "channel-order"
	ImageGeometry Kind = "image-geometry"
)

// A needed fact that is absent, or that belongs to another model.
const (
	MetadataGap Kind = "metadata-gap"
)

// Other mistakes in a contract.
const (
	Syntax       Kind = "syntax"
	UnknownField Kind = "unknown-field"
	UnknownJoint Kind = "unknown-joint"
	UnknownName  Kind = "unknown-name"
	Invalid      Kind = "invalid"
	TooLarge     Kind = "too-large"
)

// A trace that differs, or that holds a value which the controller refuses.
const (
	Mismatch Kind = "mismatch"
	Refused  Kind = "refused"
)

// Other differences between two contracts.
const (
	DoubleMapping Kind = "double-mapping"
	TermOrder     Kind = "term-order"
	Normalization Kind = "normalization"
	Changed       Kind = "changed"
)

// A fact that an import left to state, generated code that is out of date, and the cause of exit code 2.
const (
	Hole        Kind = "hole"
	Stale       Kind = "stale"
	CouldNotRun Kind = "could-not-run"
)
