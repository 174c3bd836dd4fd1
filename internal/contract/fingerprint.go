package contract

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Fingerprint identifies everything that the weights were trained with.
func Fingerprint(c *pb.Contract) string { return Digest(WithoutAdditions(c)) }

// DeploymentFingerprint identifies one robot's set-up, as far as a controller's values depend on it.
func DeploymentFingerprint(c *pb.Contract) string {
	deployment := proto.CloneOf(c.Deployment)
	if deployment != nil {
		deployment.Bus = nil
	}
	if added := Additions(c.Robot); added != nil {
		return digest(&pb.Contract{Robot: added, Deployment: deployment}, pb.Role_DEPLOYMENT)
	}
	return digest(deployment, pb.Role_DEPLOYMENT)
}

// Digest identifies what the weights were trained with in one part of a contract.
func Digest(part proto.Message) string { return digest(part, pb.Role_POLICY) }

// digest hashes a canonical form: a line for each value that is set, with fields in the
// order of their names. Protobuf's own encodings promise no stable bytes.
func digest(message proto.Message, role pb.Role) string {
	hash := sha256.New()
	// A message shared between roles, such as Fraction, is marked POLICY and takes the role of the field that holds it.
	covered := func(field protoreflect.FieldDescriptor) bool {
		return RoleOf(field) == role || RoleOf(field) == pb.Role_POLICY
	}
	write := func(path string, field protoreflect.FieldDescriptor, value protoreflect.Value) {
		_, _ = fmt.Fprintf(hash, "%s=%s\n", path, canonicalValue(field, value))
	}
	walk(message.ProtoReflect(), "", covered, write)
	const bytesKept = 16
	return hex.EncodeToString(hash.Sum(nil)[:bytesKept])
}

func canonicalValue(field protoreflect.FieldDescriptor, value protoreflect.Value) string {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return "{}"
	case protoreflect.StringKind:
		return fmt.Sprintf("%d:%s", len(value.String()), value.String())
	case protoreflect.EnumKind:
		return string(field.Enum().Values().ByNumber(value.Enum()).Name())
	case protoreflect.DoubleKind:
		return canonicalNumber(value.Float())
	default:
		return value.String()
	}
}

// canonicalNumber has twelve digits: far finer than float32, and blind to the last-bit differences
// of derived values between machines.
func canonicalNumber(v float64) string { return strconv.FormatFloat(v+0, 'e', 11, 64) }

// SameNumber reports whether a fingerprint would take two numbers for the same.
func SameNumber(a, b float64) bool { return a == b || canonicalNumber(a) == canonicalNumber(b) }

// SameField reports whether two messages agree in a field, as a fingerprint would see it:
// descriptions apart, and to twelve digits.
func SameField(a, b protoreflect.Message, field protoreflect.FieldDescriptor) bool {
	form := func(message protoreflect.Message) (lines []string) {
		covered := func(f protoreflect.FieldDescriptor) bool {
			isSibling := f != field && f.ContainingMessage() == field.ContainingMessage()
			return RoleOf(f) != pb.Role_DESCRIPTIVE && !isSibling
		}
		walk(message, "", covered, func(path string, f protoreflect.FieldDescriptor, value protoreflect.Value) {
			lines = append(lines, path+"="+canonicalValue(f, value))
		})
		return lines
	}
	return slices.Equal(form(a), form(b))
}

type fieldFilter func(protoreflect.FieldDescriptor) bool

type visitor func(path string, field protoreflect.FieldDescriptor, value protoreflect.Value)

// walk visits each value that is set in the covered fields, and what is inside it.
func walk(message protoreflect.Message, prefix string, covered fieldFilter, visit visitor) {
	var fields []protoreflect.FieldDescriptor
	message.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
		if covered(field) {
			fields = append(fields, field)
		}
		return true
	})
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, field := range fields {
		enter := func(path string, value protoreflect.Value) {
			visit(path, field, value)
			if field.Kind() == protoreflect.MessageKind {
				walk(value.Message(), path+".", covered, visit)
			}
		}
		path := prefix + string(field.Name())
		value := message.Get(field)
		if !field.IsList() {
			enter(path, value)
			continue
		}
		for i := range value.List().Len() {
			enter(path+"["+strconv.Itoa(i)+"]", value.List().Get(i))
		}
	}
}
