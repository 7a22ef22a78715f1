package mqsc

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/troika-mq/troika/internal/catalog"
)

func summary(c *Command) string {
	return strings.ReplaceAll(fmt.Sprint(c.Verb, " ", c.Object, " <", c.Name, "> ", c.Attrs, c.Options, c.Show, c.Where),
		"map", "")
}

var valid = map[string]string{
	"def ql(q1) maxdepth(010) noshare replace": "DEFINE QLOCAL <Q1> [MAXDEPTH:[10] SHARE:[NOSHARE]] " +
		"[REPLACE:[REPLACE]] [] <nil>",
	"ALT,QLOCAL ( 'q1 ' ),DESCR ('it''s; (a), b ');":   "ALTER QLOCAL <q1> [DESCR:[it's; (a), b]] [] [] <nil>",
	"ALTER QMGR CONNAUTH('') DEADQ(' ')\u00a0FORCE":    "ALTER QMGR <> [CONNAUTH:[] DEADQ:[]] [FORCE:[FORCE]] [] <nil>",
	"DEF QA(A) TARGQ(b)DEFPSIST('yes')":                "DEFINE QALIAS <A> [DEFPSIST:[YES] TARGET:[B]] [] [] <nil>",
	"DEF CHL(C) HBINT(5) CHLTYPE(SVRCONN)":             "DEFINE CHANNEL <C> [HBINT:[5]] [CHLTYPE:[SVRCONN]] [] <nil>",
	"DEF NL(N) NAMES(a ,'b' c)":                        "DEFINE NAMELIST <N> [NAMES:[A b C]] [] [] <nil>",
	"ALTER NL(N) NAMES()":                              "ALTER NAMELIST <N> [NAMES:[]] [] [] <nil>",
	"DEF TOPIC(T) TOPICSTR('a/b ')":                    "DEFINE TOPIC <T> [TOPICSTR:[a/b ]] [] [] <nil>",
	"DEF SERVICE(S) STARTARG(+QMNAME+)":                "DEFINE SERVICE <S> [STARTARG:[+QMNAME+]] [] [] <nil>",
	"dis q(a*) type(qlocal) descr":                     "DISPLAY QUEUE <A*> [] [TYPE:[QLOCAL]] [DESCR] <nil>",
	"dis conn(*) where(appltag,eq,'x')":                "DISPLAY CONN <*> [] [] [APPLTAG] &{APPLTAG EQ x}",
	"dis ql(*) where(share eq no)":                     "DISPLAY QLOCAL <*> [] [] [SHARE] &{SHARE EQ NOSHARE}",
	"dis q(*) where(deftype eq tempdyn)":               "DISPLAY QUEUE <*> [] [] [DEFTYPE] &{DEFTYPE EQ TEMPDYN}",
	"refresh security(*) type(connauth)":               "REFRESH SECURITY <*> [] [TYPE:[CONNAUTH]] [] <nil>",
	"SET CHLAUTH('A*B') TYPE(BLOCKUSER) USERLIST('x')": "SET CHLAUTH <A*B> [USERLIST:[x]] [TYPE:[BLOCKUSER]] [] <nil>",
}

