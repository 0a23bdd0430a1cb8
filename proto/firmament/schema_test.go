package firmament_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	legacy "github.com/golang/protobuf/proto" //nolint:staticcheck // Callers from Poseidon's time use it.
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/sluice-scheduler/sluice/proto/firmament"
)

// firstOwnNumber is where the fields that Sluice adds begin.
const firstOwnNumber = 100

type list[D protoreflect.Descriptor] interface {
	Len() int
	Get(i int) D
}

func all[D protoreflect.Descriptor](l list[D]) []D {
	items := make([]D, l.Len())
	for i := range items {
		items[i] = l.Get(i)
	}
	return items
}

func schema() (messages []protoreflect.MessageDescriptor, enums []protoreflect.EnumDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("firmament", func(file protoreflect.FileDescriptor) bool {
		messages, enums = append(messages, all(file.Messages())...), append(enums, all(file.Enums())...)
		return true
	})
	for _, message := range messages {
		enums = append(enums, all(message.Enums())...)
	}
	return messages, enums
}

// fill sets every field, and those of the messages in it down to depth.
func fill(m protoreflect.Message, depth int) {
	for _, field := range all(m.Descriptor().Fields()) {
		switch {
		case field.IsMap():
			m.Mutable(field).Map().Set(sample(field.MapKey()).MapKey(), sample(field.MapValue()))
		case field.Message() != nil && depth == 0:
		case field.Message() != nil && field.IsList():
			fill(m.Mutable(field).List().AppendMutable().Message(), depth-1)
		case field.Message() != nil:
			fill(m.Mutable(field).Message(), depth-1)
		case field.IsList():
			m.Mutable(field).List().Append(sample(field))
			m.Mutable(field).List().Append(sample(field))
		default:
			m.Set(field, sample(field))
		}
	}
}

// sample returns a value that is not zero, differs between fields and needs the type's whole width.
func sample(field protoreflect.FieldDescriptor) protoreflect.Value {
	n := int32(field.Number())
	if enum := field.Enum(); enum != nil {
		return protoreflect.ValueOfEnum(enum.Values().Get(enum.Values().Len() - 1).Number())
	}
	return map[protoreflect.Kind]protoreflect.Value{
		protoreflect.BoolKind:   protoreflect.ValueOfBool(true),
		protoreflect.Int32Kind:  protoreflect.ValueOfInt32(math.MinInt32 + n),
		protoreflect.Int64Kind:  protoreflect.ValueOfInt64(math.MinInt64 + int64(n)),
		protoreflect.Uint32Kind: protoreflect.ValueOfUint32(math.MaxUint32 - uint32(n)),
		protoreflect.Uint64Kind: protoreflect.ValueOfUint64(math.MaxUint64 - uint64(n)),
		protoreflect.FloatKind:  protoreflect.ValueOfFloat32(float32(n) / 7),
		protoreflect.DoubleKind: protoreflect.ValueOfFloat64(float64(n) / 7),
		protoreflect.StringKind: protoreflect.ValueOfString(string(field.Name()) + "é"),
		protoreflect.BytesKind:  protoreflect.ValueOfBytes([]byte{0, 0xff, byte(n)}),
	}[field.Kind()]
}

func TestEveryMessageSurvivesTheOldRuntime(t *testing.T) {
	messages, _ := schema()
	if want := 56 + 1; len(messages) != want {
		t.Fatalf("%d messages, want Firmament's and RoundStats: %d", len(messages), want)
	}
	for _, descriptor := range messages {
		kind, err := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
		if err != nil {
			t.Fatal(err)
		}
		sent, received := kind.New(), kind.New()
		fill(sent, 4)
		wire, err := legacy.Marshal(legacy.MessageV1(sent.Interface()))
		if err = errors.Join(err, legacy.Unmarshal(wire, legacy.MessageV1(received.Interface()))); err != nil {
			t.Fatalf("%s: %v", descriptor.Name(), err)
		}
		unset := func(field protoreflect.FieldDescriptor) bool { return !received.Has(field) }
		if !proto.Equal(sent.Interface(), received.Interface()) || slices.ContainsFunc(all(descriptor.Fields()), unset) {
			t.Errorf("%s came back as %v", descriptor.Name(), received)
		}
	}
}

func shortName(d protoreflect.Descriptor) string {
	return strings.TrimPrefix(string(d.FullName()), "firmament.")
}

func fieldRow(field protoreflect.FieldDescriptor) string {
	kind, repeated := field.Kind().String(), "no"
	if field.Message() != nil {
		kind = shortName(field.Message())
	} else if field.Enum() != nil {
		kind = "enum " + shortName(field.Enum())
	}
	if field.IsList() {
		repeated = "yes"
	}
	return fmt.Sprintf("| %s | %s | %d | %s | %s |", shortName(field.Parent()), field.Name(), field.Number(), kind, repeated)
}

// rows writes the schema as the reference tables do, without Sluice's additions.
func rows() []string {
	rows := []string{"| Method | Request | Response |", "| Message | Field | Number | Type | Repeated |", "| Enum | Values |"}
	for _, m := range all(firmament.File_firmament_scheduler_proto.Services().ByName("FirmamentScheduler").Methods()) {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", m.Name(), shortName(m.Input()), shortName(m.Output())))
	}
	messages, enums := schema()
	for _, message := range messages {
		if message.Fields().Len() == 0 {
			rows = append(rows, fmt.Sprintf("| %s | (no fields) | | | |", message.Name()))
		}
		for _, field := range all(message.Fields()) {
			if field.Number() < firstOwnNumber && message.Name() != "RoundStats" {
				rows = append(rows, fieldRow(field))
			}
		}
	}
	for _, enum := range enums {
		var values []string
		for _, value := range all(enum.Values()) {
			values = append(values, fmt.Sprintf("%s=%d", value.Name(), value.Number()))
		}
		rows = append(rows, fmt.Sprintf("| %s | %s |", shortName(enum), strings.Join(values, ", ")))
	}
	return rows
}

func TestSchemaMatchesTheReference(t *testing.T) {
	page, err := os.ReadFile("../../../shared/reference/firmament-wire.md")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("../shared/reference is absent")
	} else if err != nil {
		t.Fatal(err)
	}
	want := slices.DeleteFunc(strings.Split(string(page), "\n"), func(line string) bool { return !strings.HasPrefix(line, "| ") })
	got := rows()
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-reference +schema):\n%s", diff)
	}
}
