import pytest

from urbanloom.errors import InputError
from urbanloom.runtime.context import import_handlers
from urbanloom.schema.messages import given, unpack
from urbanloom.schema.services import comment, services
from urbanloom.schema.studies import parse_study
from urbanloom.schema.wiring import input_paths

BUILD = 'name = "a"\n[steps.streets]\nrun = "graph.Build"\nstreets = "in.osm"\n'
PLANS = (
    BUILD
    + '[steps.plans]\nrun = "optimiser.Optimise"\ngraph = "@streets.graph"\n'
    + 'origins = "o"\ndestinations = "d"\n'
)


def test_shorthands_enums_and_zeros():
    extra = """
pairing = "Nearest"
walker = "wheelchair"
evaluations = 0
front_size = 2e1
assets = "lift"
existing.file = "e.zip"
existing.keep = { TYPE = "a", CODE = [1, 2.5] }
existing.missing = [-200]
existing.columns = { asset = "kind" }
catalogue.lift.fixed_eur = 5
"""
    study = parse_study("\ufeff" + PLANS + extra)
    values = given(unpack(study.steps[1].request))
    assert [
        values[key] for key in ("pairing", "walker", "evaluations", "front_size", "assets")
    ] == [
        "nearest",
        {"preset": "wheelchair"},
        0,
        20,
        ("lift",),
    ]
    assert values["existing"]["keep"] == {
        "TYPE": {"values": ("a",)},
        "CODE": {"values": ("1", "2.5")},
    }
    assert values["catalogue"] == {"lift": {"fixed_eur": 5}}
    assert input_paths(study) == ["in.osm", "o", "d", "e.zip"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            BUILD + 'terain = "t"',
            r"steps\.streets\.terain is not a known key\. Did you mean 'terrain'",
        ),
        (BUILD + 'terrain = { file = "t", CRS = "x" }', r"terrain\.CRS .* Did you mean 'crs'"),
        (BUILD + 'terrain = { crs = "x" }', r"terrain\.file is required"),
        (BUILD + 'terrain = "C:\\Users\\t.tif"', "write / for each backslash"),
        (BUILD.replace("Build", "Biuld"), r"Did you mean 'graph\.Build'"),
        (
            BUILD.replace('streets = "in.osm"', ""),
            r"steps\.streets\.streets is required\. An OSM extract",
        ),
        (BUILD.replace('run = "graph.Build"', ""), "needs a method to run"),
        (BUILD.replace("steps.", "step."), "Did you mean 'steps'"),
        (BUILD.replace("[steps.streets]", "[[steps]]"), "a table of its own"),
        (BUILD.replace("steps.streets", "steps.inputs"), "cannot be called 'inputs'"),
        (BUILD.replace('"a"', '"São Paulo"'), "cannot name a study"),
        (BUILD.replace("graph.Build", "catalog.CleanUp"), "no method"),
        ('name = "a"', "no steps"),
        (PLANS + 'pairing = "closest"', "pairing cannot be 'closest'"),
        (PLANS + 'max_cost_eur = "3M"', "must be a number"),
        (PLANS + "max_cost_eur = nan", "finite"),
        (PLANS + "max_cost_eur = -1", "at least 0"),
        (PLANS + "evaluations = 1.5", "whole number"),
        (PLANS + "evaluations = true", "whole number"),
        (PLANS + "evaluations = 3e9", "out of range"),
        (PLANS + "weights = { effort = -1 }", "weights must be at least 0"),
        (PLANS + "weights = 1", "must be a table"),
        (PLANS.replace("@streets.graph", "@street.graph"), "Did you mean 'streets'"),
        (PLANS.replace("@streets.graph", "@streets.grap"), "Did you mean 'graph'"),
        (PLANS.replace('"in.osm"', '"@plans.front"'), "cycle"),
    ],
)
def test_a_wrong_study_gets_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_study(text)


def test_every_method_has_a_handler_and_every_request_field_a_comment():
    for name in ("graph", "optimiser", "mobility", "surrogate", "thermal", "impact"):
        for method in services()[name].methods:
            assert callable(getattr(import_handlers(services()[name]), method.handler))
            assert all(comment(field.full_name) for field in method.descriptor.input_type.fields)
