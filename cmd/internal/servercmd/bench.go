package servercmd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/troika-mq/troika/client"
	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/tools/load"
)

var bench = cli.Command{
	Name:           "bench",
	Usage:          "[FLAGS] [QMGR]",
	Summary:        "Measure the rate and latency of a running queue manager.",
	Verb:           true,
	HandlesSignals: true,
	Help: `Workloads:
  single      1 producer that waits for each confirm
  concurrent  32 such producers and 8 consumers
  pipelined   1 producer with 1000 puts under way, and 1 consumer

It connects to --conname, or else by MQSERVER or a table in the environment, or else on this host. It defines a
queue of its own, TROIKA.BENCH.*, touches no other, and deletes it afterwards. It fails unless every
confirmed message comes back once. Ctrl-C ends the puts early and still gives the summary.`,
	Run: runBench,
}

func runBench(ctx context.Context, call *cli.Call) error {
	queue, w, err := parseBench(call)
	if err != nil {
		return err
	}
	run, err := load.NewRun(w)
	if err != nil {
		return call.Usagef("%v", err)
	}
	if err := queue.Define(ctx); err != nil {
		return fmt.Errorf("defining a queue to measure on: %w", err)
	}
	kind := "persistent"
	if queue.Persistence == client.NotPersistent {
		kind = "non-persistent"
	}
	call.Printf("Workload %s on %s: %s messages of %d bytes, producers %d, window %d, consumers %d\n",
		w.Name, queue.Queue, kind, w.Size, w.Producers, w.Window, w.Consumers)

	defer context.AfterFunc(ctx, run.Stop)()
	ctx = context.WithoutCancel(ctx)
	stopProgress := showBenchProgress(call, run)
	result, err := run.Measure(ctx, queue)
	stopProgress()
	if err == nil {
		printBenchResult(call, w, result)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if deleteErr := queue.Delete(ctx); deleteErr != nil {
		err = errors.Join(err,
			fmt.Errorf("the queue is left; remove it with DELETE QLOCAL(%s) PURGE: %w", queue.Queue, deleteErr))
	}
	return err
}

func parseBench(call *cli.Call) (load.Troika, load.Workload, error) {
	queue := load.Troika{Queue: "TROIKA.BENCH." + rand.Text()[:8], Persistence: client.Persistent}
	flags := call.Flags
	flags.StringVar(&queue.Options.ConnName, "conname", "",
		"the instances' `ADDRESSES`, as in 'athos(1414),porthos(1414)'")
	flags.StringVar(&queue.Options.Channel, "channel", "", "the `CHANNEL` for --conname (default SYSTEM.DEF.SVRCONN)")
	local := flags.Bool("local", false, "connect on this host even if MQSERVER or a table is set")
	name := flags.String("workload", "concurrent", "the `WORKLOAD`: single, concurrent or pipelined")
	size := flags.Int("size", load.DefaultSize, "`BYTES` in a message")
	duration := flags.Duration("duration", 10*time.Second, "stop putting after this `TIME`")
	messages := flags.Int64("messages", 0, "stop after `N` messages; no time limit then unless --duration is given")
	producers := flags.Int("producers", 0, "`N` producers instead of the workload's")
	consumers := flags.Int("consumers", 0, "`N` consumers instead of the workload's")
	window := flags.Int("window", 0, "`N` puts under way per producer instead of the workload's")
	nonPersistent := flags.Bool("non-persistent", false, "put non-persistent messages")
	args, err := call.Parse(0, 1)
	if err != nil {
		return queue, load.Workload{}, err
	}
	queue.QueueManager = strings.Join(args, "")
	queue.Options.Local = *local || queue.Options.ConnName == "" &&
		os.Getenv("MQSERVER")+os.Getenv("MQCCDTURL")+os.Getenv("MQCHLLIB")+os.Getenv("MQCHLTAB") == ""
	if *nonPersistent {
		queue.Persistence = client.NotPersistent
	}
	workloads := load.Workloads()
	i := slices.IndexFunc(workloads, func(w load.Workload) bool { return strings.EqualFold(w.Name, *name) })
	switch {
	case i < 0:
		return queue, load.Workload{}, call.Usagef("there is no workload %q: choose single, concurrent or pipelined", *name)
	case *local && call.Given("conname"):
		return queue, load.Workload{}, call.Usagef("give --local or --conname, not both")
	case call.Given("channel") && queue.Options.ConnName == "":
		return queue, load.Workload{}, call.Usagef("--channel needs --conname")
	}
	w := workloads[i]
	w.Size, w.Messages = *size, *messages
	if *messages == 0 || call.Given("duration") {
		w.Duration = *duration
	}
	if call.Given("producers") {
		w.Producers = *producers
	}
	if call.Given("consumers") {
		w.Consumers = *consumers
	}
	if call.Given("window") {
		w.Window = *window
	}
	return queue, w, nil
}

// showBenchProgress prints a line each second until stop is called. On a terminal each line
// replaces the last.
func showBenchProgress(call *cli.Call, run *load.Run) (stop func()) {
	erase, end := "", "\n"
	if file, ok := call.Stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		erase, end = "\r\x1b[K", ""
	}
	stopping := make(chan struct{})
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		var before load.Progress
		for start := time.Now(); ; {
			select {
			case <-stopping:
				return
			case <-ticker.C:
			}
			now := run.Progress()
			call.Printf("%s%4.0f s  confirmed %9d (%6d/s)  consumed %9d (%6d/s)%s", erase, time.Since(start).Seconds(),
				now.Confirmed, now.Confirmed-before.Confirmed, now.Consumed, now.Consumed-before.Consumed, end)
			before = now
		}
	}()
	return func() {
		stopping <- struct{}{}
		call.Printf("%s", erase)
	}
}

func printBenchResult(call *cli.Call, w load.Workload, r load.Result) {
	counted := "confirmed, consumed and acknowledged"
	if w.Consumers == 0 {
		counted = "confirmed"
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	call.Printf("Messages  %d %s in %.2f s\n", r.Messages, counted, r.Elapsed.Seconds())
	call.Printf("Rate      %.0f messages/s, %.1f MB/s\n", r.Rate(), r.Rate()*float64(w.Size)/(1<<20))
	call.Printf("Confirm   p50 %.2f ms, p99 %.2f ms, max %.2f ms\n",
		ms(r.Latency.P50), ms(r.Latency.P99), ms(r.Latency.Max))
	call.Printf("Check     every confirmed message came back once\n")
}
