package pki

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An attributeType is a part that a distinguished name can have. The first of its names is shown.
type attributeType struct {
	names string
	oid   asn1.ObjectIdentifier
}

// attributeTypes is in the order in which MQ shows a name and ranks patterns.
var attributeTypes = []attributeType{
	{"SERIALNUMBER", nil}, // as in MQ, that of the certificate
	{"MAIL", asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 3}},
	{"E EMAILADDRESS", asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}},
	{"UID USERID", asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 1}},
	{"CN", asn1.ObjectIdentifier{2, 5, 4, 3}},
	{"T TITLE", asn1.ObjectIdentifier{2, 5, 4, 12}},
	{"OU", asn1.ObjectIdentifier{2, 5, 4, 11}},
	{"DC", asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}},
	{"O", asn1.ObjectIdentifier{2, 5, 4, 10}},
	{"STREET", asn1.ObjectIdentifier{2, 5, 4, 9}},
	{"L", asn1.ObjectIdentifier{2, 5, 4, 7}},
	{"ST SP S", asn1.ObjectIdentifier{2, 5, 4, 8}},
	{"PC POSTALCODE", asn1.ObjectIdentifier{2, 5, 4, 17}},
	{"C", asn1.ObjectIdentifier{2, 5, 4, 6}},
	{"UNSTRUCTUREDNAME", asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 2}},
	{"UNSTRUCTUREDADDRESS", asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 8}},
	{"DNQ", asn1.ObjectIdentifier{2, 5, 4, 46}},
}

const serialNumber = 0

func (t attributeType) String() string { return strings.Fields(t.names)[0] }

func typeNamed(name string) int {
	return slices.IndexFunc(attributeTypes, func(t attributeType) bool {
		return slices.Contains(strings.Fields(t.names), strings.ToUpper(name))
	})
}

type attribute struct {
	kind  int // in attributeTypes
	value string
}

// A Name is a distinguished name. Parts of one type, such as OU, run from the largest unit down.
type Name []attribute

// Subject returns whom a certificate names, with its serial number.
func Subject(c *x509.Certificate) Name {
	serial := strings.ReplaceAll(fmt.Sprintf("% X", c.SerialNumber.Bytes()), " ", ":")
	return append(Name{{serialNumber, cmp.Or(serial, "00")}}, nameOf(c.Subject)...)
}

// Issuer returns the name of the authority that signed a certificate.
func Issuer(c *x509.Certificate) Name { return nameOf(c.Issuer) }

func nameOf(source pkix.Name) (name Name) {
	for kind, t := range attributeTypes {
		for _, part := range source.Names {
			if value, ok := part.Value.(string); ok && part.Type.Equal(t.oid) {
				name = append(name, attribute{kind, value})
			}
		}
	}
	return name
}

// ParseName reads a name such as "CN=app,O=Example". An asterisk stands for itself.
func ParseName(text string) (Name, error) {
	terms, err := parseTerms(text, false)
	var name Name
	for _, t := range terms {
		name = append(name, t.attribute)
	}
	return name, err
}

// String returns the name as a pattern that matches it.
func (n Name) String() string {
	var parts []string
	for _, a := range n {
		parts = append(parts, attributeTypes[a.kind].String()+"="+escape(a.value))
	}
	return strings.Join(parts, ",")
}

func escape(value string) string {
	var out strings.Builder
	for i, c := range value {
		switch _, size := utf8.DecodeRuneInString(value[i:]); {
		case !unicode.IsPrint(c) || c == utf8.RuneError:
			for _, b := range []byte(value[i : i+size]) {
				fmt.Fprintf(&out, `\%02X`, b)
			}
			continue
		case strings.ContainsRune(`,;"\*+`, c), c == ' ' && (i == 0 || i == len(value)-1):
			out.WriteByte('\\')
		}
		out.WriteRune(c)
	}
	return out.String()
}

// values returns the parts of one type.
func (n Name) values(kind int) (values []string) {
	for _, a := range n {
		if a.kind == kind {
			values = append(values, a.value)
		}
	}
	return values
}

// PKIX returns the name as the subject of a new certificate.
func (n Name) PKIX() (name pkix.Name) {
	for kind, t := range slices.Backward(attributeTypes) {
		for _, value := range n.values(kind) {
			if t.oid != nil {
				name.ExtraNames = append(name.ExtraNames, pkix.AttributeTypeAndValue{Type: t.oid, Value: value})
			}
		}
	}
	return name
}
