import osmium
import pytest
import shapely

from tests.city.extracts import CRS
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_extract
from urbanloom.formats.osm.shapes import read_shapes, way_lines
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved
from urbanloom.spatial.crs import WGS84


def read(source, *queries, **options):
    with open_data(source, OSM_KINDS, "an extract") as data:
        return read_extract(source, data, *queries, **options)


def areas_m2(source, key):
    with open_data(source, OSM_KINDS, "an extract") as data:
        found = read_shapes(source, data, Query([key]))
    return dict(
        zip(found.tags["osm_id"], shapely.area(moved(found.geometry, WGS84, CRS)), strict=True)
    )


def test_a_real_extract_reads_as_pyosmium_reads_it(shared):
    path = shared / "data/streets/portland/portland-central-filtered.osm.pbf"
    found = read(
        Source(path),
        Query(["highway=primary"], ["name"]),
        Query(["highway=traffic_signals"]),
        Query(["restriction"]),
    )

    ways, signals, members = {}, set(), {}
    for thing in osmium.FileProcessor(path).with_filter(osmium.filter.EmptyTagFilter()):
        if thing.is_way() and thing.tags.get("highway") == "primary":
            ways[thing.id] = (thing.tags.get("name", ""), [node.ref for node in thing.nodes])
        elif thing.is_node() and thing.tags.get("highway") == "traffic_signals":
            signals.add(thing.id)
        elif thing.is_relation() and "restriction" in thing.tags:
            members[thing.id] = [[member.ref, member.role] for member in thing.members]

    assert min(len(ways), len(signals), len(members)) > 50
    assert ways == {
        way_id: (found.tags["name"][row], found.node_ids[found.node[found.way == row]].tolist())
        for row, way_id in enumerate(found.way_ids)
    }
    assert set(found.tagged_nodes.ids) == signals
    assert members == {
        found.relations.ids[row]: listed[["id", "role"]].to_numpy().tolist()
        for row, listed in found.relations.members.groupby("relation")
    }


@pytest.mark.parametrize("mark", ['action="delete"', "action='delete'", 'visible="false"'])
def test_deleted_objects_are_left_out(osm, mark):
    deleted = osm.road((0, 0), (100, 0), attributes=mark)
    kept = osm.road((0, 0), (0, 100), attributes='action="modify"', note='action="delete"')
    osm.relation(("from", deleted), ("to", kept), restriction="no_u_turn", attributes=mark)
    source = osm.source()
    source.path.write_text(source.path.read_text().replace('<node id="3"', f'<node {mark} id="3"'))

    found = read(source, Query(["highway"]), Query(), Query(["restriction"]))
    assert found.way_ids.tolist() == [kept]
    assert found.is_located.tolist() == [True, False]
    assert not len(found.relations.ids)


def test_a_way_is_broken_where_a_node_is_missing(osm):
    osm.road(*[(x, 0) for x in range(0, 700, 100)])
    osm.missing = {(200, 0), (500, 0)}
    lines, way = way_lines(read(osm.source(), Query(["highway"])))
    assert shapely.length(moved(lines, WGS84, CRS)) == pytest.approx([100, 100], abs=0.1)
    assert way.tolist() == [0, 0]


def test_a_multipolygon_joins_its_ways_and_keeps_its_holes_and_islands(osm):
    south = osm.way((0, 0), (100, 0), (100, 100))
    north = osm.way((0, 0), (0, 100), (100, 100))
    hole = osm.box(10, 10, 60, 60)
    island = osm.box(20, 20, 30, 30, natural="wood")
    rings = [("outer", south), ("inner", hole), ("outer", island), ("", north)]
    wood = osm.relation(*rings, type="multipolygon", natural="wood")
    osm.relation(("outer", south), ("inner", hole), type="multipolygon", natural="water")
    osm.way((200, 0), (300, 0), (300, 100), natural="cliff")
    osm.box(400, 0, 500, 100, natural="tree_row", area="no")

    expected = {f"relation/{wood}": 100**2 - 50**2 + 10**2}
    assert areas_m2(osm.source(), "natural") == pytest.approx(expected, rel=0.001)
