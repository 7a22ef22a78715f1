package main

import (
	"fmt"
	"go/ast"
	goconstant "go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/troika-mq/troika/internal/cmqc"
)

// A table is package cmqc as data. Names and types come from its source, and initial values from the package itself.
type table struct {
	constants  []constant
	numbers    map[string]int64
	structures []structure
	// clientChannel is MQCD with its second set of initial values.
	clientChannel structure
}

type constant struct {
	name, header string
	value        any // int64, rune or string
}

type structure struct {
	name, header string
	size         int
	fields       []field
}

type field struct {
	name string
	// typeName is the C type, of an element if count is not zero.
	typeName     string
	count        int
	offset, size int
	initial      reflect.Value
	// fields are those of a nested structure.
	fields []field
}

// declarations maps the name of a structure to its fields in the source.
type declarations map[string][]*ast.Field

func readTable(dir string) (*table, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	fset, declared := token.NewFileSet(), declarations{}
	var constantFiles []*ast.File
	for _, path := range paths {
		file, err := parser.ParseFile(fset, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		declared.add(file)
		if name := filepath.Base(path); name == "types.go" || strings.HasPrefix(name, "cmq") {
			constantFiles = append(constantFiles, file)
		}
	}
	if len(constantFiles) == 0 {
		return nil, fmt.Errorf("%s does not hold the table", dir)
	}
	pkg, err := new(types.Config).Check("cmqc", fset, constantFiles, nil)
	if err != nil {
		return nil, err
	}
	t := &table{constants: constantsOf(pkg, fset), numbers: map[string]int64{}}
	for _, c := range t.constants {
		if number, ok := c.value.(int64); ok {
			t.numbers[c.name] = number
		}
	}
	for _, initial := range cmqc.Defaults() {
		t.structures = append(t.structures, declared.structure(initial))
	}
	t.clientChannel = declared.structure(cmqc.MQCD_CLIENT_CONN_DEFAULT)
	return t, nil
}

// constantsOf returns the constants in the order of the source, in which the usual name for a number comes first.
func constantsOf(pkg *types.Package, fset *token.FileSet) (all []constant) {
	var found []*types.Const
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && c.Exported() {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b *types.Const) int { return int(a.Pos() - b.Pos()) })
	for _, c := range found {
		value := goconstant.Val(c.Val())
		if c.Type() == types.Typ[types.UntypedRune] {
			value = rune(value.(int64))
		}
		header := strings.TrimSuffix(filepath.Base(fset.File(c.Pos()).Name()), ".go")
		all = append(all, constant{c.Name(), header, value})
	}
	return all
}

func (d declarations) add(file *ast.File) {
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.TypeSpec); ok {
			if s, ok := spec.Type.(*ast.StructType); ok {
				d[spec.Name.Name] = s.Fields.List
			}
		}
	}
}

func (d declarations) structure(initial any) structure {
	value := reflect.ValueOf(initial)
	s := structure{name: value.Type().Name(), header: "cmqc", size: int(value.Type().Size()), fields: d.fields(value, 0)}
	switch {
	case s.name == "MQCD":
		s.header = "cmqxc"
	case s.name == "MQEPH", strings.HasPrefix(s.name, "MQCF"):
		s.header = "cmqcfc"
	}
	return s
}

func (d declarations) fields(value reflect.Value, base int) (fields []field) {
	for n, declared := range d[value.Type().Name()] {
		laid := value.Type().Field(n)
		f := field{name: laid.Name, offset: base + int(laid.Offset), size: int(laid.Type.Size()), initial: value.Field(n)}
		element := declared.Type
		if array, ok := element.(*ast.ArrayType); ok {
			element, f.count = array.Elt, laid.Type.Len()
		}
		f.typeName = types.ExprString(element)
		if laid.Type.Kind() == reflect.Struct {
			f.fields = d.fields(f.initial, f.offset)
		}
		fields = append(fields, f)
	}
	return fields
}

// lengths returns how long each version of a structure is, from version 1 on.
func (t *table) lengths(name string) (lengths []int) {
	for {
		length, ok := t.numbers[fmt.Sprintf("%s_LENGTH_%d", name, len(lengths)+1)]
		if !ok {
			return lengths
		}
		lengths = append(lengths, int(length))
	}
}

// elements returns the values of a field: one, unless it is an array of any kind.
func (f field) elements() (values []reflect.Value) {
	if f.initial.Kind() != reflect.Array {
		return []reflect.Value{f.initial}
	}
	for n := range f.initial.Len() {
		values = append(values, f.initial.Index(n))
	}
	return values
}
