"""What is asked of an OpenStreetMap extract, and the arrays in which it answers.

Every table of tags has a row for each object and a categorical column for each key that was asked
for. A missing tag is the empty string.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints


def text_dtype(values: Iterable[str]) -> pd.CategoricalDtype:
    """Categories held as Python's strings, which are far quicker to list and find than Arrow's."""
    return pd.CategoricalDtype(pd.Index(list(values), dtype=object))


@dataclass(frozen=True)
class Query:
    """Which objects to read, and which of their tags.

    Attributes:
        having: An object is read if it has any of these. Each is a key, such as "highway", or a
            key with its value, such as "route=ferry".
        keys: The tags to read besides those named in `having`.
    """

    having: Sequence[str] = ()
    keys: Sequence[str] = ()

    @property
    def selecting_keys(self) -> list[str]:
        """The keys that `having` names."""
        return list(dict.fromkeys(tag.partition("=")[0] for tag in self.having))

    @property
    def columns(self) -> list[str]:
        """Every key that is read."""
        return list(dict.fromkeys([*self.selecting_keys, *self.keys]))


@dataclass(frozen=True)
class TaggedNodes:
    """The nodes that a query selected, whether or not they lie on a way.

    Attributes:
        ids: Their OSM ids.
        tags: Their tags.
        lonlat: Where they lie, in degrees, with shape (nodes, 2).
        node: Each one's row in `OsmExtract.lonlat`, or -1 if it is on no way that was read.
    """

    ids: Ints
    tags: pd.DataFrame
    lonlat: Floats
    node: Ints


@dataclass(frozen=True)
class Relations:
    """The relations that a query selected.

    Attributes:
        ids: Their OSM ids.
        tags: Their tags.
        members: A row for each member, in order. `relation` is its relation's row in `tags`,
            `type` is "node", "way" or "relation", and `id` and `role` are as in OSM. `row` is a
            way's row in `OsmExtract.tags` or a node's in `OsmExtract.lonlat`, and -1 if the
            member was not read.
    """

    ids: Ints
    tags: pd.DataFrame
    members: pd.DataFrame


@dataclass(frozen=True)
class OsmExtract:
    """Ways with their vertices in order, tagged nodes, and relations.

    Attributes:
        way_ids: Each way's OSM id.
        tags: Each way's tags.
        way: For each vertex, its way's row in `tags`.
        node: For each vertex, its node's row in `lonlat` and `node_ids`.
        node_ids: The OSM id of each node of the ways.
        lonlat: Where each lies, in degrees, with shape (nodes, 2). It is NaN for a node that the
            extract lacks.
        tagged_nodes: The nodes that were asked for by their tags.
        relations: The relations that were asked for.
    """

    way_ids: Ints
    tags: pd.DataFrame
    way: Ints
    node: Ints
    node_ids: Ints
    lonlat: Floats
    tagged_nodes: TaggedNodes
    relations: Relations

    @property
    def is_located(self) -> Bools:
        """Whether the extract holds each node."""
        return np.asarray(~np.isnan(self.lonlat[:, 0]))

    def nodes_where(self, chosen: Bools | pd.Series) -> Ints:
        """The rows in `lonlat` of the chosen tagged nodes, but for those that are on no way."""
        rows = self.tagged_nodes.node[np.asarray(chosen)]
        return np.sort(rows[rows >= 0])
