"""What OpenStreetMap's tags say of a road for cars."""

import pandas as pd

from urbanloom.city.osm.speed_limits import speed_kmh

KEYS = (
    *(
        "oneway",
        "junction",
        "maxspeed",
        "maxspeed:forward",
        "maxspeed:backward",
        "lanes",
        "lanes:forward",
    ),
    *("lanes:backward", "motorcar", "motor_vehicle", "vehicle", "access", "area"),
)
# Where tags are silent: km/h, lanes each way, and cars an hour in each lane.
_CLASSES = pd.DataFrame.from_dict(
    {
        "motorway": (120, 2, 2000),
        "motorway_link": (60, 1, 1500),
        "trunk": (80, 1, 2000),
        "trunk_link": (50, 1, 1500),
        "primary": (50, 1, 1500),
        "primary_link": (50, 1, 1500),
        "secondary": (50, 1, 1000),
        "secondary_link": (40, 1, 1000),
        "tertiary": (40, 1, 600),
        "tertiary_link": (40, 1, 600),
        "unclassified": (30, 1, 600),
        "residential": (30, 1, 600),
        "road": (30, 1, 600),
        "living_street": (10, 1, 300),
    },
    orient="index",
    columns=["speed_kmh", "lanes", "per_lane"],
)
_BARRED = (
    "no",
    "private",
    "agricultural",
    "forestry",
    "delivery",
    "permit",
    "emergency",
    "psv",
    "bus",
    "military",
)


def describe_ways(tags: pd.DataFrame) -> pd.DataFrame:
    """For each way: its speed and lanes forward and backward, and cars a lane. No lanes means no traffic."""
    tags = tags.astype(str)
    usual = _CLASSES.reindex(tags["highway"]).set_axis(tags.index)
    access = (
        tags[["motorcar", "motor_vehicle", "vehicle", "access"]]
        .replace("", None)
        .bfill(axis=1)
        .iloc[:, 0]
    )
    is_open = (
        usual["lanes"].notna()
        & ~access.isin(_BARRED)
        & (tags["area"] != "yes")
        & (tags["oneway"] != "reversible")
    )
    implied = (tags["oneway"] == "") & (
        (tags["highway"] == "motorway") | tags["junction"].isin(["roundabout", "circular"])
    )
    goes = {
        "forward": is_open & ~tags["oneway"].isin(["-1", "reverse"]),
        "backward": is_open & ~tags["oneway"].isin(["yes", "true", "1"]) & ~implied,
    }
    total, both = _lanes(tags["lanes"]), goes["forward"] & goes["backward"]
    ways = {
        "per_lane": usual["per_lane"].fillna(0),
        "speed_is_tagged": tags["maxspeed"].map(speed_kmh).notna(),
    }
    for way, other in (("forward", "backward"), ("backward", "forward")):
        shared = (total - _lanes(tags[f"lanes:{other}"])).fillna(total / 2).where(both, total)
        lanes = _lanes(tags[f"lanes:{way}"]).fillna(shared).fillna(usual["lanes"]).clip(lower=1)
        limit_kmh = tags[f"maxspeed:{way}"].map(speed_kmh).fillna(tags["maxspeed"].map(speed_kmh))
        ways[f"{way}_lanes"] = lanes.where(goes[way], 0)
        ways[f"{way}_kmh"] = limit_kmh.fillna(usual["speed_kmh"]).where(goes[way], 0)
    return pd.DataFrame(ways)


def _lanes(tag: pd.Series) -> pd.Series:
    lanes = pd.to_numeric(tag.str.partition(";")[0], errors="coerce")
    return lanes.where(lanes.between(1, 20))
