"""The Cottbus policy study, moved to a population that Synthesise makes for Porto."""

import json
import re

import shapely

# The centre, its four neighbours, and the corners, numbered as in Cottbus.
_CELLS = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (-1, 1), (-1, -1), (1, -1), (1, 1)]
_LON = -8.6155
_LAT = 41.1495
_WIDE = 0.007
_HIGH = 0.0052


def _corner(x, y):
    return _LON + x * _WIDE, _LAT + y * _HIGH


def porto_study(shared, folder, *, residents, samples, iterations):
    boxes = (shapely.box(*_corner(x, y), *_corner(x + 1, y + 1)) for x, y in _CELLS)
    features = [
        {"type": "Feature", "properties": {"area": n}, "geometry": box.__geo_interface__}
        for n, box in enumerate(boxes, 1)
    ]
    areas = {"type": "FeatureCollection", "features": features}
    (folder / "areas.geojson").write_text(json.dumps(areas))

    cottbus = (shared / "studies/cottbus-policies.toml").read_text()
    rest = cottbus[cottbus.index("[steps.sweep]") :]
    rest = re.sub(r'areas = ".*"', 'areas = "areas.geojson"', rest)
    study = folder / "porto.toml"
    study.write_text(f"""name = "porto-policies"
[steps.roads]
run = "mobility.BuildNetwork"
osm = "{shared / "data/streets/porto/porto-centre.osm.pbf"}"
[steps.people]
run = "mobility.Synthesise"
network = "@roads.network"
residents = {residents}
[steps.baseline]
run = "mobility.Simulate"
scenario = "@people.scenario"
iterations = {iterations}
{rest.replace("samples = 192", f"samples = {samples}")}""")
    return study
