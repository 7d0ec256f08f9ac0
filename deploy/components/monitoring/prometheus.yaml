apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: urbanloom}
spec:
  selector: {matchLabels: {role: service}}
  podTargetLabels: [app]
  # Often, since a pod that a job takes down may not live long.
  podMetricsEndpoints: [{port: metrics, interval: 10s}]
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
        # A job that runs out of memory can take its whole container down, and the counter with it.
        # increase() sees no change when each new process counts one crash. So every 10 s this adds
        # what a process has counted since, or all that it has counted if it is new.
        - alert: UrbanloomJobsCrash
          expr: |
            sum_over_time(sum by (method) (
              (
                urbanloom_job_attempts_total{outcome="crashed"}
                - last_over_time(urbanloom_job_attempts_total{outcome="crashed"}[15m] offset 10s)
              ) and on (namespace, pod) (
                process_start_time_seconds{namespace="urbanloom"}
                == last_over_time(process_start_time_seconds{namespace="urbanloom"}[15m] offset 10s)
              )
              or urbanloom_job_attempts_total{outcome="crashed"}
            )[15m:10s]) > 3
          annotations: {summary: "Workers die in {{ $labels.method }}."}
        - alert: UrbanloomQueueStuck
          expr: max by (service) (urbanloom_jobs_queued) > 0 unless sum by (service) (urbanloom_jobs_running) > 0
          for: 10m
          annotations: {summary: "Jobs of {{ $labels.service }} wait, and none runs."}
        # Only a service's own pods report its queue. Take out the line of a service that you do not run.
        - alert: UrbanloomServiceDown
          expr: |
            absent(process_start_time_seconds{namespace="urbanloom", app="catalog"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="graph"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="optimiser"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="mobility"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="surrogate"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="thermal"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="landcover"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="air"})
            or absent(process_start_time_seconds{namespace="urbanloom", app="impact"})
          for: 10m
          annotations: {summary: "No pod of {{ $labels.app }} answers, so none of its jobs runs."}
        - alert: UrbanloomBackgroundFaults
          expr: sum by (app) (increase(urbanloom_background_faults_total[1h])) > 3
          annotations: {summary: "{{ $labels.app }} gives up on readings or changes, or a background task keeps failing."}
        - alert: UrbanloomQueueLong
          expr: max by (service) (urbanloom_jobs_queued) > 1000
          for: 1h
          annotations: {summary: "{{ $labels.service }} needs more replicas."}
