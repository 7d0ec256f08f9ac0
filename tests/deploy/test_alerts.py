"""Each alert fires in its runbook's case, and only then, by promtool's own evaluation."""

import json
import re
import subprocess

import pytest
import yaml

from tests.conftest import REPOSITORY
from tests.infrastructure import tool
from urbanloom.runtime import metrics
from urbanloom.schema.services import services

pytestmark = pytest.mark.slow
MONITORING = REPOSITORY / "deploy/components/monitoring"
POD = 'namespace="urbanloom", app="air", pod="air-1"'
STARTED = f"process_start_time_seconds{{{POD}}}"
CRASHES = f'urbanloom_job_attempts_total{{{POD}, method="air.Map", outcome="crashed"}}'
QUEUED = f'urbanloom_jobs_queued{{{POD}, service="air"}}'
RUNNING = f'urbanloom_jobs_running{{{POD}, service="air"}}'
FAILED = f'urbanloom_requests_total{{{POD}, code="UNAVAILABLE"}}'
ANSWERED = f'urbanloom_requests_total{{{POD}, code="OK"}}'
FAULTS = f'urbanloom_background_faults_total{{{POD}, task="watch"}}'
# A sample a minute. "1x9" is ten ones, "0+2x9" rises by 2, and "stale" is a scrape that failed.
CASES = {
    "workers die in a pod that lives": (
        "UrbanloomJobsCrash",
        {STARTED: "1x70", CRASHES: "_x59 1 2 3 4x8"},
        {"method": "air.Map"},
    ),
    "each crash takes the container down": (
        "UrbanloomJobsCrash",
        {STARTED: "1x59 2 stale 3 stale 4 stale 5x4", CRASHES: "0x59 1 stale 1 stale 1 stale 1x4"},
        {"method": "air.Map"},
    ),
    "three crashes": ("UrbanloomJobsCrash", {STARTED: "1x70", CRASHES: "_x59 1 2 3x9"}, None),
    "old crashes, and a scrape that fails": (
        "UrbanloomJobsCrash",
        {STARTED: "1x63 stale 1x5", CRASHES: "9x63 stale 9x5"},
        None,
    ),
    "jobs wait, and none runs": (
        "UrbanloomQueueStuck",
        {QUEUED: "3x70", RUNNING: "0x70"},
        {"service": "air"},
    ),
    "jobs wait, and none ever ran": ("UrbanloomQueueStuck", {QUEUED: "3x70"}, {"service": "air"}),
    "jobs wait their turn": ("UrbanloomQueueStuck", {QUEUED: "3x70", RUNNING: "2x70"}, None),
    "nothing to do": ("UrbanloomQueueStuck", {QUEUED: "0x70", RUNNING: "0x70"}, None),
    "the last pod has gone": ("UrbanloomServiceDown", {STARTED: "1x50 stale"}, {"app": "air"}),
    "there never was a pod": ("UrbanloomServiceDown", {}, {"app": "air"}),
    "a pod restarts": ("UrbanloomServiceDown", {STARTED: "1x65 stale"}, None),
    "a task keeps failing": ("UrbanloomBackgroundFaults", {FAULTS: "0+1x70"}, {"app": "air"}),
    "a task failed once": ("UrbanloomBackgroundFaults", {FAULTS: "0x60 1x9"}, None),
    "a long queue": ("UrbanloomQueueLong", {QUEUED: "2000x70"}, {"service": "air"}),
    "a tenth of requests fail": ("UrbanloomFaults", {FAILED: "0+1x70", ANSWERED: "0+9x70"}, {}),
    "a hundredth of requests fail": (
        "UrbanloomFaults",
        {FAILED: "0+1x70", ANSWERED: "0+99x70"},
        None,
    ),
}


def rules():
    _, resource = yaml.safe_load_all((MONITORING / "prometheus.yaml").read_text())
    (group,) = resource["spec"]["groups"]
    return group


def promtool(*arguments):
    done = subprocess.run([tool("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("alert", "series", "labels"), CASES.values(), ids=CASES)
def test_an_alert_fires_when_it_should(tmp_path, alert, series, labels):
    others = services().keys() - {"air", "toy"}
    series = series | {STARTED.replace("air", name): "1x70" for name in others}
    firing = f'ALERTS{{alertname="{alert}", alertstate="firing"}}'
    wanted = (
        [] if labels is None else [", ".join(f'{name}="{value}"' for name, value in labels.items())]
    )
    test = {
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "interval": "1m",
        "promql_expr_test": [
            {
                "expr": f"sum by (app, method, service) ({firing})",
                "eval_time": "70m",
                "exp_samples": [{"labels": f"{{{own}}}", "value": 1} for own in wanted],
            }
        ],
    }
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [rules()]}))
    (tmp_path / "test.yaml").write_text(
        yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test]})
    )
    promtool("test", "rules", tmp_path / "test.yaml")


def test_the_alerts_and_the_dashboard_are_valid_and_name_real_metrics(tmp_path):
    group = rules()
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    for number, panel in enumerate(panels):
        group["rules"].append({"record": f"panel:{number}", "expr": panel["targets"][0]["expr"]})
    path = tmp_path / "rules.yaml"
    path.write_text(yaml.safe_dump({"groups": [group]}))
    promtool("check", "rules", path)
    real = {
        family.name
        for own in vars(metrics).values()
        if hasattr(own, "_name")
        for family in own.describe()
    }
    assert set(re.findall(r"(urbanloom_\w+?)(?:_total|_bucket)?\b", path.read_text())) <= real


def test_the_runbook_has_every_alert():
    page = (REPOSITORY / "docs/deployment.md").read_text()
    assert set(re.findall(r"^\| `(Urbanloom\w+)`", page, re.M)) == {
        rule["alert"] for rule in rules()["rules"]
    }
