// Package weights checks and hashes a network's file that is not ONNX. It runs nothing, and unpickles nothing.
package weights

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const safetensors = ".safetensors"

// Extensions are those of safetensors and of TorchScript.
var Extensions = []string{safetensors, ".pt", ".pth", ".jit", ".torchscript"}

// Matches reports whether a path is that of such a file.
func Matches(path string) bool {
	return slices.Contains(Extensions, strings.ToLower(filepath.Ext(path)))
}

// File is what is known of whole weights.
type File struct {
	Path string
	// Hash is the SHA-256 of the file.
	Hash string
	// Metadata and Tensors are known only for safetensors.
	Metadata map[string]string
	Tensors  []Tensor
}

// Read checks that a file is whole, and hashes it.
func Read(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	read := &File{Path: path}
	if strings.EqualFold(filepath.Ext(path), safetensors) {
		err = read.checkSafetensors(file, info.Size())
	} else {
		err = checkTorchScript(file, info.Size())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	read.Hash = hex.EncodeToString(hash.Sum(nil))
	return read, err
}

// checkTorchScript goes by the names in the archive, as the rest is pickled.
func checkTorchScript(file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return errors.New("not a whole TorchScript file: it is cut short, damaged or of another format")
	}
	for _, entry := range archive.File {
		if strings.HasSuffix(entry.Name, "/constants.pkl") {
			return nil
		}
	}
	return errors.New("not TorchScript: a checkpoint of torch.save is no exported network, " +
		"so export it with torch.jit.save, as safetensors or as ONNX")
}
