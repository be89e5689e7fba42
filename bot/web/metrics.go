package web

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func metricsOf(own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	// The gzip writer would hold a megabyte to save a few kilobytes.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// storeCollector reads the store at each scrape, so the figures cover every worker and survive restarts.
type storeCollector struct{ *Server }

// Describe describes nothing, which lets the set of agents grow.
func (storeCollector) Describe(chan<- *prometheus.Desc) {}

func (s storeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var (
		ready   = prometheus.NewDesc("zoe_ready", "1 while chat is connected.", nil, nil)
		builds  = prometheus.NewDesc("zoe_builds", "Builds in each state.", []string{"state"}, nil)
		runs    = prometheus.NewDesc("zoe_agent_runs_total", "Agent runs that have ended.", []string{"agent"}, nil)
		seconds = prometheus.NewDesc("zoe_agent_seconds_total", "Time that agents have run.", []string{"agent"}, nil)
		dollars = prometheus.NewDesc("zoe_agent_cost_dollars_total", "Reported or estimated cost; runs of unknown cost add nothing.", []string{"agent"}, nil)
		tokens  = prometheus.NewDesc("zoe_agent_tokens_total", "Model tokens.", []string{"agent", "direction"}, nil)
	)
	up := 0.0
	if s.opts.Ready() {
		up = 1
	}
	out <- prometheus.MustNewConstMetric(ready, prometheus.GaugeValue, up)

	counts, countErr := s.opts.Store.CountBuilds(ctx)
	spend, spendErr := s.opts.Store.Spend(ctx, time.Time{})
	if err := errors.Join(countErr, spendErr); err != nil {
		out <- prometheus.NewInvalidMetric(builds, errors.New(s.opts.Redactor.String(err.Error())))
		return
	}
	for _, state := range states() {
		out <- prometheus.MustNewConstMetric(builds, prometheus.GaugeValue, float64(counts[state]), string(state))
	}
	counter := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
	}
	for _, t := range totals(spend, agentOf) {
		counter(runs, float64(t.Runs), t.Name)
		counter(seconds, t.Time.Seconds(), t.Name)
		counter(dollars, t.Usage.USD, t.Name)
		counter(tokens, float64(t.Usage.InputTokens), t.Name, "input")
		counter(tokens, float64(t.Usage.OutputTokens), t.Name, "output")
	}
}
