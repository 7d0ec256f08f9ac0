"""Small invented OSM extracts with tagged nodes and relations, drawn in metres from a corner."""

from xml.sax.saxutils import quoteattr

import numpy as np
import pyproj

from tests import towns
from tests.towns import CORNER, lonlat
from urbanloom.formats.source import Source

CRS = pyproj.CRS(towns.CRS)


class Extract:
    """Ways share a node wherever they share a point. In a key, __ stands for a colon."""

    def __init__(self, path):
        self.path = path
        self.missing = set()
        self._node_ids = {}
        self._node_tags = {}
        self._elements = []

    def node(self, point, **tags):
        self._node_tags.setdefault(point, {}).update(tags)
        return self._node_ids.setdefault(point, len(self._node_ids) + 1)

    def way(self, *points, attributes="", **tags):
        nodes = "".join(f'<nd ref="{self.node(point)}"/>' for point in points)
        return self._add("way", nodes, tags, attributes)

    def road(self, *points, highway="residential", **tags):
        return self.way(*points, highway=highway, **tags)

    def box(self, west, south, east, north, **tags):
        corners = [(west, south), (east, south), (east, north), (west, north)]
        return self.way(*corners, corners[0], **tags)

    def relation(self, *members, attributes="", **tags):
        """A member is a role with a way's id or a node's point."""
        listed = ""
        for role, member in members:
            is_node = isinstance(member, tuple)
            kind, ref = ("node", self.node(member)) if is_node else ("way", member)
            listed += f'<member type="{kind}" ref="{ref}" role="{role}"/>'
        return self._add("relation", listed, tags, attributes)

    def source(self):
        lines = ['<osm version="0.6">', *self._elements]
        for point, node_id in self._node_ids.items():
            if point not in self.missing:
                lon, lat = lonlat(*point)
                tags = _xml_tags(self._node_tags[point])
                lines.append(f'<node id="{node_id}" lat="{lat:.7f}" lon="{lon:.7f}">{tags}</node>')
        self.path.write_text("\n".join([*lines, "</osm>"]))
        return Source(self.path)

    def _add(self, kind, content, tags, attributes):
        osm_id = len(self._elements) + 1
        element = f'<{kind} id="{osm_id}" {attributes}>{content}{_xml_tags(tags)}</{kind}>'
        self._elements.append(element)
        return osm_id


def local(xy):
    """A projected point as whole metres from the corner."""
    return tuple(np.round(xy - CORNER).astype(int).tolist())


def _xml_tags(tags):
    return "".join(
        f'<tag k="{key.replace("__", ":")}" v={quoteattr(str(value))}/>'
        for key, value in tags.items()
    )
