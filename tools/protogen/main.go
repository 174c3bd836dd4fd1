// Command protogen writes the Go types of the project's .proto files, without protoc.
// Run it from the repository root.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

func main() {
	paths, err := filepath.Glob("schema/*.proto")
	if err != nil {
		log.Fatal(err)
	}
	if err := generate(append(paths, "internal/format/onnxfile/model.proto")...); err != nil {
		log.Fatal(err)
	}
}

func generate(paths ...string) error {
	compiler := protocompile.Compiler{
		Resolver:       protocompile.WithStandardImports(&protocompile.SourceResolver{}),
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	files, err := compiler.Compile(context.Background(), paths...)
	if err != nil {
		return err
	}
	request := &pluginpb.CodeGeneratorRequest{
		FileToGenerate: paths,
		Parameter:      proto.String("module=github.com/lockstep/lockstep"),
	}
	// Each file comes after those that it imports.
	listed := map[string]bool{}
	var list func(file protoreflect.FileDescriptor)
	list = func(file protoreflect.FileDescriptor) {
		if listed[file.Path()] {
			return
		}
		listed[file.Path()] = true
		for i := range file.Imports().Len() {
			list(file.Imports().Get(i).FileDescriptor)
		}
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
	}
	for _, file := range files {
		list(file)
	}
	plugin, err := protogen.Options{}.New(request)
	if err != nil {
		return err
	}
	for _, path := range paths {
		gengo.GenerateFile(plugin, plugin.FilesByPath[path])
	}
	response := plugin.Response()
	if response.Error != nil {
		return errors.New(response.GetError())
	}
	for _, file := range response.File {
		if err := os.WriteFile(file.GetName(), []byte(file.GetContent()), 0o644); err != nil {
			return err
		}
	}
	return nil
}
