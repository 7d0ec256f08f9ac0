"""A population's selected plans as arrays, which load many times faster than MATSim's XML."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from urbanloom.arrays import ranges
from urbanloom.formats.source import Source
from urbanloom.formats.writers import write_arrays
from urbanloom.mobility.population import STEP, Plans, Population, gather_plans


def only_selected(population: Population) -> Population:
    """The same persons, who remember no plan but their selected one."""
    plans = population.plans
    persons = np.arange(len(population))
    length = plans.length[plans.selected, persons]
    steps = plans.steps[np.repeat(plans.selected, length), ranges(plans.row[:-1], length)]

    # The last step of a plan has no trip, and so no route.
    steps["links"][np.cumsum(length) - 1] = 0
    route_length = np.maximum(steps["links"], 0)
    routes = plans.routes[ranges(steps["route"], route_length)]
    steps["route"] = np.cumsum(route_length) - route_length

    score = plans.score[plans.selected, persons]
    count = np.ones(len(persons), int)
    selected = np.zeros(len(persons), int)
    return replace(population, plans=gather_plans(steps, length, score, count, selected, routes))


def save_population(population: Population, stem: Path) -> Path:
    """Write a file that only `load_population` of the same release reads."""
    described = {
        "ids": population.ids.tolist(),
        "attributes": population.attributes,
        "activities": population.activities,
        "modes": population.modes,
        "facilities": population.facilities.tolist(),
    }
    text = np.frombuffer(json.dumps(described).encode(), np.uint8)
    return write_arrays({"described": text, **population.plans._asdict()}, stem)


def load_population(source: Source) -> Population:
    """Read what `save_population` wrote. The kernels trust it, so it must never be an upload."""
    with np.load(source.path) as saved:
        described = json.loads(saved["described"].tobytes())
        plans = Plans(*(saved[name] for name in Plans._fields))
    # A file does not record that the steps' fields are aligned, which the kernels' types do.
    plans = plans._replace(steps=plans.steps.view(STEP))
    return Population(
        ids=np.array(described["ids"], object),
        attributes=described["attributes"],
        activities=described["activities"],
        modes=described["modes"],
        facilities=np.array(described["facilities"], object),
        plans=plans,
    )
