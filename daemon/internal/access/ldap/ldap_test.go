package ldap

import (
	"errors"
	"slices"
	"strings"
	"testing"

	goldap "github.com/go-ldap/ldap/v3"

	"github.com/troika-mq/troika/internal/catalog"
)

var usable = catalog.New(catalog.IDPWLDAP, "A").With("CONNAME", "a, b(636)").With("BASEDNU", "o=us").
	With("SHORTUSR", "uid")

func TestSettings(t *testing.T) {
	if s, err := ReadSettings(usable); err != nil || !slices.Equal(s.servers, []string{"a:389", "b:636"}) {
		t.Fatalf("%+v, %v", s, err)
	}
	for _, c := range []struct{ attr, value, want string }{
		{"CONNAME", "ldap://a", "CONNAME is wrong"}, {"CONNAME", ",", "names no server"},
		{"BASEDNU", "people", "not a distinguished name"}, {"USRFIELD", "uid=*)(x", "one LDAP attribute"},
		{"LDAPUSER", "cn=reader", "needs LDAPPWD"}, {"AUTHORMD", "SEARCHGRP", "needs BASEDNG"},
	} {
		if _, err := ReadSettings(usable.With(c.attr, c.value)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAnEmptyPasswordIsNotSent(t *testing.T) {
	if err := new(Directory).CheckPassword(t.Context(), "uid=a,o=us", ""); !errors.Is(err, ErrWrongPassword) {
		t.Error(err)
	}
}

// answers is a server that answers a search by the first attribute that is asked for.
type answers struct {
	goldap.Client
	by      map[string]map[string][]string
	filters []string
}

func (a *answers) Search(r *goldap.SearchRequest) (*goldap.SearchResult, error) {
	a.filters = append(a.filters, r.Filter)
	return &goldap.SearchResult{Entries: []*goldap.Entry{goldap.NewEntry(r.BaseDN, a.by[r.Attributes[0]])}}, nil
}

func TestAListInRangesIsReadWholeOrNotAtAll(t *testing.T) {
	settings, _ := ReadSettings(usable)
	server := &answers{by: map[string]map[string][]string{
		"memberOf;range=2-*": {"memberOf;range=2-2": {"c"}}, "memberOf;range=3-*": {"memberof;Range=3-*": {"d"}},
	}}
	s := session{settings, server}
	first := goldap.NewEntry("uid=a,o=us", map[string][]string{"memberOf;range=0-1": {"a", "b"}})
	if values, err := s.allValues(s.users, first, "memberOf"); strings.Join(values, "") != "abcd" {
		t.Error(values, err)
	}
	for _, last := range []map[string][]string{nil, {"memberOf;range=0-1": {"a"}}, {"memberOf;range=3-9999": {"d"}}} {
		server.by["memberOf;range=3-*"] = last
		if values, err := s.allValues(s.users, first, "memberOf"); !errors.Is(err, ErrUnusable) {
			t.Error(last, values, err)
		}
	}
}

func FuzzALoginIsOnlyAValue(f *testing.F) {
	for _, login := range []string{"ann", "*", "a)(uid=*", `uid=a\2a`, "cn=a,ou=b", "uid=#04", "é\x00"} {
		f.Add(login)
	}
	settings, _ := ReadSettings(usable)
	f.Fuzz(func(t *testing.T, login string) {
		server := new(answers)
		_, _ = (&session{settings, server}).resolve(login)
		for _, text := range server.filters {
			filter, err := goldap.CompileFilter(text)
			if err != nil || len(filter.Children) > 2 {
				t.Fatalf("%s: %v", text, err)
			}
			for _, condition := range filter.Children {
				if condition.Tag != goldap.FilterEqualityMatch {
					t.Errorf("%s is more than a comparison", text)
				}
			}
		}
	})
}
