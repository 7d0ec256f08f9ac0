"""The page: a section for each step that has one, and the state of every step."""

import re
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from urbanloom.report import air, landcover, mobility, optimiser, scenarios, surrogate, thermal
from urbanloom.report.folder import StepFolder

# A method's section is templates/METHOD.html. Some need more than result.json, and say here how to get it.
_PREPARE: dict[str, Callable[[StepFolder], dict[str, object]]] = {
    "optimiser.Optimise": optimiser.prepare_plans,
    "mobility.Simulate": mobility.prepare_day,
    "mobility.Analyse": mobility.prepare_day,
    "mobility.Sweep": mobility.prepare_sweep,
    "surrogate.Train": surrogate.prepare_model,
    "surrogate.Recommend": surrogate.prepare_best,
    "thermal.Train": thermal.prepare_model,
    "thermal.Map": thermal.prepare_map,
    "thermal.FindHotspots": thermal.prepare_hotspots,
    "thermal.CompareScenarios": thermal.prepare_scenarios,
    "thermal.RetrieveSurface": thermal.prepare_surface,
    "thermal.ExplainSurface": thermal.prepare_factors,
    "landcover.Train": landcover.prepare_scores,
    "landcover.Classify": landcover.prepare_map,
    "landcover.Assess": landcover.prepare_scores,
    "air.Train": air.prepare_model,
    "air.Map": air.prepare_map,
    "air.CompareScenarios": air.prepare_scenarios,
    "air.ModelNoise": air.prepare_noise,
    "air.Calibrate": air.prepare_sensor,
}
# What a councillor asks about comes first.
_ORDER = ("optimiser", "surrogate", "mobility", "air", "thermal", "landcover", "graph")
_FINDING = re.compile(r'<h2>(.*?) <small>.*?<p class="finding">(.*?)</p>', re.DOTALL)


def write_report(run: dict[str, Any], folder: Path, target: Path, stamp: str = "") -> Path:
    """Write report.html and any scenarios.csv into `target`, from run.json and its output folder alone."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["n"] = lambda value, digits=0: f"{value:,.{digits}f}"
    templates.filters |= {
        "figure": mobility.figure,
        "kpi": mobility.kpi_words,
        "substance": air.substance,
        "limit": air.limit_words,
    }
    sections = [
        Markup(templates.get_template("scenarios.html").render(**own))
        for own in scenarios.prepare(folder, run["steps"], target)
    ]
    # Within a service, later steps hold the findings, and earlier ones what those rest on.
    latest_first = reversed(run["steps"].items())
    for name, step in sorted(latest_first, key=lambda item: _place(item[1]["run"])):
        # A scenario's section has its maps, but for that of where the traffic went.
        is_told = "scenario" in step and step["run"] != "mobility.Simulate"
        if (
            step["state"] == "succeeded"
            and not is_told
            and f"{step['run']}.html" in templates.list_templates()
        ):
            outputs = StepFolder(folder, name, run["steps"])
            prepared = _PREPARE[step["run"]](outputs) if step["run"] in _PREPARE else {}
            section = templates.get_template(f"{step['run']}.html").render(
                step=name, result=outputs.result, **prepared
            )
            sections.append(Markup(section))
    findings = {
        number: tuple(map(Markup, found.groups()))
        for number, own in enumerate(sections)
        if (found := _FINDING.search(own))
    }
    has_charts = any("data-chart" in section for section in sections)
    plotly = (
        resources.files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
        if has_charts
        else ""
    )
    page = templates.get_template("page.html").render(
        run=run, sections=sections, findings=findings, stamp=stamp, plotly=Markup(plotly)
    )
    (path := target / "report.html").write_text(page, encoding="utf-8")
    return path


def _place(method: str) -> int:
    return _ORDER.index(service) if (service := method.partition(".")[0]) in _ORDER else len(_ORDER)
