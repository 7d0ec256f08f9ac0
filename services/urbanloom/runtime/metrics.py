"""The Prometheus metrics of a replica."""

from prometheus_client import Counter, Gauge, Histogram

REQUESTS = Counter("urbanloom_requests", "RPCs answered.", ["method", "code"])
REQUEST_SECONDS = Histogram("urbanloom_request_seconds", "Time to answer an RPC.", ["method"])
ATTEMPTS = Counter(
    "urbanloom_job_attempts", "Job attempts, by how they ended.", ["method", "outcome"]
)
ATTEMPT_SECONDS = Histogram(
    "urbanloom_job_attempt_seconds",
    "Time that a job attempt took.",
    ["method"],
    buckets=(0.1, 1, 5, 15, 60, 300, 900, 3600, 14400),
)
RUNNING = Gauge("urbanloom_jobs_running", "Jobs that this process is running.", ["service"])
QUEUED = Gauge(
    "urbanloom_jobs_queued", "Jobs that wait for a worker, across all replicas.", ["service"]
)
BACKGROUND_FAULTS = Counter(
    "urbanloom_background_faults",
    "Background tasks that failed, and messages that were given up.",
    ["task"],
)
MODELS = Gauge("urbanloom_models_loaded", "Models held in memory for queries.")
