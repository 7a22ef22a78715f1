package metrics

import (
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// A page collects the samples of one scrape. A prometheus.Collector would copy, hash and sort the
// labels of each sample, which is most of the work when there are thousands of queues. Here an
// object's samples share theirs, and the caller sees to it that no two objects have the same.
type page struct {
	qmgr     *dto.LabelPair
	families []*dto.MetricFamily
	byName   map[string]*dto.MetricFamily
}

func newPage(qmgr string) *page {
	return &page{qmgr: label("qmgr", qmgr), byName: map[string]*dto.MetricFamily{}}
}

// label repairs a value that is not UTF-8, for which Prometheus would refuse the whole page.
func label(name, value string) *dto.LabelPair {
	return &dto.LabelPair{Name: &name, Value: new(valid(value))}
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// A subject is what samples are about.
type subject struct {
	page   *page
	labels []*dto.LabelPair
}

// about returns the queue manager, or the part of it that pairs of names and values select.
func (p *page) about(pairs ...string) subject {
	labels := append(make([]*dto.LabelPair, 0, 1+len(pairs)/2), p.qmgr)
	for i := 0; i < len(pairs); i += 2 {
		labels = append(labels, label(pairs[i], pairs[i+1]))
	}
	return subject{p, labels}
}

func (s subject) gauge(name string, value float64, help string) {
	s.page.add(name, help, dto.MetricType_GAUGE, &dto.Metric{Label: s.labels, Gauge: &dto.Gauge{Value: &value}})
}

func (s subject) counter(name string, value float64, help string) {
	s.page.add(name, help, dto.MetricType_COUNTER, &dto.Metric{Label: s.labels, Counter: &dto.Counter{Value: &value}})
}

func (s subject) flag(name string, set bool, help string) {
	value := 0.0
	if set {
		value = 1
	}
	s.gauge(name, value, help)
}

func (p *page) add(name, help string, kind dto.MetricType, sample *dto.Metric) {
	f := p.byName[name]
	if f == nil {
		f = &dto.MetricFamily{Name: new(name), Help: new(help), Type: new(kind)}
		p.byName[name], p.families = f, append(p.families, f)
	}
	f.Metric = append(f.Metric, sample)
}
