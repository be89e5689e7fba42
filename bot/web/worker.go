package web

import "github.com/prometheus/client_golang/prometheus"

// NewWorker makes a server with only the health checks and a worker's own metrics. Of the options it
// needs neither logs nor diffs. atWork counts the builds that take up the worker's capacity.
func NewWorker(opts Options, atWork func() int) (*Server, error) {
	s, err := newServer(opts, "the worker is draining")
	if err != nil {
		return nil, err
	}
	gauge := func(name, help string, read func() float64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	mux := s.health()
	mux.Handle("GET /metrics", s.authenticate(metricsOf(
		gauge("zoe_worker_builds", "Builds at work on this worker.", func() float64 { return float64(atWork()) }),
		gauge("zoe_worker_capacity", "Builds that this worker takes at once.", func() float64 { return float64(opts.Config.Limits.MaxBuilds) }),
	)))
	s.handler = mux
	return s, nil
}
