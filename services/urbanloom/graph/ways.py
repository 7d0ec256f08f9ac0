"""What a way's tags mean to someone on foot. A city's own columns are read as the same tags."""

from typing import Any

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Objects

TAGS = (
    *(
        "name",
        "foot",
        "access",
        "area",
        "bridge",
        "tunnel",
        "layer",
        "level",
        "conveying",
        "incline",
    ),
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
    "path": (
        "footway",
        "path",
        "pedestrian",
        "track",
        "cycleway",
        "bridleway",
        "corridor",
        "platform",
        "crossing",
    ),
    "steps": ("steps", "stairs", "stairway"),
    "lift": ("elevator", "lift"),
    "escalator": ("escalator",),
}
_NEVER = ("construction", "proposed", "planned", "abandoned", "razed", "disused", "raceway")
_IF_ALLOWED = ("motorway", "motorway_link", "busway", "bus_guideway")
_ALLOWED = ("yes", "designated", "permissive", "destination", "official")
_CLOSED = ("no", "private", "customers", "permit", "military", "delivery")
_FALSE = ("", "no", "false", "0", "n", "f", "none", "null", "nan")


def classify(tags: pd.DataFrame, *, unknown_kind: str = "") -> pd.DataFrame:
    """A row for each way, from its tags as categories. `dropped` says why nobody walks there, or is ""."""
    # A city has many ways but few ways of tagging them.
    style = (
        tags.groupby([key for key in tags if key != "name"], observed=True, sort=False)
        .ngroup()
        .to_numpy()
    )
    styles = tags.drop(columns="name").iloc[np.unique(style, return_index=True)[1]].astype("str")
    facts = _interpret({key: styles[key].str.strip().str.lower() for key in styles}, unknown_kind)
    return pd.DataFrame(
        {"name": _categories(tags["name"].array)}
        | {
            column: (_categories(values) if values.dtype.kind in "OU" else values).take(style)
            for column, values in facts.items()
        }
    )


def _categories(values: Any) -> pd.Categorical:
    """Sorted, whatever the order of the input, and with the words that a lift will need."""
    found = pd.Categorical(values)
    return found.set_categories(found.categories.union(["", "elevator", "lift"]).sort_values())


def _interpret(words: dict[str, pd.Series], unknown_kind: str) -> dict[str, Objects]:
    def has(key: str, *values: str) -> Bools:
        return np.asarray(words[key].isin(values))

    kind = np.select(
        [has("highway", *values) for values in _KINDS.values()], list(_KINDS), unknown_kind
    ).astype(object)
    kind[has("highway", *_IF_ALLOWED)] = "street"
    kind[(kind == "steps") & ~has("conveying", *_FALSE)] = "escalator"
    kind[np.isin(kind, ("street", "path")) & has("area", "yes")] = "square"
    allowed = has("foot", *_ALLOWED)
    for_vehicles = (has("highway", *_IF_ALLOWED) | has("motorroad", "yes")) & ~allowed
    is_no_way = (kind == "") | has("highway", *_NEVER) | for_vehicles
    is_closed = has("foot", *_CLOSED) | (has("access", *_CLOSED) & ~allowed)
    in_tunnel = ~has("tunnel", *_FALSE, "building_passage", "culvert")
    structure = np.select([~has("bridge", *_FALSE), in_tunnel], ["bridge", "tunnel"], "")
    only_along = has("conveying", "forward") | has("oneway:foot", "yes")
    only_against = has("conveying", "backward") | has("oneway:foot", "-1")
    incline = pd.to_numeric(
        words["incline"].str.rstrip("%° ").replace({"up": "1", "down": "-1"}), errors="coerce"
    )
    step_count = pd.to_numeric(words["step_count"], errors="coerce").astype(float)
    facts = {
        "dropped": np.select([is_no_way, is_closed], ["not_for_walking", "private_or_closed"], ""),
        "kind": kind,
        "highway": words["highway"],
        "structure": structure,
        "direction": np.select([only_against, only_along], [-1, 1], 0),
        "climbs": np.sign(incline.fillna(0)),
        "step_count": step_count.where((step_count > 0) & (step_count < 10_000)),
        "step_free": ~has("wheelchair", "no") & ~np.isin(kind, ("steps", "escalator")),
        "has_own_sidewalk": has("foot", "use_sidepath")
        | has("sidewalk", "separate")
        | has("sidewalk:both", "separate"),
        "storey": words["level"].where(words["level"] != "", words["layer"]).replace("0", "")
        + structure,
    }
    return {column: np.asarray(values) for column, values in facts.items()}
