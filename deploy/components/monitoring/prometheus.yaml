apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: urbanloom}
spec:
  selector: {matchLabels: {role: service}}
  podMetricsEndpoints: [{port: metrics}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: urbanloom}
spec:
  groups:
    - name: urbanloom
      rules:
        - alert: UrbanloomFaults
          expr: sum(rate(urbanloom_requests_total{code=~"INTERNAL|UNAVAILABLE"}[5m])) > 0.05 * sum(rate(urbanloom_requests_total[5m]))
          for: 10m
          annotations: {summary: Over 5% of requests fail for no fault of the caller.}
        - alert: UrbanloomJobsCrash
          expr: sum by (method) (increase(urbanloom_job_attempts_total{outcome="crashed"}[15m])) > 3
          annotations: {summary: "Workers die in {{ $labels.method }}."}
        - alert: UrbanloomQueueStuck
          expr: max by (service) (urbanloom_jobs_queued) > 0 and sum by (service) (urbanloom_jobs_running) == 0
          for: 10m
          annotations: {summary: "Jobs of {{ $labels.service }} wait, and none runs."}
        - alert: UrbanloomQueueLong
          expr: max by (service) (urbanloom_jobs_queued) > 1000
          for: 1h
          annotations: {summary: "{{ $labels.service }} needs more replicas."}
