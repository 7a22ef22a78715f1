package workload

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/troika-mq/troika/internal/header"
	"github.com/troika-mq/troika/internal/mq"
)

// The bounds of an expression. With no variables, no ranges, no loop inside a loop and no function
// that makes more than it is given, they bound its cost.
const (
	maxNodes = 200
	// MaxText is how much of a body, or of a property, an expression sees.
	MaxText = 1024
)

var (
	functions = strings.Fields(`abs all any count filter find findLast first float hasPrefix hasSuffix indexOf int
		last lastIndexOf len lower max min none one sortBy split sticky trim trimPrefix trimSuffix upper`)
	loops = strings.Fields(`all any count filter find findLast none one sortBy`)
)

// An instance is a candidate as an expression sees it.
type instance struct {
	index     int
	QMgr      string `expr:"qmgr"`
	Cluster   string `expr:"cluster"`
	Channel   string `expr:"channel"`
	Local     bool   `expr:"local"`
	Available bool   `expr:"available"`
	Suspended bool   `expr:"suspended"`
	Preferred bool   `expr:"preferred"`
	Priority  int    `expr:"priority"`
	Weight    int    `expr:"weight"`
}

// A message is a message as an expression sees it.
type message struct {
	MsgID       string `expr:"msgId"`
	CorrelID    string `expr:"correlId"`
	GroupID     string `expr:"groupId"`
	Format      string `expr:"format"`
	Priority    int    `expr:"priority"`
	Persistent  bool   `expr:"persistent"`
	ReplyToQ    string `expr:"replyToQ"`
	ReplyToQMgr string `expr:"replyToQMgr"`
	User        string `expr:"user"`
	Application string `expr:"application"`
	Length      int    `expr:"length"`
	Body        string `expr:"body"`
}

type environment struct {
	Queue      string         `expr:"queue"`
	Data       string         `expr:"data"`
	Message    message        `expr:"message"`
	Properties map[string]any `expr:"properties"`
	Candidates []*instance    `expr:"candidates"`
}

// An Exit is a compiled CLWLEXIT. It is safe for concurrent use.
type Exit struct{ program *vm.Program }

// CompileExit checks an expression. The error is one line.
func CompileExit(source string) (*Exit, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, oneLine(err)
	}
	var rules restrictions
	ast.Walk(&tree.Node, &rules)
	if rules.broken != nil {
		return nil, rules.broken
	}
	program, err := expr.Compile(source, expr.Env(environment{}), expr.MaxNodes(maxNodes), expr.Function("sticky", sticky,
		new(func(any, []*instance) *instance), new(func(any, []any) *instance)))
	if err != nil {
		return nil, oneLine(err)
	}
	if t := program.Node().Type(); t != nil && t.Kind() != reflect.Interface && t.Kind() != reflect.String &&
		t != reflect.TypeFor[*instance]() {
		return nil, errors.New("it must give one of the candidates, a queue manager's name or nil")
	}
	return &Exit{program}, nil
}

func oneLine(err error) error {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		first, _, _ := strings.Cut(placed.Message, "\n")
		return fmt.Errorf("%.200s, at character %d", first, placed.From+1)
	}
	return err
}

// restrictions finds what could make an expression costly.
type restrictions struct{ broken error }

func (r *restrictions) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		r.broken = errors.New("it may not declare variables")
	case *ast.IdentifierNode:
		if n.Value == "$env" {
			r.broken = errors.New("it may not use $env")
		}
	case *ast.BinaryNode:
		if _, literal := n.Right.(*ast.StringNode); n.Operator == ".." {
			r.broken = errors.New("it may not use ranges")
		} else if n.Operator == "matches" && !literal {
			r.broken = errors.New("the pattern after matches must be a quoted string")
		}
	case *ast.CallNode:
		r.call(n.Callee.String())
	case *ast.BuiltinNode:
		r.call(n.Name)
	case *ast.PredicateNode:
		if ast.Find(n.Node, isLoop) != nil {
			r.broken = errors.New("it may not have a loop, or sticky, inside a loop")
		}
	}
}

func (r *restrictions) call(name string) {
	if !slices.Contains(functions, name) {
		r.broken = fmt.Errorf("it calls %.40s, and the functions are %s", name, strings.Join(functions, ", "))
	}
}

func isLoop(node ast.Node) bool {
	builtin, ok := node.(*ast.BuiltinNode)
	_, sticks := node.(*ast.CallNode)
	return sticks || ok && slices.Contains(loops, builtin.Name)
}

