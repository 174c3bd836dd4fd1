package contract

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Word is an enum value as a contract spells it, or "" if it is unstated.
func Word(value protoreflect.Enum) string {
	if value.Number() == 0 {
		return ""
	}
	return EnumWord(value.Descriptor(), value.Number())
}

// EnumWord is Word for a value that was read by reflection, and is stated.
func EnumWord(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	return strings.ToLower(string(enum.Values().ByNumber(number).Name()))
}

// Enum is any enum of the contract.
type Enum interface {
	~int32
	protoreflect.Enum
}

// FromWord is the inverse of Word.
func FromWord[E Enum](word string) E {
	var unstated E
	if value := unstated.Descriptor().Values().ByName(protoreflect.Name(strings.ToUpper(word))); value != nil {
		return E(value.Number())
	}
	return unstated
}

// Choices lists the words of an enum, for a message.
func Choices(value protoreflect.Enum) string {
	values := value.Descriptor().Values()
	var words []string
	for i := 1; i < values.Len(); i++ {
		words = append(words, strconv.Quote(strings.ToLower(string(values.Get(i).Name()))))
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}
