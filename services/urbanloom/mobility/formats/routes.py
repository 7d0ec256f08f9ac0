"""Turns the text of many routes into links, and checks them."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.arrays import Bools, Ints, Records
from urbanloom.formats.source import Source
from urbanloom.mobility.network import Network


class RouteParser:
    def __init__(self, source: Source, roads: Network) -> None:
        self._source, self._roads = source, roads
        self._link_ids = pa.array(roads.ids, pa.string())

    def parse(
        self,
        texts: list[str],
        ends: Ints,
        route_modes: Ints,
        modes: Sequence[str],
        owner: Callable[[int], str],
        *,
        by_nodes: bool,
    ) -> tuple[Ints, Ints]:
        """The links of the routes, end to end, and how many each has: 0 for none.

        Each route has a start and an end link in `ends`, a number among `modes`, and an `owner`.
        Version 4 lists the nodes between the start link and the end link. Later ones list the links.
        """
        roads = self._roads
        start, end = ends.T

        def refuse(wrong: Bools, route: Ints, names: Records, problem: str) -> None:
            if wrong.any():
                at = int(wrong.argmax())
                raise self._source.error(
                    problem.format(names[at]),
                    f"a route of person {owner(route[at])}",
                )

        words = pc.ascii_split_whitespace(pa.array([text or None for text in texts], pa.string()))
        route, words = np.asarray(pc.list_parent_indices(words)), words.flatten()
        known = pa.array(roads.node_ids, pa.string()) if by_nodes else self._link_ids
        links = np.asarray(pc.index_in(words, known).fill_null(-1))
        refuse(
            links < 0, route, words, f"{'node' if by_nodes else 'link'} {{}} is not in the network."
        )
        if by_nodes:
            goes_on = np.diff(route, append=-1) == 0
            links = np.where(goes_on, self._between(links, np.roll(links, -1)), end[route])
            refuse(links < 0, route, words, "no link leads from node {} to the next.")
        # A route by nodes lacks its start link, and a trip that stays on one link may state no route.
        stated = np.bincount(route, minlength=len(texts))
        lacking = np.flatnonzero(np.where(stated > 0, by_nodes, start == end))
        before = (np.cumsum(stated) - stated)[lacking]
        links, route = np.insert(links, before, start[lacking]), np.insert(route, before, lacking)
        # Some files name the one link of such a trip twice.
        counts = np.bincount(route, minlength=len(texts))
        once = ~(
            (counts[route] == 2) & (np.diff(route, prepend=-1) == 0) & (links == np.roll(links, 1))
        )
        links, route = links[once], route[once]

        first, last = np.diff(route, prepend=-1) != 0, np.diff(route, append=-1) != 0
        names = pa.DictionaryArray.from_arrays(links, self._link_ids)
        allowed = np.array([roads.allows(mode) for mode in modes]).reshape(-1, len(roads))
        mode = route_modes[route]
        broken = ~first & (roads.tail[links] != roads.head[np.roll(links, 1)])
        refuse(broken, route, names, "link {} does not begin where the one before it ends.")
        refuse(~first & ~allowed[mode, links], route, names, "link {} does not allow its mode.")
        for is_end, link in ((first, start[route]), (last, end[route])):
            astray = is_end & (links != link) & allowed[mode, link]
            refuse(
                astray, route, names, "it begins or ends on link {}, which is not its activity's."
            )
        return links.astype(np.int32), np.bincount(route, minlength=len(texts))

    def _between(self, tails: Ints, heads: Ints) -> Ints:
        """The first link from each node to another, or -1."""
        roads = self._roads
        pairs, link = np.unique(roads.tail.astype(np.int64) << 32 | roads.head, return_index=True)
        wanted = tails.astype(np.int64) << 32 | heads
        at = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
        return np.where(pairs[at] == wanted, link[at], -1)
