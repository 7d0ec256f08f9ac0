"""Funiculars and ferries, whose lines the map often leaves unconnected to any path."""

import numpy as np

from urbanloom.arrays import Bools, Ints
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.graph.pruning import outside_islands
from urbanloom.graph.segments import Segments
from urbanloom.routing.walking.streets import RIDES
from urbanloom.spatial.lines import share_at

TERMINAL_REACH_M = 50.0


def join_terminals(segments: Segments, terminals: Ints) -> Segments:
    """Joins each terminal that is on no path to the nearest street on the ground, by a new path.

    A street of the main network is preferred, since a station's platform may lead nowhere.

    Args:
        segments: The walkable ways, with the funiculars and ferries.
        terminals: The vertices at which those end.
    """
    is_vehicle = segments.where("kind", *VEHICLES)
    is_unjoined = segments.touching(is_vehicle) & ~segments.touching(~is_vehicle)
    terminals = terminals[is_unjoined[terminals]]
    if not len(terminals) or is_vehicle.all():
        return segments

    is_street = segments.where("structure", "") & ~segments.where("kind", *RIDES)
    is_main = np.zeros(len(is_street), bool)
    is_main[~is_vehicle] = outside_islands(segments.only(~is_vehicle))
    xy = segments.xyz[terminals, :2]
    main_street, _ = segments.nearest(xy, is_street & is_main, TERMINAL_REACH_M)
    other_street, _ = segments.nearest(xy, is_street & ~is_main, TERMINAL_REACH_M)
    street = np.where(main_street >= 0, main_street, other_street)

    terminals = terminals[street >= 0]
    street = street[street >= 0]
    if not len(terminals):
        return segments
    vehicles = segments.only(is_vehicle)
    way_at = np.zeros(len(segments.xyz), int)
    way_at[vehicles.u] = vehicles.way
    way_at[vehicles.v] = vehicles.way

    share = share_at(segments.lines(street), segments.points(terminals))
    segments, on_the_street = segments.split(street, share)
    segments, path = segments.plus_ways(way_at[terminals], kind="path", structure="", direction=0)
    return segments.plus(terminals, on_the_street, path)


def without_dead_end_vehicles(segments: Segments) -> Bools:
    """The segments to keep: a funicular or a ferry needs two stops at which paths meet it."""
    is_vehicle = segments.where("kind", *VEHICLES)
    if not is_vehicle.any():
        return ~is_vehicle
    line = segments.parts(is_vehicle)
    is_stop = segments.touching(is_vehicle) & segments.touching(~is_vehicle)
    stops = np.bincount(line[is_stop], minlength=line.max() + 1)
    return np.asarray(~is_vehicle | (stops[line[segments.u]] >= 2))
