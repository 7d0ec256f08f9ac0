"""What a planner should look at after a car network has been built."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats
from urbanloom.city.data_check import Doubt
from urbanloom.city.osm.restrictions import Restriction
from urbanloom.city.roads import FERRY, HIGHWAY_CLASSES
from urbanloom.formats.osm.objects import OsmExtract
from urbanloom.mobility.osm.links import NO_LINK, Links
from urbanloom.mobility.osm.segments import Segments

TIMED_KEYS = tuple(
    f"{key}:conditional" for key in ("access", "vehicle", "motor_vehicle", "motorcar", "oneway")
)
_FILE = "osm"
_RANKS = HIGHWAY_CLASSES["rank"]
_MAIN_CLASSES = _RANKS.index[_RANKS.between(0, _RANKS["tertiary"])]

CLOSED = (
    "is left out, because its tags close it to cars or reverse it by the hour. If cars do use it, "
    "mend its tags."
)
CUT_OFF = (
    "is left out, because cars cannot both reach it and return from it. That is usual for a "
    "one-way road at the extract's edge. If it matters, use a larger extract, or mend the gap."
)
RESTRICTED = (
    "is left out, because turn restrictions leave cars no way both to reach it and to return from "
    "it. If it matters, use a larger extract, or mend the restrictions."
)
_TIMED = (
    "has access or a direction that changes with the time. The network takes its plain tags all "
    "day. To close it at certain hours, use a scenario."
)


def dropped_roads(segments: Segments, ways: pd.DataFrame, why: str) -> list[Doubt]:
    """A doubt for each main road and car ferry among some segments, which were left out."""
    ferries = (ways["highway"] == FERRY) & ~ways["is_closed"]
    return [
        *_for_each_way("dropped main road", segments, ways, _is_main(ways), why),
        *_for_each_way("dropped ferry", segments, ways, ferries.to_numpy(), why),
    ]


def segments_on(segments: Segments, links: Links, chosen_links: Bools) -> Segments:
    """The segments along which any of the chosen links runs."""
    is_on_chosen = (links.of_segment != NO_LINK) & chosen_links[links.of_segment]
    return segments.take(is_on_chosen.any(axis=1))


def timed_roads(segments: Segments, ways: pd.DataFrame, tags: pd.DataFrame) -> list[Doubt]:
    """A doubt for each main road of the network that has one of TIMED_KEYS."""
    is_timed = (tags[list(TIMED_KEYS)] != "").any(axis=1).to_numpy()
    kind = "main road with timed access"
    return _for_each_way(kind, segments, ways, _is_main(ways) & is_timed, _TIMED)


def barriers_on_main_roads(
    cuts: pd.DataFrame, ways: pd.DataFrame, extract: OsmExtract, xy: Floats
) -> list[Doubt]:
    """A doubt for each barrier that parts a main road. `cuts` are from `cut_at_barriers`."""
    on_main_roads = cuts[_is_main(ways)[cuts["way"]]].drop_duplicates("node")
    doubts = []
    for way, node in zip(on_main_roads["way"], on_main_roads["node"], strict=True):
        problem = (
            f"A barrier stops cars on this {ways['highway'][way]} road. If they can pass, tag the "
            "node motor_vehicle=yes, or move it off the road."
        )
        osm_id = f"node/{extract.node_ids[node]}"
        point = shapely.Point(xy[node])
        doubts.append(
            Doubt("barrier on a main road", problem, point, ways["name"][way], osm_id, _FILE)
        )
    return doubts


def unapplied_restrictions(
    restrictions: Iterable[Restriction], ways: pd.DataFrame, network: Segments
) -> list[Doubt]:
    """A doubt for each restriction that was not applied, if it begins on the network's segments."""
    first_node_of_way = dict(zip(network.way[::-1].tolist(), network.u[::-1].tolist(), strict=True))
    doubts = {}
    for restriction in restrictions:
        if restriction.from_way not in first_node_of_way:
            continue
        xy = network.xy[restriction.via_node]
        if not np.isfinite(xy).all():
            xy = network.xy[first_node_of_way[restriction.from_way]]
        doubts[restriction.osm_id] = Doubt(
            kind="turn restriction not applied",
            problem=f"{restriction.problem}, so cars may turn freely here.",
            geometry=shapely.Point(xy),
            name=ways["name"][restriction.from_way],
            osm_id=restriction.osm_id,
            file=_FILE,
        )
    return list(doubts.values())


def _is_main(ways: pd.DataFrame) -> Bools:
    return np.asarray(ways["highway"].isin(_MAIN_CLASSES))


def _for_each_way(
    kind: str, segments: Segments, ways: pd.DataFrame, chosen_ways: Bools, predicate: str
) -> list[Doubt]:
    segments = segments.take(chosen_ways[segments.way])
    if not len(segments):
        return []
    rows, part_of = np.unique(segments.way, return_inverse=True)
    lines = shapely.line_merge(shapely.multilinestrings(segments.lines, indices=part_of))
    doubts = []
    for way, line in zip(ways.iloc[rows].itertuples(), lines, strict=True):
        problem = f"This way ({way.highway}, {line.length:,.0f} m) {predicate}"
        doubts.append(Doubt(kind, problem, line, str(way.name), str(way.osm_id), _FILE))
    return doubts
