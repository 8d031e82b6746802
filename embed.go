// Package ichido holds the files that are built into the binary.
package ichido

import "embed"

// OpenAPI is the contract of every HTTP surface.
//
//go:embed openapi.yaml
var OpenAPI []byte

// Examples holds the configurations that the demo and the tests run.
//
//go:embed examples
var Examples embed.FS
