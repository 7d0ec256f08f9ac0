"""The streets, residents and districts that a scenario's effects are counted over."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Ints
from urbanloom.city.districts import is_osm, read_districts
from urbanloom.city.roads import read_osm_roads
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved
from urbanloom.impact.comparison import Comparison
from urbanloom.impact.levels import level_extent
from urbanloom.impact.residents import Residents, read_residents
from urbanloom.impact.streets import Sections, sections_of
from urbanloom.impact.traffic import TrafficChange, compare_traffic, read_links
from urbanloom.spatial.crs import metric_crs, project

_NO_PEOPLE = (
    "Nobody is counted, since nothing says where people live. Give people, in a study under "
    "[impact]."
)
_NO_DISTRICTS = "No districts were found. Give districts, in a study under [impact]."
_NO_CRS = "The network does not say where it lies, so its streets are not compared. Give its crs."


@dataclass(frozen=True, eq=False)
class StudyArea:
    """All in one CRS of true metres. What the inputs do not give is None.

    Attributes:
        crs: That CRS.
        sections: The streets.
        traffic: For each comparison of traffic, its change on the sections.
        residents: The people.
        districts: Polygons with a column name.
        warnings: What is lacking, and how to give it.
    """

    crs: CRS
    sections: Sections | None
    traffic: list[TrafficChange | None]
    residents: Residents | None
    districts: gpd.GeoDataFrame | None
    warnings: list[str]

    @property
    def homes(self) -> Floats:
        return self.residents.xy if self.residents else np.zeros((0, 2))

    @property
    def home_count(self) -> int:
        return len(self.homes)

    @cached_property
    def points(self) -> Floats:
        """Where levels are looked up: the homes, and after them the middles of the sections."""
        if self.sections is None:
            return self.homes
        return np.concatenate([self.homes, self.sections.middles])

    @cached_property
    def home_section(self) -> Ints:
        """The section that each home stands on, or -1."""
        if self.sections is None:
            return np.full(self.home_count, -1)
        return self.sections.at_doors(self.homes)


def read_study_area(
    traffic: Sequence[Comparison],
    levels: Sequence[Comparison],
    *,
    people: Source | None,
    districts: Source | None,
    osm: Source | None,
) -> StudyArea | None:
    """The study area, or None if no comparison has a place on Earth. See `assess` for the rest."""
    if osm is not None and not is_osm(osm):
        _pass_over(osm)
        osm = None

    warnings = []
    runs = [read_links(comparison.today) if comparison.today else None for comparison in traffic]
    sections, traffic_changes = compare_traffic(runs, [comparison.after for comparison in traffic])
    if sections is None and any(comparison.today for comparison in traffic):
        warnings.append(_NO_CRS)
    if sections is None and osm is not None:
        sections = _read_sections(osm)

    todays_maps = [comparison.today for comparison in levels if comparison.today]
    if sections is not None:
        crs = sections.crs
        extent = shapely.total_bounds(sections.lines).reshape(2, 2)
    elif todays_maps:
        corners, map_crs = level_extent(todays_maps[0])
        crs = metric_crs(corners, map_crs)
        extent = project(corners, map_crs, crs)
    else:
        return None

    residents = read_residents(people, extent, crs) if people else None
    if residents is None and districts is not None:
        raise districts.error("districts have no use without people to count. Give people too.")
    boundaries = None
    if residents is None:
        warnings.append(_NO_PEOPLE)
    else:
        boundaries = _read_boundaries(districts or osm, crs)
        if boundaries is None:
            warnings.append(_NO_DISTRICTS)
    return StudyArea(crs, sections, traffic_changes, residents, boundaries, warnings)


def _read_sections(osm: Source) -> Sections:
    """Without simulated traffic, each of the extract's roads and paths is a section."""
    with open_data(osm, OSM_KINDS, "an OSM extract") as data:
        roads = read_osm_roads(osm, data)
    crs = metric_crs(shapely.get_coordinates(roads.lines), roads.crs)
    return sections_of(moved(roads.lines, roads.crs, crs), crs, roads.table)[0]


def _read_boundaries(source: Source | None, crs: CRS) -> gpd.GeoDataFrame | None:
    if source is None:
        return None
    districts = read_districts(source)
    return districts.to_crs(crs) if len(districts) else None


def _pass_over(source: Source) -> None:
    """A study lends its walking graph's input. If that is lines, its keys are for that step."""
    source.use(*(field.name for field in fields(source)))
    source.use(*(f"columns.{name}" for name in source.columns))
