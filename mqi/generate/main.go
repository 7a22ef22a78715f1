// Generate writes the MQI's C headers and COBOL copybooks from the table in internal/cmqc. It also writes layouts.h,
// which tells the C library how long each version of a structure is and where its numbers lie.
//
//	generate TABLE-DIRECTORY INCLUDE-DIRECTORY BUILD-DIRECTORY
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: generate TABLE-DIRECTORY INCLUDE-DIRECTORY BUILD-DIRECTORY")
		os.Exit(2)
	}
	if err := generate(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func generate(source, include, build string) error {
	t, err := readTable(source)
	if err != nil {
		return err
	}
	if err := writeFiles(include, headers(t)); err != nil {
		return err
	}
	if err := writeFiles(filepath.Join(include, "cobcpy64"), copybooks(t)); err != nil {
		return err
	}
	return writeFiles(build, map[string]string{"layouts.h": layouts(t)})
}

func writeFiles(dir string, files map[string]string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
