package balance

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/troika-mq/troika/daemon/internal/balance/share"
)

const (
	// An instance that has not moved when asked is left alone for firstRest, and twice as long each time.
	firstRest   = 2 * time.Second
	longestRest = 5 * time.Minute
	// returnWindow is how soon after a move an instance that is back counts as having failed to arrive.
	returnWindow = 5 * time.Second
)

// A Registry knows the application instances that are connected to one queue manager. It is safe for
// concurrent use, calls nobody under its mutex, and may be nil, which registers nothing.
type Registry struct {
	now     func() time.Time
	changed chan struct{} // wakes the Balancer

	mu        sync.Mutex
	apps      map[string]map[string]*instance // by name and tag
	departed  map[[2]string]*instance         // moved within returnWindow
	endpoints map[string]string
	joins     uint64
	audience  audience
}

type instance struct {
	app, tag    string
	connections []*Connection // oldest first
	order       uint64
	gone        chan struct{} // is closed when its last connection has left
	published   bool          // by a connection that has left

	bound    string // the member that it has been asked to move to
	left     time.Time
	refusals int
	excuse   Reason    // for the last of them
	eligible time.Time // when that ceases to count
	shunned  map[string]time.Time
}

// NewRegistry returns an empty Registry.
func NewRegistry() *Registry {
	return &Registry{
		now: time.Now, changed: make(chan struct{}, 1),
		apps: map[string]map[string]*instance{}, departed: map[[2]string]*instance{},
	}
}

// Join enters a connection. The caller calls leave when it has ended, and may do so again.
func (r *Registry) Join(c Connection) (leave func()) {
	if r == nil {
		return func() {}
	}
	c.App = strings.ToValidUTF8(c.App, "?") // a report would change it
	r.mu.Lock()
	defer r.mu.Unlock()
	in := r.apps[c.App][c.Tag]
	if in == nil {
		in = r.admit(c.App, c.Tag)
	}
	in.connections = append(in.connections, &c)
	signal(r.changed)
	return sync.OnceFunc(func() { r.leave(in, &c) })
}

func (r *Registry) admit(app, tag string) *instance {
	r.joins++
	in := &instance{app: app, tag: tag, order: r.joins, gone: make(chan struct{})}
	if was := r.departed[[2]string{app, tag}]; was != nil && r.now().Sub(was.left) < returnWindow {
		in.refusals, in.shunned = was.refusals, was.shunned
		in.refuse(r.now(), was.bound, NoRedirect)
	}
	if r.apps[app] == nil {
		r.apps[app] = map[string]*instance{}
	}
	r.apps[app][tag] = in
	return in
}

func (r *Registry) leave(in *instance, c *Connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	signal(r.changed)
	in.published = in.published || c.Usage.publishes()
	if in.connections = slices.DeleteFunc(in.connections, func(other *Connection) bool { return other == c }); len(in.connections) > 0 {
		return
	}
	if delete(r.apps[in.app], in.tag); len(r.apps[in.app]) == 0 {
		delete(r.apps, in.app)
	}
	if in.bound != "" {
		in.left = r.now()
		maps.DeleteFunc(r.departed, func(_ [2]string, was *instance) bool { return in.left.Sub(was.left) >= returnWindow })
		r.departed[[2]string{in.app, in.tag}] = in
	}
	close(in.gone)
}

// expect is for an application that this member asks for. An instance that now comes back has been sent.
func (r *Registry) expect(app string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.departed, func(_ [2]string, was *instance) bool { return was.app == app })
}

// Advertise tells the other members how a front end is reached here, for their Move.Endpoints. An
// empty value withdraws the key.
func (r *Registry) Advertise(key, value string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	endpoints := map[string]string{} // readers keep the old one
	maps.Copy(endpoints, r.endpoints)
	if endpoints[key] = value; value == "" {
		delete(endpoints, key)
	}
	r.endpoints = endpoints
	signal(r.changed)
}

// refuse notes that the instance has not gone to a member.
func (in *instance) refuse(now time.Time, member string, why Reason) {
	in.eligible = now.Add(min(firstRest<<min(in.refusals, 16), longestRest))
	in.refusals++
	if in.excuse = why; why == NoRedirect {
		if in.shunned == nil {
			in.shunned = map[string]time.Time{}
		}
		in.shunned[member] = in.eligible
	}
}

// obstacle says why the instance can go to no member now. That it cannot reach one is no obstacle.
// One that has yet to open anything may turn out to be a publisher for the subscriptions here.
func (r *Registry) obstacle(in *instance, now time.Time) Reason {
	publishes, usesQueues := in.published, false
	for _, c := range in.connections {
		if c.Obstacle != None {
			return c.Obstacle
		}
		publishes, usesQueues = publishes || c.Usage.publishes(), usesQueues || c.Usage.usesQueues()
	}
	if publishes && r.audience != commonAudience || !usesQueues && r.audience == localAudience {
		return NoRedirect
	}
	if in.excuse != NoRedirect && now.Before(in.eligible) {
		return in.excuse
	}
	return None
}

func (r *Registry) setAudience(a audience) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.audience = a
}

// census counts each application's instances.
func (r *Registry) census() (map[string]share.Count, map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, counts := r.now(), make(map[string]share.Count, len(r.apps))
	for app, instances := range r.apps {
		count := share.Count{All: len(instances)}
		for _, in := range instances {
			if r.obstacle(in, now) == None {
				count.Movable++
			}
		}
		counts[app] = count
	}
	return counts, r.endpoints
}

// An InstanceStatus is a row of DISPLAY APSTATUS TYPE(LOCAL).
type InstanceStatus struct {
	App, Tag    string
	Connections int
	Reason      Reason
	Refusals    int       // IMMCOUNT
	Eligible    time.Time // when it may be asked again; zero unless it is resting
	Policy      Policy
}

// Instances returns the instances here, by application and tag.
func (r *Registry) Instances() (rows []InstanceStatus) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	for _, instances := range r.apps {
		for _, in := range instances {
			row := InstanceStatus{
				App: in.app, Tag: in.tag, Connections: len(in.connections), Reason: r.obstacle(in, now),
				Refusals: in.refusals, Policy: in.connections[0].Policy,
			}
			if in.bound != "" {
				row.Reason = Moving
			} else if now.Before(in.eligible) {
				row.Reason, row.Eligible = cmp.Or(row.Reason, in.excuse), in.eligible
			}
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b InstanceStatus) int { return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Tag, b.Tag)) })
	return rows
}

// signal wakes whoever waits on a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
