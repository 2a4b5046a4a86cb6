// An OTLP receiver on OpenTelemetry's own Go modules. It prints its address, and then each profile
// that it is sent as a line of JSON. It exits at a request that breaks the schema's rules.
package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/profiles/v1development"
	profiles "go.opentelemetry.io/proto/slim/otlp/profiles/v1development"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
)

type sample struct {
	Frames []string          `json:"frames"` // leaf first
	Labels map[string]string `json:"labels"`
	Value  int64             `json:"value"`
}

type profile struct {
	Resource map[string]string `json:"resource"`
	Type     string            `json:"type"`
	Unit     string            `json:"unit"`
	Time     uint64            `json:"time"`
	Duration uint64            `json:"duration"`
	Samples  []sample          `json:"samples"`
}

func require(holds bool, rule string) {
	if !holds {
		log.Fatal(rule)
	}
}

func must[T any](value T, err error) T {
	require(err == nil, fmt.Sprint(err))
	return value
}

func startsWithZero[T proto.Message](table []T) bool {
	return len(table) > 0 && proto.Size(table[0]) == 0
}

func check(request *collector.ExportProfilesServiceRequest) {
	d := request.Dictionary
	require(startsWithZero(d.MappingTable) && startsWithZero(d.LocationTable) &&
		startsWithZero(d.FunctionTable) && startsWithZero(d.LinkTable) &&
		startsWithZero(d.AttributeTable) && startsWithZero(d.StackTable) &&
		d.StringTable[0] == "", "each table starts with a zero entry")
	must(0, protorange.Range(request.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			require(len(message.GetUnknown()) == 0, "unknown field in "+path.Path.String())
		}
		return nil
	}))
}

func resolve(d *profiles.ProfilesDictionary, s *profiles.Sample) sample {
	require(len(s.Values) == 1, "a sample has one value")
	result := sample{Labels: map[string]string{}, Value: s.Values[0]}
	for _, location := range d.StackTable[s.StackIndex].LocationIndices {
		for _, line := range d.LocationTable[location].Lines {
			name := d.FunctionTable[line.FunctionIndex].NameStrindex
			result.Frames = append(result.Frames, d.StringTable[name])
		}
	}
	for _, index := range s.AttributeIndices {
		attribute := d.AttributeTable[index]
		result.Labels[d.StringTable[attribute.KeyStrindex]] = attribute.Value.GetStringValue()
	}
	require(len(result.Labels) == len(s.AttributeIndices), "a key has one value")
	return result
}

func receive(writer http.ResponseWriter, post *http.Request) {
	defer func() { require(recover() == nil, "an index is out of range") }()
	require(post.Header.Get("Content-Type") == "application/x-protobuf", "the type is protobuf")
	require(post.Header.Get("Content-Encoding") == "gzip", "the body is gzipped")
	request := &collector.ExportProfilesServiceRequest{}
	must(0, proto.Unmarshal(must(io.ReadAll(must(gzip.NewReader(post.Body)))), request))
	check(request)
	d := request.Dictionary
	for _, resource := range request.ResourceProfiles {
		attributes := map[string]string{}
		for _, attribute := range resource.Resource.Attributes {
			attributes[attribute.Key] = attribute.Value.GetStringValue()
		}
		for _, scope := range resource.ScopeProfiles {
			for _, p := range scope.Profiles {
				result := profile{
					Resource: attributes,
					Type:     d.StringTable[p.SampleType.TypeStrindex],
					Unit:     d.StringTable[p.SampleType.UnitStrindex],
					Time:     p.TimeUnixNano,
					Duration: p.DurationNano,
				}
				for _, s := range p.Samples {
					result.Samples = append(result.Samples, resolve(d, s))
				}
				must(0, json.NewEncoder(os.Stdout).Encode(result))
			}
		}
	}
	writer.Header().Set("Content-Type", "application/x-protobuf")
	must(writer.Write(must(proto.Marshal(&collector.ExportProfilesServiceResponse{}))))
}

func main() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr())
	http.HandleFunc("/v1development/profiles", receive)
	log.Fatal(http.Serve(listener, nil))
}
