"""What a way's tags mean to someone on foot. A city's own columns are read as the same tags."""

import numpy as np
import pandas as pd

from urbanloom.geo.arrays import Bools

TAGS = (
    *("name", "foot", "access", "area", "bridge", "tunnel", "layer", "level", "conveying", "incline"),
    *("step_count", "wheelchair", "sidewalk", "sidewalk:both", "oneway:foot", "motorroad"),
)
_ROADS = ("trunk", "primary", "secondary", "tertiary")
_KINDS = {
    "street": (
        *_ROADS,
        *(f"{road}_link" for road in _ROADS),
        "residential",
        "living_street",
        "service",
        "unclassified",
        "road",
        "street",
    ),
    "path": ("footway", "path", "pedestrian", "track", "cycleway", "bridleway", "corridor", "platform", "crossing"),
    "steps": ("steps", "stairs", "stairway"),
    "lift": ("elevator", "lift"),
    "escalator": ("escalator",),
}
_NEVER = ("construction", "proposed", "planned", "abandoned", "razed", "disused", "raceway")
_IF_ALLOWED = ("motorway", "motorway_link", "busway", "bus_guideway")
_ALLOWED = ("yes", "designated", "permissive", "destination", "official")
_CLOSED = ("no", "private", "customers", "permit", "military", "delivery")
_FALSE = ("", "no", "false", "0", "n", "f")


def classify(tags: pd.DataFrame, *, unknown_kind: str = "") -> pd.DataFrame:
    """A row for each way. `dropped` says why nobody walks there, or is ""."""
    words = {key: tags[key].str.strip().str.lower() for key in tags if key != "name"}

    def has(key: str, *values: str) -> Bools:
        return np.asarray(words[key].isin(values))

    allowed, moves = has("foot", *_ALLOWED), ~has("conveying", *_FALSE)
    kind = np.select([has("highway", *values) for values in _KINDS.values()], list(_KINDS), unknown_kind).astype(object)
    kind[has("highway", *_IF_ALLOWED)] = "street"
    kind[(kind == "steps") & moves] = "escalator"
    kind[np.isin(kind, ("street", "path")) & has("area", "yes")] = "square"
    for_vehicles = (has("highway", *_IF_ALLOWED) | has("motorroad", "yes")) & ~allowed
    dropped = np.select(
        [
            (kind == "") | has("highway", *_NEVER) | for_vehicles,
            has("foot", *_CLOSED) | (has("access", *_CLOSED) & ~allowed),
        ],
        ["not_for_walking", "private_or_closed"],
        "",
    )
    in_tunnel = ~has("tunnel", *_FALSE, "building_passage", "culvert")
    structure = np.select([~has("bridge", *_FALSE), in_tunnel], ["bridge", "tunnel"], "")
    incline = pd.to_numeric(words["incline"].str.rstrip("%° ").replace({"up": "1", "down": "-1"}), errors="coerce")
    return pd.DataFrame(
        {
            "dropped": dropped,
            "kind": kind,
            "name": tags["name"],
            "highway": words["highway"],
            "structure": structure,
            # 1: only along the way; -1: only against it.
            "direction": np.select(
                [
                    has("conveying", "backward") | has("oneway:foot", "-1"),
                    has("conveying", "forward") | has("oneway:foot", "yes"),
                ],
                [-1, 1],
                0,
            ),
            "climbs": np.sign(incline.fillna(0)),
            "step_count": pd.to_numeric(words["step_count"], errors="coerce").where(lambda count: count > 0),
            "step_free": ~has("wheelchair", "no") & ~np.isin(kind, ("steps", "escalator")),
            "has_own_sidewalk": has("foot", "use_sidepath")
            | has("sidewalk", "separate")
            | has("sidewalk:both", "separate"),
            "storey": words["level"].where(words["level"] != "", words["layer"]).replace("0", "") + structure,
        }
    )
