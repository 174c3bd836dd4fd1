// Package templates holds the fixed text around generated code, and the projects that init starts from.
package templates

import (
	"bytes"
	"embed"
	"text/template"
)

// Files holds one folder per language, report/, and the projects starter/ and pup/.
//
//go:embed all:python cpp go report starter pup/*.*
var Files embed.FS

// Render fills in one template. Its data must hold no users' text that is not yet quoted.
func Render(path string, data any, included ...string) ([]byte, error) {
	parsed, err := template.ParseFS(Files, append([]string{path}, included...)...)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, data)
	return text.Bytes(), err
}
