package store

import (
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/troika-mq/troika/internal/catalog"
)

// sortedObjects holds definitions in order of name, so that listing some costs nothing for the others.
type sortedObjects map[catalog.Family]*btree.Map[string, *catalog.Object]

func (s *sortedObjects) set(o *catalog.Object) {
	if *s == nil {
		*s = sortedObjects{}
	}
	family := o.Key().Family
	if (*s)[family] == nil {
		(*s)[family] = new(btree.Map[string, *catalog.Object])
	}
	(*s)[family].Set(o.Name(), o)
}

func (s *sortedObjects) delete(o *catalog.Object) { (*s)[o.Key().Family].Delete(o.Name()) }

func (s *sortedObjects) withPrefix(family catalog.Family, prefix string) (objects []*catalog.Object) {
	if names := (*s)[family]; names != nil {
		names.Ascend(prefix, func(name string, o *catalog.Object) bool {
			if !strings.HasPrefix(name, prefix) {
				return false
			}
			objects = append(objects, o)
			return true
		})
	}
	return objects
}

// Objects returns a family's definitions in order of name.
func (s *Store) Objects(family catalog.Family) []*catalog.Object {
	return s.ObjectsWithPrefix(family, "")
}

// ObjectsWithPrefix is Objects for those whose names begin with prefix.
func (s *Store) ObjectsWithPrefix(family catalog.Family, prefix string) []*catalog.Object {
	objects, temporaries := s.sorted.withPrefix(family, prefix), s.sortedTemporaries.withPrefix(family, prefix)
	merged := slices.Grow([]*catalog.Object(nil), len(objects)+len(temporaries))
	for len(objects) > 0 && len(temporaries) > 0 {
		if objects[0].Name() < temporaries[0].Name() {
			merged, objects = append(merged, objects[0]), objects[1:]
		} else {
			merged, temporaries = append(merged, temporaries[0]), temporaries[1:]
		}
	}
	return append(append(merged, objects...), temporaries...)
}
