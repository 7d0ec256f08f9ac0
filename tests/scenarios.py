"""Small MATSim scenarios written by hand, and the real ones."""

import json

from urbanloom.formats.source import Source
from urbanloom.mobility.scenario import read_scenario

WEST = 500_000
SOUTH = 5_000_000
CRS = "EPSG:32631"
CAR_ONLY = {"ChangeExpBeta": 0.7, "ReRoute": 0.2, "TimeAllocationMutator": 0.1}
REAL = {
    "equil100": (
        "reference/equil100/config.xml",
        "equil/network.xml",
        "reference/equil100/it0_plans.xml.gz",
    ),
    "equil2000": (
        "reference/equil2000/seed1_config.xml",
        "equil/network.xml",
        "reference/equil2000/it0_plans.xml.gz",
    ),
    "cottbus20": (
        "reference/cottbus20/seed1_config.xml",
        "cottbus/network.xml.gz",
        "reference/cottbus20/it0_plans.xml.gz",
    ),
}


def real(shared, name, **replaced):
    """A reference scenario. Keywords name other files under data/mobility."""
    files = dict(zip(("config", "network", "plans"), REAL[name], strict=True)) | replaced
    return read_scenario(
        sample_share=0.2,
        **{key: Source(shared / "data/mobility" / path) for key, path in files.items()},
    )


def module(name, *sets, tag="module", **params):
    inside = "".join(
        f'<param name="{key}" value="{value}"/>' for key, value in params.items()
    ) + "".join(sets)
    return f'<{tag} {"name" if tag == "module" else "type"}="{name}">{inside}</{tag}>\n'


def parameters(kind, *sets, **params):
    return module(kind, *sets, tag="parameterset", **params)


def person(name, *day, mode="car", **attributes):
    """The day is (activity, link, end time) for each activity."""
    stated = "".join(
        f'<attribute name="{k}" class="java.lang.String">{v}</attribute>'
        for k, v in attributes.items()
    )
    steps = [
        f'<activity type="{kind}" link="{link}"' + (f' end_time="{end}"/>' if end else "/>")
        for kind, link, end in day
    ]
    plan = f'<leg mode="{mode}"/>'.join(steps)
    inside = f'<attributes>{stated}</attributes><plan selected="yes">{plan}</plan>'
    return f'<person id="{name}">{inside}</person>\n'


def commuter(name, home, work, leaves="08:00:00", **more):
    return person(
        name, ("home", home, leaves), ("work", work, "17:00:00"), ("home", home, None), **more
    )


class Grid:
    """Two-way streets of 200 m, at 10 m/s. The link from node (0, 1) to node (1, 1) is "01-11"."""

    def __init__(self, folder, size=6):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        points = [(x, y) for x in range(size) for y in range(size)]
        self.links = [
            f"{x}{y}-{u}{v}" for x, y in points for u, v in points if abs(x - u) + abs(y - v) == 1
        ]
        nodes = "".join(
            f'<node id="{x}{y}" x="{WEST + 200 * x}" y="{SOUTH + 200 * y}"/>\n' for x, y in points
        )
        links = "".join(
            f'<link id="{link}" from="{link[:2]}" to="{link[3:]}" length="200" freespeed="10" '
            'capacity="900" permlanes="1" modes="car"/>\n'
            for link in self.links
        )
        self.write(
            "network.xml",
            "network",
            "network_v2",
            f'<nodes>{nodes}</nodes><links capperiod="01:00:00">{links}</links>',
        )
        self.plans([commuter("a", "00-10", "40-50")])
        self.config()

    def write(self, name, root, dtd, body):
        doctype = (
            f'<!DOCTYPE {root} SYSTEM "http://www.matsim.org/files/dtd/{dtd}.dtd">\n' if dtd else ""
        )
        (self.folder / name).write_text(
            f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}<{root}>\n{body}</{root}>\n'
        )
        return self.folder / name

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new, 1))

    def plans(self, persons):
        return self.write("plans.xml", "population", "population_v6", "".join(persons))

    def commuters(self, count):
        """From the west to the east, leaving between 7:30 and 8:30."""
        rows = [(n % 4 + 1, n // 4 % 4 + 1, 27_000 + n * 3600 // count) for n in range(count)]
        return self.plans(
            commuter(n, f"0{a}-1{a}", f"4{b}-5{b}", leaves) for n, (a, b, leaves) in enumerate(rows)
        )

    def config(self, *modules, strategies=CAR_ONLY):
        hours = {"home": 12, "work": 8, "shopping": 1}
        activities = (
            parameters("activityParams", activityType=k, typicalDuration=f"{h}:00:00")
            for k, h in hours.items()
        )
        settings = (
            parameters("strategysettings", strategyName=name, weight=w)
            for name, w in strategies.items()
        )
        usual = (
            module("global", coordinateSystem=CRS),
            module("network", inputNetworkFile="network.xml"),
            module("plans", inputPlansFile="plans.xml"),
            module("controller", lastIteration=10),
            module("scoring", *activities),
            module("replanning", *settings, fractionOfIterationsToDisableInnovation=0.8),
        )
        return self.write("config.xml", "config", "config_v2", "".join((*usual, *modules)))

    def areas(self, **boxes):
        """Each box is west, south, east and north, in nodes."""

        def ring(west, south, east, north):
            corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
            return [[[WEST + 200 * x, SOUTH + 200 * y] for x, y in corners]]

        features = [
            {
                "type": "Feature",
                "properties": {"area": name},
                "geometry": {"type": "Polygon", "coordinates": ring(*box)},
            }
            for name, box in boxes.items()
        ]
        crs = {"type": "name", "properties": {"name": CRS}}
        path = self.folder.parent / "areas.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
        return path

    def read(self, **options):
        return read_scenario(Source(self.folder), **{"sample_share": 0.5} | options)