// sticky maps a key to a queue manager by weighted rendezvous hashing: every member gives the same
// answer, and when one comes or goes, only its own share of the keys moves.
func sticky(args ...any) (any, error) {
	var key string
	switch k := reflect.ValueOf(args[0]); {
	case args[0] == nil || args[0] == "":
		return nil, nil
	case k.Kind() == reflect.String || k.Kind() == reflect.Bool || k.CanInt() || k.CanFloat():
		key = fmt.Sprint(args[0])
	default:
		return nil, errors.New("the key of sticky must be a string or a number")
	}
	list := reflect.ValueOf(args[1])
	if list.Kind() != reflect.Slice {
		return nil, errNotCandidates
	}
	var best any
	bestScore := math.Inf(-1)
	for i := range list.Len() {
		c, ok := list.Index(i).Interface().(*instance)
		if !ok || c == nil {
			return nil, errNotCandidates
		}
		sum := sha256.Sum256([]byte(c.QMgr + "\n" + key))
		uniform := (float64(binary.BigEndian.Uint64(sum[:])>>12) + 0.5) / (1 << 52)
		if score := -float64(c.Weight) / math.Log(uniform); score > bestScore {
			best, bestScore = c, score
		}
	}
	return best, nil
}

var errNotCandidates = errors.New("sticky needs a list of candidates")

// A Subject is what an exit decides about.
type Subject struct {
	Queue string
	Data  string // CLWLDATA
	// Descriptor is nil when a queue is bound as it is opened.
	Descriptor *mq.Descriptor
	Body       []byte
	BodyLimit  int // CLWLLEN
}

// Choose runs the expression as a Request's Exit. After an error it returns -1.
func (e *Exit) Choose(s Subject, candidates []Candidate, eligible, preferred []int) (int, error) {
	env := environment{Queue: s.Queue, Data: s.Data}
	if s.Descriptor != nil {
		env.Message, env.Properties = describe(s)
	}
	// A queue manager stands for its best channel: a preferred one, or else the healthiest.
	eligible = slices.Clone(eligible)
	slices.SortStableFunc(eligible, func(a, b int) int {
		rank := func(i int) int {
			if slices.Contains(preferred, i) {
				return -1
			}
			return int(candidates[i].Health)*10 + 9 - candidates[i].NetPriority
		}
		if byName := strings.Compare(candidates[a].QMgr, candidates[b].QMgr); byName != 0 {
			return byName
		}
		return rank(a) - rank(b)
	})
	for _, i := range slices.CompactFunc(eligible,
		func(a, b int) bool { return candidates[a].QMgr == candidates[b].QMgr }) {
		c := &candidates[i]
		env.Candidates = append(env.Candidates, &instance{
			index: i, QMgr: c.QMgr, Cluster: c.Cluster, Channel: c.Channel, Local: c.Local(), Available: c.Health <= Changing,
			Suspended: c.Suspended, Preferred: slices.Contains(preferred, i), Priority: c.ChannelPriority, Weight: c.Weight,
		})
	}
	result, err := expr.Run(e.program, env)
	if err != nil {
		return -1, oneLine(err)
	}
	return env.indexOf(result)
}

func (env *environment) indexOf(result any) (int, error) {
	switch r := result.(type) {
	case nil:
		return -1, nil
	case *instance:
		if r == nil {
			return -1, nil
		}
		return r.index, nil
	case string:
		if at := slices.IndexFunc(env.Candidates, func(c *instance) bool { return c.QMgr == r }); at >= 0 {
			return env.Candidates[at].index, nil
		}
		if r == "" {
			return -1, nil
		}
		return -1, fmt.Errorf("it gave %.48q, which is not among the candidates", r)
	default:
		return -1, fmt.Errorf("it gave a value of type %T, not a candidate, a queue manager's name or nil", result)
	}
}

func describe(s Subject) (message, map[string]any) {
	md, body := *s.Descriptor, s.Body
	properties := map[string]any{}
	if header.MayHaveProperties(md.Format) {
		if found, rest, err := header.TakeProperties(&md, body); err == nil {
			body = rest
			for name, value := range found {
				properties[name] = plain(value)
			}
		}
	}
	id := func(id mq.ID) string {
		if id.IsZero() {
			return ""
		}
		return id.String()
	}
	return message{
		MsgID: id(md.MsgID), CorrelID: id(md.CorrelID), GroupID: id(md.GroupID), Format: md.Format,
		Priority:   int(md.Priority),
		Persistent: md.Persistence == mq.Persistent, ReplyToQ: md.ReplyToQ, ReplyToQMgr: md.ReplyToQMgr, User: md.UserID,
		Application: md.PutApplName, Length: len(body), Body: string(body[:min(len(body), s.BodyLimit, MaxText)]),
	}, properties
}

// plain cuts a property's value to size, and shows bytes in hexadecimal.
func plain(value any) any {
	switch v := value.(type) {
	case string:
		return v[:min(len(v), MaxText)]
	case []byte:
		return fmt.Sprintf("%x", v[:min(len(v), MaxText/2)])
	default:
		return value
	}
}
