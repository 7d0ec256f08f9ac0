"""What the tags of ways and nodes mean to someone on foot.

A city's own columns are read as the same tags. docs/streets.md lists the rules.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.osm.access import barrier_query, has_value, passable_nodes, way_access, way_keys
from urbanloom.city.osm.durations import duration_s
from urbanloom.formats.osm.objects import Query, text_dtype

WAY_KEYS = (
    *way_keys("foot"),
    *("name", "area", "bridge", "tunnel", "layer", "level", "motorroad", "railway", "route"),
    *("conveying", "oneway", "incline", "step_count", "wheelchair", "ramp:wheelchair"),
    *("footway", "sidewalk", "sidewalk:both", "duration", "interval"),
)
# A node with one of these keys is a thing beside the way, and its other tags describe that thing.
_BESIDE_THE_WAY = ("amenity", "shop", "tourism", "leisure", "office", "public_transport", "railway")
NODE_QUERY = Query(
    having=(*barrier_query("wheelchair").having, "kerb", "wheelchair=no"),
    keys=(*barrier_query("wheelchair").keys, "name", *_BESIDE_THE_WAY),
)

MAIN_ROADS = ("trunk", "primary", "secondary", "tertiary")
KINDS = ("", "escalator", "ferry", "funicular", "lift", "path", "square", "steps", "street")
# The kinds of way on which a vehicle carries the walker. They are no streets, and have no slope.
VEHICLES = ("funicular", "ferry")
STRUCTURES = ("", "bridge", "tunnel")
REASONS = ("", "not_for_walking", "private_or_closed")

_FOR_VEHICLES = ("motorway", "motorway_link", "busway", "bus_guideway")
_NOT_BUILT = ("construction", "proposed", "planned", "abandoned", "razed", "disused", "raceway")
_HIGHWAYS_OF_KIND = {
    "street": (
        *MAIN_ROADS,
        *(f"{road}_link" for road in MAIN_ROADS),
        *("residential", "living_street", "service", "unclassified", "road", "street"),
        *_FOR_VEHICLES,
    ),
    "path": (
        *("footway", "path", "pedestrian", "track", "cycleway", "bridleway"),
        *("corridor", "platform", "crossing"),
    ),
    "steps": ("steps", "stairs", "stairway"),
    "lift": ("elevator", "lift"),
    "escalator": ("escalator",),
    "funicular": ("funicular",),
    "ferry": ("ferry",),
}
_FALSE = ("", "no", "false", "0", "n", "f", "none", "null", "nan")
_ACCESSIBLE = ("yes", "designated")
# The kerbs that a wheelchair cannot mount (OSM wiki, Key:kerb).
_HIGH_KERBS = ("raised", "regular", "normal", "high", "rolled")
_MAX_STEP_COUNT = 10_000


def classify_ways(
    tags: pd.DataFrame, *, is_area: Bools | bool = False, unknown_kind: str = ""
) -> pd.DataFrame:
    """Says what each way is to a walker.

    Args:
        tags: A row for each way, with a categorical column for "highway" and for each of
            WAY_KEYS. A missing tag is "".
        is_area: Which ways are areas even without area=yes, as multipolygons are.
        unknown_kind: The kind of a way whose highway is not known. By default it is not walked.

    Returns:
        A row for each way, with these columns.

        dropped: One of REASONS, which is "" if people can walk there.
        kind, structure: One of KINDS, and one of STRUCTURES.
        name, highway, level, layer: The tags.
        direction: 1 if it is walked only along its nodes, -1 if only against them, else 0.
        climbs: 1 if it is tagged as rising along its nodes, -1 if as falling, else 0.
        step_count: NaN if it is not given.
        step_free, ramp: Whether a wheelchair can pass, and whether it does so on a ramp.
        is_crossing, has_own_sidewalk: Whether it crosses a road, and whether it is a road whose
            sidewalks are mapped separately.
        duration_s, interval_s: A ride's time, and the time between departures, or NaN.
        kerb, obstacle: Empty, until the nodes of the way have been read.
    """
    is_platform = has_value(tags, "railway", "platform") & has_value(tags, "highway", "")
    kind = _kinds(tags, is_platform, is_area, unknown_kind)
    is_steps = kind == "steps"

    for_vehicles = has_value(tags, "highway", *_FOR_VEHICLES) | has_value(tags, "motorroad", "yes")
    forward, backward = _walkable_directions(tags, by_default=~for_vehicles)
    is_closed = ~(forward | backward)
    is_no_way = (kind == "") | has_value(tags, "highway", *_NOT_BUILT) | (for_vehicles & is_closed)

    refuses_wheelchairs = has_value(tags, "wheelchair", "no")
    has_ramp = has_value(tags, "ramp:wheelchair", "yes")
    has_ramp |= has_value(tags, "wheelchair", *_ACCESSIBLE)
    has_ramp &= is_steps & ~refuses_wheelchairs
    has_steps = (is_steps & ~has_ramp) | (kind == "escalator")

    has_own_sidewalk = has_value(tags, "foot", "use_sidepath")
    for key in ("sidewalk", "sidewalk:both"):
        has_own_sidewalk |= has_value(tags, key, "separate")

    step_count = _numbers(tags, "step_count", _number)
    is_believable = (step_count > 0) & (step_count < _MAX_STEP_COUNT)
    highway = _words(tags, "highway")
    highway = highway.set_categories(highway.categories.union(["platform"])).copy()
    highway[is_platform] = "platform"
    nothing = pd.Categorical.from_codes(np.zeros(len(tags), np.int8), dtype=text_dtype([""]))
    columns = {
        "dropped": _first_that_holds([is_no_way, is_closed], REASONS),
        "kind": kind,
        "structure": _structures(tags, is_platform),
        "name": tags["name"].array,
        "highway": highway,
        "level": _words(tags, "level"),
        "layer": _words(tags, "layer"),
        "direction": np.select([forward == backward, forward], [0, 1], -1).astype(np.int8),
        "climbs": np.sign(np.nan_to_num(_numbers(tags, "incline", _incline))).astype(np.int8),
        "step_count": np.where(is_believable, step_count, np.nan),
        "step_free": ~refuses_wheelchairs & ~has_steps,
        "ramp": has_ramp,
        "is_crossing": has_value(tags, "footway", "crossing"),
        "has_own_sidewalk": has_own_sidewalk,
        "duration_s": _numbers(tags, "duration", duration_s).astype(np.float32),
        "interval_s": _numbers(tags, "interval", duration_s).astype(np.float32),
        "kerb": nothing,
        "obstacle": nothing,
    }
    return pd.DataFrame(columns, copy=False)


def classify_nodes(tags: pd.DataFrame) -> pd.DataFrame:
    """Says what each node is to a walker who passes it.

    Args:
        tags: A row for each node, with the columns of NODE_QUERY.

    Returns:
        A row for each node, with these columns.

        is_closed: Whether it stops everyone.
        obstacle: What stops a wheelchair there, such as "stile" or "kerb", or else "".
        kerb: The kind of kerb, such as "lowered". It is "unknown" if that is not tagged, and ""
            where there is none.
        spans_road: Whether it can stand across a road. Otherwise it concerns only the paths that
            meet there, as the kerbs that are tagged on a crossing's node do.
    """
    barrier = np.asarray(_words(tags, "barrier"), dtype=object)
    is_on_the_way = has_value(tags, "highway", "", "crossing", "traffic_signals", "steps")
    for key in _BESIDE_THE_WAY:
        is_on_the_way &= has_value(tags, key, "", "crossing", "tram_crossing")
    is_on_the_way |= barrier != ""

    kerb = np.asarray(_words(tags, "kerb"), dtype=object)
    kerb[(kerb == "") & (barrier == "kerb")] = "unknown"
    kerb[~is_on_the_way] = ""

    # The tag wheelchair overrides what the kind of node implies.
    is_unstated = has_value(tags, "wheelchair", "", "unknown")
    is_high_kerb = np.isin(kerb, _HIGH_KERBS) & is_unstated
    is_too_narrow = has_value(tags, "barrier", "cycle_barrier", "step") & is_unstated
    stops_wheelchairs = has_value(tags, "wheelchair", "no") & is_on_the_way
    stops_wheelchairs |= is_high_kerb | is_too_narrow | ~passable_nodes(tags, "wheelchair")
    obstacle = np.select(
        [~stops_wheelchairs, barrier != "", is_high_kerb], ["", barrier, "kerb"], "wheelchair=no"
    )

    columns = {
        "is_closed": ~passable_nodes(tags, "foot"),
        "obstacle": obstacle,
        "kerb": kerb,
        "spans_road": (barrier != "") | ~has_value(tags, "entrance", ""),
    }
    return pd.DataFrame(columns)


def _kinds(
    tags: pd.DataFrame, is_platform: Bools, is_area: Bools | bool, unknown_kind: str
) -> pd.Categorical:
    codes = np.full(len(tags), KINDS.index(unknown_kind))
    kind = pd.Categorical.from_codes(codes, dtype=text_dtype(KINDS))
    for name, highways in _HIGHWAYS_OF_KIND.items():
        kind[has_value(tags, "highway", *highways)] = name

    is_no_highway = has_value(tags, "highway", "")
    kind[is_platform] = "path"
    kind[is_no_highway & has_value(tags, "railway", "funicular")] = "funicular"
    kind[is_no_highway & has_value(tags, "route", "ferry")] = "ferry"
    kind[(kind == "steps") & ~has_value(tags, "conveying", *_FALSE)] = "escalator"
    is_area = is_area | has_value(tags, "area", "yes")
    kind[((kind == "street") | (kind == "path")) & is_area] = "square"
    return kind


def _walkable_directions(tags: pd.DataFrame, by_default: Bools) -> tuple[Bools, Bools]:
    """The plain tag oneway is about vehicles, except on an escalator or a moving walkway."""
    forward, backward = way_access(tags, "foot", by_default)
    is_conveyor = has_value(tags, "conveying", "yes")
    runs_forward = has_value(tags, "conveying", "forward")
    runs_forward |= is_conveyor & has_value(tags, "oneway", "yes")
    runs_backward = has_value(tags, "conveying", "backward")
    runs_backward |= is_conveyor & has_value(tags, "oneway", "-1")
    return forward & ~runs_backward, backward & ~runs_forward


def _structures(tags: pd.DataFrame, is_platform: Bools) -> pd.Categorical:
    """A platform is seldom tagged as a bridge or a tunnel, so its layer or level decides."""
    layer = _numbers(tags, "layer", _number)
    storey = np.where(np.isnan(layer), _numbers(tags, "level", _number), layer)
    is_bridge = ~has_value(tags, "bridge", *_FALSE) | (is_platform & (storey > 0))
    is_tunnel = ~has_value(tags, "tunnel", *_FALSE, "building_passage", "culvert")
    is_tunnel |= is_platform & (storey < 0)
    return _first_that_holds([is_bridge, is_tunnel], STRUCTURES)


def _first_that_holds(conditions: list[Bools], words: Sequence[str]) -> pd.Categorical:
    """words[1] where the first condition holds, and so on, and words[0] where none does."""
    codes: Ints = np.select(conditions, range(1, len(words)), 0)
    return pd.Categorical.from_codes(codes, dtype=text_dtype(words))


def _words(tags: pd.DataFrame, key: str) -> pd.Categorical:
    """A tag in lower case."""
    column = tags[key].array
    lowered = [value.strip().lower() for value in column.categories.tolist()]
    words, code = np.unique(lowered, return_inverse=True)
    return pd.Categorical.from_codes(code.take(column.codes), dtype=text_dtype(words.tolist()))


def _numbers(tags: pd.DataFrame, key: str, parse: Callable[[str], float]) -> Floats:
    """A tag as a number. Each distinct value is parsed once."""
    column = tags[key].array
    numbers = [parse(value.strip().lower()) for value in column.categories.tolist()]
    return np.asarray(np.array(numbers, float).take(column.codes))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _incline(text: str) -> float:
    return {"up": 1.0, "down": -1.0}.get(text) or _number(text.rstrip("%° "))
