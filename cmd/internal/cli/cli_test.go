package cli

import (
	"context"
	"errors"
	"strings"
	"testing"
)

var probe = Command{
	Name: "probe", Usage: "[-x] NAME", Summary: "Probe.", UsageCode: 39,
	Run: func(_ context.Context, call *Call) error {
		x, n := call.Flags.Bool("x", false, "ex"), call.Flags.Bool("n", false, "en")
		t, tp := call.Flags.Int("t", 0, "tee"), call.Flags.Int("tp", 0, "tee-pee")
		rate := call.Flags.String("rate", "", "a `RATE`")
		operands, err := call.Parse(1, 1)
		if err != nil {
			return err
		}
		switch operands[0] {
		case "fail":
			return errors.New("broken")
		case "quiet":
			return Exit(94, nil)
		}
		call.Printf("%v %v %d %d %s %s", *x, *n, *t, *tp, *rate, operands[0])
		return nil
	},
}

func dispatchProbe(args ...string) (int, string) {
	var output strings.Builder
	code := dispatch("troika", []Command{probe}, &Call{Args: args, Stdout: &output, Stderr: &output})
	return code, output.String()
}

func TestDispatch(t *testing.T) {
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"probe -xn Q", 0, "true true 0 0  Q"},
		{"probe Q -xt5 -tp 6", 0, "true false 5 6  Q"},
		{"probe -tp7 --rate=a=b Q", 0, "false false 0 7 a=b Q"},
		{"probe -rate -x -- -n", 0, "false false 0 0 -x -n"},
		{"probe -xq Q", 39, `probe: unknown flag "-xq"` + "\nUsage: probe [-x] NAME\n"},
		{"probe -rates Q", 39, `probe: unknown flag "-rates"`},
		{"probe --xn Q", 39, `probe: unknown flag "--xn"`},
		{"probe Q -t", 39, "probe: -t needs a value"},
		{"probe -t five Q", 39, `probe: "five" is not a valid value for -t`},
		{"probe ‘Q’", 39, `probe: in "‘Q’", ‘ is a typographic quote`},
		{"probe -rate “a” Q", 39, "probe: in the value of -rate, “ is a typographic quote"},
		{"probe –x", 39, `probe: in "–x", – is a typographic dash`},
		{"probe -- ‘Q’", 0, "false false 0 0  ‘Q’"},
		{"probe", 39, "probe: an argument is missing"},
		{"probe A B", 39, `probe: unexpected argument "B"`},
		{"probe fail", 1, "probe: broken\n"},
		{"probe quiet", 94, ""},
		{"probe -?", 0, "Usage: probe [-x] NAME\n\nProbe.\n\n  -n "},
		{"help probe", 0, "Usage: probe"},
		{"--help", 0, "Usage: troika COMMAND"},
		{"", 2, "Usage: troika COMMAND"},
		{"prob", 2, `troika has no command "prob"`},
		{"programs", 0, "probe\n"},
	} {
		if code, output := dispatchProbe(strings.Fields(c.args)...); code != c.code || !strings.HasPrefix(output, c.want) {
			t.Errorf("%s: got %d %q, want %d %q", c.args, code, output, c.code, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-xt5 --rate=1 Q")
	f.Fuzz(func(t *testing.T, line string) {
		if code, output := dispatchProbe(strings.Split("probe "+line, " ")...); code == 39 &&
			!strings.Contains(output, "Usage:") {
			t.Fatalf("bad arguments gave %q", output)
		}
	})
}
