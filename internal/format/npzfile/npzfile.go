// Package npzfile reads the arrays of a NumPy archive.
package npzfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// Files gives the entries of an archive by their keys.
func Files(source io.ReaderAt, size int64) (map[string]*zip.File, error) {
	reader, err := zip.NewReader(source, size)
	if err != nil {
		return nil, fmt.Errorf("it is not a whole NumPy archive: %w", err)
	}
	files := map[string]*zip.File{}
	for _, file := range reader.File {
		files[strings.TrimSuffix(file.Name, ".npy")] = file
	}
	return files, nil
}

var numberTypes = map[string]reflect.Type{
	"f4": reflect.TypeFor[float32](), "f8": reflect.TypeFor[float64](), "b1": reflect.TypeFor[bool](),
	"i1": reflect.TypeFor[int8](), "i2": reflect.TypeFor[int16](),
	"i4": reflect.TypeFor[int32](), "i8": reflect.TypeFor[int64](),
	"u1": reflect.TypeFor[uint8](), "u2": reflect.TypeFor[uint16](),
	"u4": reflect.TypeFor[uint32](), "u8": reflect.TypeFor[uint64](),
}

var errDamaged = errors.New("it is cut short or damaged")

// Read unpacks an array of at most some bytes. It checks each size that the file claims, as npyio trusts them.
func Read(file *zip.File, mostBytes uint64) (_ *Array, err error) {
	data, err := unzip(file, mostBytes)
	if err != nil {
		return nil, err
	}
	// From version 2 on, the length of the header has four bytes.
	const versionAt, lengthAt, shortest = 6, 8, 12
	if len(data) < shortest || data[versionAt] > 1 && int(binary.LittleEndian.Uint32(data[lengthAt:])) > len(data) {
		return nil, errDamaged
	}
	defer func() {
		if recover() != nil { // which is how npyio meets some damaged headers
			err = errors.New("its header is damaged")
		}
	}()
	reader, err := npy.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	header := reader.Header
	dtype := strings.Trim(header.Descr.Type, "'<>|=")
	element := elementType(dtype)
	if element == nil {
		const unknown = "its type is %.20q, and not float32, float64, a bool, an integer or text. " +
			"Pickled objects are never loaded"
		return nil, fmt.Errorf(unknown, strings.Trim(header.Descr.Type, "'"))
	}
	size, _ := strconv.ParseFloat(dtype[1:], 64)
	for _, extent := range header.Descr.Shape {
		size *= float64(max(extent, 0))
	}
	if size == 0 || size > float64(len(data)) {
		return nil, errors.New("it is empty or cut short")
	}
	slice := reflect.New(reflect.SliceOf(element))
	if reader.Read(slice.Interface()) != nil {
		return nil, errDamaged
	}
	return &Array{Shape: header.Descr.Shape, values: slice.Elem(), isFortran: header.Descr.Fortran}, nil
}

func unzip(file *zip.File, mostBytes uint64) ([]byte, error) {
	if file.UncompressedSize64 > mostBytes {
		return nil, fmt.Errorf("an array has at most %d MiB", mostBytes>>20)
	}
	contents, err := file.Open()
	if err != nil {
		return nil, errDamaged
	}
	data, err := io.ReadAll(contents)
	if err != nil {
		return nil, errDamaged
	}
	return data, nil
}

// elementType gives the Go type for a NumPy one without its byte order, or nil.
func elementType(dtype string) reflect.Type {
	if letter := strings.TrimRight(dtype, "0123456789"); letter == "U" || letter == "S" {
		return reflect.TypeFor[string]()
	}
	return numberTypes[dtype]
}
