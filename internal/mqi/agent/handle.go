package agent

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/troika-mq/troika/internal/cmqc"
	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// maxMessageHandles bounds those of a program.
const maxMessageHandles = 1 << 20

// messageHandles are a program's. One that was made on a connection can be used only there, and ends with it.
type messageHandles struct {
	mu   sync.Mutex // also guards each handle
	byID map[int64]*messageHandle
	last int64
}

// A messageHandle holds a message's descriptor and its properties.
type messageHandle struct {
	owner     *session // nil for one of MQHC_UNASSOCIATED_HCONN
	validates bool

	md         cmqc.MQMD
	described  fieldSet // the fields of md that have been set
	properties []header.Property
	size       int // about how many bytes they take

	cursor  int    // 1 + the index of the property that was last inquired about or set, or 0
	vacated bool   // that property has been deleted, and the next has its index
	pattern string // the name of the last inquiry
	// fieldCursor is the cursor among the fields of md.
	fieldCursor int
}

func (m *messageHandles) create(owner *session, validates bool) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.byID) >= maxMessageHandles {
		return 0, mq.Errorf(mq.HandleNotAvailable,
			"the program has %d message handles: delete those that it has done with", maxMessageHandles)
	}
	m.last++
	m.byID[m.last] = &messageHandle{owner: owner, validates: validates, md: cmqc.MQMD_DEFAULT}
	return m.last, nil
}

// find needs mu.
func (m *messageHandles) find(s *session, id int64) (*messageHandle, error) {
	if h := m.byID[id]; h != nil && (h.owner == nil || h.owner == s) {
		return h, nil
	}
	return nil, mq.Errorf(cmqc.MQRC_HMSG_ERROR, "%d is not a message handle of this connection", id)
}

// with calls use on a handle, which nothing else touches meanwhile.
func (m *messageHandles) with(s *session, id int64, use func(*messageHandle) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	h, err := m.find(s, id)
	if err != nil {
		return err
	}
	return use(h)
}

func (m *messageHandles) delete(s *session, id int64) error {
	return m.with(s, id, func(*messageHandle) error {
		delete(m.byID, id)
		return nil
	})
}

func (m *messageHandles) deleteAll(owner *session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.byID, func(_ int64, h *messageHandle) bool { return h.owner == owner })
}

// onHandle makes a handler of a verb whose first part is a message handle.
func onHandle(serve func(*messageHandle, *call) error) func(*session, *call) error {
	return func(s *session, c *call) error {
		return s.agent.handles.with(s, c.handle(0), func(h *messageHandle) error { return serve(h, c) })
	}
}

// createHandle is MQCRTMH.
func createHandle(s *session, c *call) error {
	options := load(&c.request, 0, cmqc.MQCMHO_DEFAULT).Options
	if options != cmqc.MQCMHO_DEFAULT_VALIDATION && options != cmqc.MQCMHO_VALIDATE &&
		options != cmqc.MQCMHO_NO_VALIDATION {
		return mq.Errorf(mq.OptionsError, "%#x are not options of an MQCMHO", options)
	}
	owner := s
	if s.conn == nil {
		owner = nil
	}
	id, err := s.agent.handles.create(owner, options != cmqc.MQCMHO_NO_VALIDATION)
	if err == nil {
		c.reply.addHandle(id)
	}
	return err
}

// deleteHandle is MQDLTMH.
func deleteHandle(s *session, c *call) error {
	if err := checkOptions("MQDMHO", load(&c.request, 1, cmqc.MQDMHO_DEFAULT).Options, 0); err != nil {
		return err
	}
	return s.agent.handles.delete(s, c.handle(0))
}

// replace makes the handle describe a message that has been got.
func (h *messageHandle) replace(md cmqc.MQMD, properties []header.Property) {
	*h = messageHandle{owner: h.owner, validates: h.validates, md: md, described: allFields, properties: properties}
	for _, p := range properties {
		h.size += sizeOf(p)
	}
}

// sizeOf returns no more than a property takes in an MQRFH2.
func sizeOf(p header.Property) int {
	size := len(p.Name) + len("<></>")
	switch v := p.Value.(type) {
	case string:
		size += len(v)
	case []byte:
		size += len(v)
	}
	return size
}

// splice puts properties in the place of those from index i up to j.
func (h *messageHandle) splice(i, j int, with ...header.Property) error {
	size := h.size
	for _, p := range h.properties[i:j] {
		size -= sizeOf(p)
	}
	for _, p := range with {
		size += sizeOf(p)
	}
	if size > header.MaxPropertiesLength && size > h.size {
		return mq.Errorf(mq.PropertiesTooBig, "the properties would take more than %d bytes: move data to the body",
			header.MaxPropertiesLength)
	}
	h.properties, h.size = slices.Replace(h.properties, i, j, with...), size
	return nil
}

// remove deletes one property, and keeps the cursor on its own, or in the gap.
func (h *messageHandle) remove(i int) {
	_ = h.splice(i, i+1) // it cannot grow
	if i+1 == h.cursor {
		h.vacated = true
	} else if i+1 < h.cursor {
		h.cursor--
	}
}

// underCursor returns the index of the property under the cursor, or -1.
func (h *messageHandle) underCursor() int {
	if h.vacated {
		return -1
	}
	return h.cursor - 1
}

// afterCursor returns the index of the property that follows the cursor.
func (h *messageHandle) afterCursor() int {
	if h.vacated {
		return h.cursor - 1
	}
	return h.cursor
}

func (h *messageHandle) moveCursor(i int) { h.cursor, h.vacated = i+1, false }

// search returns the index of the first property from start on that a name or a pattern matches, or -1.
func (h *messageHandle) search(pattern string, start int) int {
	for i := start; i < len(h.properties); i++ {
		if matches(pattern, h.properties[i].Name) {
			return i
		}
	}
	return -1
}

// matches reports whether a property has a name, or any of its names starts as a pattern that ends in % does.
func matches(pattern, name string) bool {
	prefix, wild := strings.CutSuffix(pattern, "%")
	if !wild {
		return name == pattern
	}
	if strings.HasPrefix(name, prefix) {
		return true
	}
	path, _ := header.Path(name)
	return strings.HasPrefix(path, prefix)
}

func (m *messageHandles) has(s *session, id int64) bool {
	return m.with(s, id, func(*messageHandle) error { return nil }) == nil
}
