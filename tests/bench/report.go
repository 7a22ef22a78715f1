package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"
)

const (
	single    = "single"
	killGap   = "kill_gap"
	freezeGap = "freeze_gap"
	idleRSS   = "idle_rss"
)

// A measure is one row of the table.
type measure struct {
	name, title, unit string
	// isRate says that more is better, and that samples carry latencies.
	isRate bool
	// target is the least ratio for a rate, and otherwise the greatest.
	target float64
}

var measures = []measure{
	{single, "One synchronous producer", "msg/s", true, 1.5},
	{"concurrent", "32 producers, 8 consumers", "msg/s", true, 3},
	{"pipelined", "Pipelined", "msg/s", true, 4},
	{killGap, "Gap after a kill", "ms", false, 0.5},
	{freezeGap, "Gap after a freeze", "ms", false, 0.3},
	{idleRSS, "Idle memory", "MB", false, 1.5},
}

// amqpTarget takes the place of each rate's target when one AMQP client drives both servers.
const amqpTarget = 1.5

// singleP99 compares the slow confirms of one producer.
var singleP99 = measure{name: "single_p99", target: 1}

func measureNames() []string {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	return names
}

func measureNamed(name string) measure { return measures[slices.Index(measureNames(), name)] }

// ratio returns Troika's median over the better peer's, if both were measured.
func (m measure) ratio(bySystem map[string]summary, value func(summary) float64) (float64, bool) {
	var peers []float64
	for system, s := range bySystem {
		if system != troika {
			peers = append(peers, value(s))
		}
	}
	ours, measured := bySystem[troika]
	switch {
	case !measured || peers == nil:
		return 0, false
	case m.isRate:
		return value(ours) / slices.Max(peers), true
	}
	return value(ours) / slices.Min(peers), true
}

func (m measure) verdict(ratio float64) string {
	bound, met := "at most", ratio <= m.target
	if m.isRate {
		bound, met = "at least", ratio >= m.target
	}
	if met {
		return fmt.Sprintf("%s %gx: met", bound, m.target)
	}
	return fmt.Sprintf("%s %gx: MISSED", bound, m.target)
}

type sample struct {
	System   string  `json:"system"`
	Measure  string  `json:"measure"`
	Value    float64 `json:"value"`
	Messages int64   `json:"messages,omitempty"`
	P50      float64 `json:"p50_ms,omitempty"`
	P99      float64 `json:"p99_ms,omitempty"`
}

// A summary covers one system's samples of one measure. P50 and P99 are medians too.
type summary struct {
	Unit   string  `json:"unit"`
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	P50    float64 `json:"p50_ms,omitempty"`
	P99    float64 `json:"p99_ms,omitempty"`
}

// A report is the content of bench.json.
type report struct {
	Format  int                           `json:"format"`
	Time    time.Time                     `json:"time"`
	Ratios  map[string]float64            `json:"ratios"`
	Results map[string]map[string]summary `json:"results"`
	// Ceilings holds the rates at which the bare disk syncs the same bytes.
	Ceilings map[string]summary `json:"ceilings"`
	Versions map[string]string  `json:"versions"`
	Host     host               `json:"host"`
	Settings settings           `json:"settings"`
	// Samples are in the order in which they were taken.
	Samples []sample `json:"samples"`
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r *report) summaryOf(m measure, system string) (summary, bool) {
	var values, p50, p99 []float64
	for _, s := range r.Samples {
		if s.Measure == m.name && s.System == system {
			values, p50, p99 = append(values, s.Value), append(p50, s.P50), append(p99, s.P99)
		}
	}
	if values == nil {
		return summary{}, false
	}
	return summary{m.unit, median(values), slices.Min(values), slices.Max(values), median(p50), median(p99)}, true
}

// summarise fills Results, Ceilings and Ratios from Samples.
func (r *report) summarise() {
	r.Results, r.Ceilings, r.Ratios = map[string]map[string]summary{}, map[string]summary{}, map[string]float64{}
	for _, m := range measures {
		bySystem := map[string]summary{}
		for _, system := range systemNames {
			if s, ok := r.summaryOf(m, system); ok {
				bySystem[system], r.Results[m.name] = s, bySystem
			}
		}
		if s, ok := r.summaryOf(m, bareDisk); ok {
			r.Ceilings[m.name] = s
		}
		if ratio, ok := m.ratio(bySystem, func(s summary) float64 { return s.Median }); ok {
			r.Ratios[m.name] = ratio
		}
	}
	if ratio, ok := singleP99.ratio(r.Results[single], func(s summary) float64 { return s.P99 }); ok {
		r.Ratios[singleP99.name] = ratio
	}
}

// judge returns the last two columns of a row.
func (r *report) judge(m measure) string {
	ratio, ok := r.Ratios[m.name]
	switch {
	case len(r.Ratios) == 0:
		return ""
	case !ok:
		return "\t"
	case m.isRate && r.Settings.AMQP:
		m.target = amqpTarget
	}
	return fmt.Sprintf("%.2fx\t%s", ratio, m.verdict(ratio))
}

func (r *report) print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(label, end string, cell func(system string) string) {
		fmt.Fprint(table, label)
		for _, system := range r.Settings.Systems {
			fmt.Fprint(table, "\t", cell(system))
		}
		fmt.Fprintf(table, "\t%s\n", end)
	}
	heading := ""
	if len(r.Ratios) > 0 {
		heading = "ours / better peer\ttarget"
	}
	fmt.Fprintln(table)
	row("median (range)", heading, func(system string) string { return system })
	for _, name := range r.Settings.Measures {
		m, slow := measureNamed(name), measure{}
		row(name+", "+m.unit, r.judge(m), func(system string) string {
			s := r.Results[name][system]
			return fmt.Sprintf("%.0f (%.0f-%.0f)", s.Median, s.Min, s.Max)
		})
		if name == single {
			slow = singleP99
		}
		if m.isRate {
			row("  confirm p50 / p99, ms", r.judge(slow), func(system string) string {
				s := r.Results[name][system]
				return fmt.Sprintf("%.2f / %.2f", s.P50, s.P99)
			})
		}
		if ceiling, ok := r.Ceilings[name]; ok {
			row(fmt.Sprintf("  share of the disk's %.0f", ceiling.Median), r.judge(measure{}), func(system string) string {
				return fmt.Sprintf("%.0f%%", 100*r.Results[name][system].Median/ceiling.Median)
			})
		}
	}
	_ = table.Flush() // The file holds the same.
}

func (r *report) write(path string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
