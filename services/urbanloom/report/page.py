"""The page: a section for each scenario and step, and the state of every step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from urbanloom.report import (
    air,
    data_check,
    impact,
    landcover,
    mobility,
    optimiser,
    surrogate,
    thermal,
    wording,
)
from urbanloom.report.folder import StepFolder

# A method's section is templates/METHOD.html. These need more than the step's result.json.
_PREPARE: dict[str, Callable[[StepFolder], dict[str, object]]] = {
    "impact.Compare": impact.prepare_impact,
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
_SAME_TEMPLATE = {"mobility.Analyse": "mobility.Simulate"}
# In the order in which they run.
_SCRIPTS = ("common", "lines", "rasters", "plans", "traffic", "policies", "heat", "air")
_IMPACT = "impact"
# What a councillor asks about comes first.
_ORDER = (_IMPACT, "optimiser", "surrogate", "mobility", "air", "thermal", "landcover", "graph")


@dataclass(frozen=True)
class Section:
    """A rendered template, which sets the first three of these as variables of its own.

    Attributes:
        title: The heading.
        finding: The answer in a sentence or two, which the summary repeats. It may be empty.
        chart: What the scripts draw in it. It may be empty.
        step: The name of the step that it shows.
        warnings: Those of the step.
        body: All that follows the finding and the warnings.
    """

    title: str
    finding: Markup
    chart: str
    step: str
    warnings: list[str]
    body: Markup


def write_report(run: dict[str, Any], folder: Path, target: Path, stamp: str = "") -> Path:
    """Write report.html into the folder `target`, from run.json and its output folder alone."""
    templates = _templates()
    steps = [StepFolder(folder, name, run["steps"]) for name in run["steps"]]
    succeeded = [step for step in steps if step.has_succeeded]

    sections = list(_step_sections(templates, succeeded))
    doubts = data_check.prepare_doubts(succeeded)
    if doubts:
        sections.append(_render(templates, "data_check", "", [], doubts))

    plotly = ""
    if any(section.chart or "data-chart" in section.body for section in sections):
        script = resources.files("plotly").joinpath("package_data/plotly.min.js")
        plotly = script.read_text(encoding="utf-8")
    page = templates.get_template("page.html").render(
        run=run, sections=sections, scripts=_SCRIPTS, stamp=stamp, plotly=Markup(plotly)
    )
    path = target / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters.update(wording.FILTERS)
    templates.globals["parts"] = templates.get_template("parts.html").module
    return templates


def _step_sections(templates: Environment, steps: list[StepFolder]) -> Iterator[Section]:
    for step in _in_reading_order(steps):
        template = _SAME_TEMPLATE.get(step.method, step.method)
        if step.is_repeated or f"{template}.html" not in templates.list_templates():
            continue
        values: dict[str, Any] = {"step": step.step, "result": step.result}
        if step.method in _PREPARE:
            values |= _PREPARE[step.method](step)
        warnings = values.get("warnings", step.result.get("warnings", []))
        yield _render(templates, template, step.step, warnings, values)


def _in_reading_order(steps: list[StepFolder]) -> list[StepFolder]:
    """Within a service, later steps hold the findings, and earlier ones what those rest on."""

    def place(step: StepFolder) -> tuple[int, int]:
        service = step.method.partition(".")[0]
        rank = _ORDER.index(service) if service in _ORDER else len(_ORDER)
        position = steps.index(step)
        return rank, position if service == _IMPACT else -position

    return sorted(steps, key=place)


def _render(
    templates: Environment, name: str, step: str, warnings: list[str], values: dict[str, Any]
) -> Section:
    rendered: Any = templates.get_template(f"{name}.html").make_module(values)
    return Section(
        title=rendered.title,
        finding=Markup(getattr(rendered, "finding", "")).strip(),
        chart=getattr(rendered, "chart", ""),
        step=step,
        warnings=warnings,
        body=Markup(rendered),
    )