func TestParse(t *testing.T) {
	for text, want := range valid {
		if c, err := Parse(text); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := summary(c); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

// Each command has « and » around what its error must point at.
var malformed = map[string]string{
	"«DEFI» QL(A)":            "Did you mean DEFINE?",
	"«DEL» QL(A)":             "Did you mean DELETE?",
	"«\x1b[31mDEF» QL(A)":     "colour code",
	"DEF QL(A) «STGCLASS»(S)": "only on z/OS",
	"«#» note":                "A comment starts with *",
	"«MAXDEPTH»(5)":           "end that one with +",
	"DEF «QLCOAL»(A)":         "Did you mean QLOCAL?",
	"DEF«»":                   "is followed by",
	"DEF «QL»":                "needs a name",
	"DEF QL(«' '»)":           "blank",
	"DEF QL(«A*»)":            "not a generic name",
	"DEF QL(«A-B»)":           "holds '-'",
	"DEF QL(«\"a\"»)":         "single quotes",
	"DEF QL(«‘a’»)":           "typographic",
	"DEF QL(«Q.+QMNAME+»)":    "insert +QMNAME+",
	"DEF CHL(«A23456789012345678901») CHLTYPE(SVRCONN)":  "limit is 20",
	"DEF QL(A) «MAXDEPT»(5)":                             "Did you mean MAXDEPTH?",
	"DEF QL(A) MAXDEPTH(«1000000000»)":                   "0 to 999999999",
	"DEF QL(A) MAXDEPTH(«-1»)":                           "0 to 999999999",
	"DEF QL(A) MAXDEPTH(5,«000»)":                        "without separators",
	"DEF QL(A) «MAXDEPTH»":                               "needs a value",
	"DEF QL(A) «MAXDEPTH(5»":                             "has no )",
	"DEF QL(A) PUT(«ENABLE»)":                            "Did you mean ENABLED?",
	"DEF QL(A) «DESCR()»":                                "DESCR(' ')",
	"DEF QL(A) DESCR(two «words»)":                       "single quotes",
	"DEF QL(A) DESCR(«'open)»":                           "no closing quote",
	"DEF QL(A) DESCR(«'a\n»b')":                          "line break",
	"DEF QL(A) «SHARE(YES)»":                             "SHARE or NOSHARE",
	"DEF QL(A) GET(ENABLED) «GET»(ENABLED)":              "twice",
	"DEF QL(A) REPLACE «NOREPLACE»":                      "cannot be given with REPLACE",
	"DEF QA(A) TARGET(B) «TARGQ»(B)":                     "cannot be given with TARGET",
	"DEF QL(A) «CURDEPTH»(1)":                            "only be displayed",
	"DEF QL(A) «DEF» QL(B)":                              "a line of its own",
	"DEF QL(A); «DELETE QL(B)»":                          "new line",
	"ALTER QL(A) «LIKE»(B)":                              "does not take LIKE",
	"DEF CHL(C)«»":                                       "needs CHLTYPE",
	"DEF CHL(C) «CHLTPYE»(SDR)":                          "Did you mean CHLTYPE?",
	"DEF CHL(C) CHLTYPE(SVRCONN) «XMITQ»(X)":             "another CHLTYPE",
	"DEF CHL(C) CHLTYPE(SDR) DESCR(h«(»1414))":           "single quotes",
	"DEF SUB(S) DESTCORL(«ABC»)":                         "hexadecimal",
	"DIS QL(*) «MAXDEPTH(5)»":                            "WHERE(MAXDEPTH EQ value)",
	"DIS QL(*) WHERE(«CURDEPHT» GT 0)":                   "Did you mean CURDEPTH?",
	"DIS QL(*) WHERE(CURDEPTH «>» 0)":                    "operator must be",
	"DIS QL(*) WHERE(CURDEPTH GT «MANY»)":                "0 to 999999999",
	"DIS QL(*) WHERE(DESCR LK «A»)":                      "ends in *",
	"DIS CHL(*) WHERE(«PASSWORD» LK A*)":                 "secret",
	"SET CHLAUTH(C) TYPE(ADDRESSMAP) ADDRESS('*')«»":     "needs MCAUSER",
	"SET CHLAUTH(C) TYPE(BLOCKUSER) «CLNTUSER»('a')":     "has no CLNTUSER",
	"SET AUTHREC OBJTYPE(QUEUE) GROUP(G) AUTHADD(PUT)«»": "needs PROFILE",
}

var unmark = strings.NewReplacer("«", "", "»", "")

func TestErrorsPointAtTheWord(t *testing.T) {
	for marked, want := range malformed {
		_, err := Parse(unmark.Replace(marked))
		if err == nil {
			t.Errorf("%s was accepted", marked)
			continue
		}
		got := err.Command[:err.Start] + "«" + err.Command[err.Start:err.End] + "»" + err.Command[err.End:]
		if got != marked || !strings.Contains(err.Cause, want) {
			t.Errorf("got %s: %s\nwant %s: %s", got, err.Cause, marked, want)
		}
	}
}

func TestErrorLayout(t *testing.T) {
	_, err := Parse("DEFINE QLOCAL(Q1) MAXDEPT(5) REPLACE")
	want := []string{
		"AMQ8405I: Syntax error detected at or near end of command segment below:-",
		"DEFINE QLOCAL(Q1) MAXDEPT",
		"                  ^^^^^^^",
		"DEFINE QLOCAL does not take MAXDEPT. Did you mean MAXDEPTH?",
	}
	if got := err.Result().Lines(); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestOverlongCommandIsRefusedUnread(t *testing.T) {
	if _, err := Parse("PING QMGR" + strings.Repeat(" ", MaxCommand)); err == nil || err.ID != IDLength {
		t.Errorf("got %v", err)
	}
}

// What DISPLAY shows as an attribute's default can be written back in a definition.
func TestEveryDefaultCanBeSet(t *testing.T) {
	for _, f := range forms() {
		if f.verb != "ALTER" {
			continue
		}
		for _, objectType := range f.types {
			text := "ALTER " + f.object
			if f.naming != unnamed {
				text += "(X)"
			}
			if f.selector != "" {
				text += fmt.Sprintf(" %s(%s)", f.selector, objectType)
			}
			for _, a := range objectType.Attrs() {
				if !a.ReadOnly {
					text += " " + strings.Replace(strings.Replace(NewField(a, a.Default).String(), "(", "('", 1), ")", "')", 1)
				}
			}
			c, err := Parse(text)
			if err != nil {
				t.Errorf("%s: %v", objectType, err)
			} else if len(c.Refusals()) > 0 || objectType.Inert() == "" && len(c.Warnings()) > 0 {
				t.Errorf("%s: defaults drew %v %v", objectType, c.Refusals(), c.Warnings())
			}
		}
	}
}

func TestVerify(t *testing.T) {
	for text, want := range map[string]string{
		"DEF QL(A) MAXDEPTH(1)":                                  "",
		"DEF QL(A) CLCHNAME(C)":                                  IDNoEffect,
		"DEF QL(A.+QMNAME+) MAXDEPTH(+DEPTH+)":                   IDInsert,
		"DEF CHL(C) CHLTYPE(SVRCONN) SSLCIPH(NULL_SHA) KAINT(5)": IDRefusal,
	} {
		result, ids := Verify(text), ""
		for _, m := range result.Messages {
			ids += m.ID
		}
		if result.Outcome != Succeeded || ids != want {
			t.Errorf("%s: got %v, want success with %q", text, result, want)
		}
	}
}

func TestFilter(t *testing.T) {
	for _, c := range []struct {
		have, holds, fails string
	}{
		{"10", "GT 9,GE 10,LE 10,LT 100,EQ 10,NE 1", "LT 9,GT 10,LE 9,GE 11,NE 10,EQ 1"},
		{"APP.IN", "LK APP*,NL X*,GT APP,EQ APP.IN", "LK IN*,NL *,LT APP"},
		{"A B2", "CT B2,EX B,CTG B*,EXG C*", "CT B,EX A,CTG C*,EXG A*"},
	} {
		for want, conditions := range map[bool]string{true: c.holds, false: c.fails} {
			for condition := range strings.SplitSeq(conditions, ",") {
				operator, value, _ := strings.Cut(condition, " ")
				if (&Filter{Operator: operator, Value: value}).Holds(catalog.Value(strings.Fields(c.have))) != want {
					t.Errorf("%s %s should be %v", c.have, condition, want)
				}
			}
		}
	}
}

func TestComplete(t *testing.T) {
	names := func(object string) []string { return []string{object + ".1", "q.lower", "OTHER"} }
	for typed, want := range map[string]string{
		"de":                              "DEFINE DELETE",
		"def ql":                          "QLOCAL(",
		"dis qmg":                         "QMGR",
		"def ql(a) max":                   "MAXDEPTH( MAXFSIZE( MAXMSGL(",
		"def ql(a) nos":                   "NOSHARE",
		"def ql(a) defpsist(":             "NO) YES)",
		"def chl(c) chltype(svrconn) dis": "DISCINT(",
		"def chl(c) chltype(svrconn) xm":  "",
		"dis ql(q":                        "QLOCAL.1) 'q.lower')",
		"dis ql(*) where(curd":            "CURDEPTH",
		"def ql(a) descr('max":            "",
	} {
		if _, got := Complete(typed, names); strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range valid {
		f.Add(text)
	}
	for marked := range malformed {
		f.Add(unmark.Replace(marked))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if start, _ := Complete(text, nil); start > len(text) {
			t.Errorf("completion starts at %d", start)
		}
		result := Verify(text)
		if _, err := Parse(text); err == nil && result.Outcome != Succeeded {
			t.Errorf("Parse accepts what Verify does not: %v", result)
		}
		for _, line := range result.Lines() {
			if strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
				t.Errorf("control character in %q", line)
			}
		}
	})
}
