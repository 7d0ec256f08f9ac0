"""Turns the text of many routes into links at once, and checks them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.arrays import Bools, Ints
from urbanloom.formats.source import Source
from urbanloom.mobility.network import Network


@dataclass(frozen=True)
class StatedRoutes:
    """Routes as a plans file states them. Each field has an item for each route."""

    texts: list[str]  # Ids between spaces.
    start_link: Ints  # Where the route should begin.
    end_link: Ints
    mode: Ints
    persons: list[str]


class RouteParser:
    """Its arrays hold all the routes' links end to end, beside the number of each one's route."""

    def __init__(self, source: Source, network: Network) -> None:
        self._source = source
        self._network = network
        self._link_ids = pa.array(network.ids, pa.string())

    def parse(
        self, routes: StatedRoutes, modes: Sequence[str], *, by_nodes: bool
    ) -> tuple[Ints, Ints]:
        """Find the links of some routes.

        Args:
            routes: The routes' texts, and what they must agree with.
            modes: The names of the modes that `routes.mode` counts.
            by_nodes: Whether the texts list the nodes between the start link and the end link, as
                in version 4. Later versions list all the links.

        Returns:
            The links of all routes end to end, and how many each route has. A trip that states
            no route has 0.
        """
        texts = pa.array([text or None for text in routes.texts], pa.string())
        id_lists = pc.ascii_split_whitespace(texts)
        route = np.asarray(pc.list_parent_indices(id_lists))
        ids = id_lists.flatten()

        if by_nodes:
            links = self._links_from_nodes(routes, ids, route)
        else:
            links = _positions(ids, self._link_ids)
            self._refuse(routes, links < 0, route, ids, "link {} is not in the network.")

        links, route = _with_start_links(routes, links, route, by_nodes=by_nodes)
        links, route = _without_doubled_links(links, route, len(routes.texts))
        self._check(routes, links, route, modes)
        return links.astype(np.int32), np.bincount(route, minlength=len(routes.texts))

    def _links_from_nodes(self, routes: StatedRoutes, ids: pa.Array, route: Ints) -> Ints:
        """The link that leaves each node. After a route's last node comes its end link."""
        nodes = _positions(ids, pa.array(self._network.node_ids, pa.string()))
        self._refuse(routes, nodes < 0, route, ids, "node {} is not in the network.")

        to_next_node = self._links_between(nodes, np.roll(nodes, -1))
        links = np.where(_is_last(route), routes.end_link[route], to_next_node)
        self._refuse(routes, links < 0, route, ids, "no link leads from node {} to the next.")
        return links

    def _links_between(self, tails: Ints, heads: Ints) -> Ints:
        """The first link from each node to another, or -1."""
        network = self._network
        pairs, first_link = np.unique(_pair_keys(network.tail, network.head), return_index=True)
        wanted = _pair_keys(tails, heads)
        position = np.minimum(np.searchsorted(pairs, wanted), len(pairs) - 1)
        return np.where(pairs[position] == wanted, first_link[position], -1)

    def _check(self, routes: StatedRoutes, links: Ints, route: Ints, modes: Sequence[str]) -> None:
        network = self._network
        ids = pa.DictionaryArray.from_arrays(links, self._link_ids)
        is_first = _is_first(route)

        is_detached = ~is_first & (network.tail[links] != network.head[np.roll(links, 1)])
        problem = "link {} does not begin where the one before it ends."
        self._refuse(routes, is_detached, route, ids, problem)

        # The start link is not driven, so it need not allow the mode.
        allowed = np.array([network.allows(mode) for mode in modes]).reshape(-1, len(network))
        mode = routes.mode[route]
        is_barred = ~is_first & ~allowed[mode, links]
        self._refuse(routes, is_barred, route, ids, "link {} does not allow its mode.")

        # Where an activity's link bars the mode, the route may begin or end on another.
        problem = "it begins or ends on link {}, which is not its activity's."
        for is_end, expected in ((is_first, routes.start_link), (_is_last(route), routes.end_link)):
            expected_link = expected[route]
            is_elsewhere = is_end & (links != expected_link) & allowed[mode, expected_link]
            self._refuse(routes, is_elsewhere, route, ids, problem)

    def _refuse(
        self, routes: StatedRoutes, is_wrong: Bools, route: Ints, ids: pa.Array, problem: str
    ) -> None:
        """Raise for the first wrong item, whose id takes the place of the braces."""
        if is_wrong.any():
            first = int(is_wrong.argmax())
            person = routes.persons[route[first]]
            raise self._source.error(problem.format(ids[first]), f"a route of person {person}")


def _with_start_links(
    routes: StatedRoutes, links: Ints, route: Ints, *, by_nodes: bool
) -> tuple[Ints, Ints]:
    """A route by nodes lacks its start link, and a trip that stays on one link may state none."""
    counts = np.bincount(route, minlength=len(routes.texts))
    stays_on_link = routes.start_link == routes.end_link
    lacking = np.flatnonzero(np.where(counts > 0, by_nodes, stays_on_link))
    first = (np.cumsum(counts) - counts)[lacking]
    return np.insert(links, first, routes.start_link[lacking]), np.insert(route, first, lacking)


def _without_doubled_links(links: Ints, route: Ints, route_count: int) -> tuple[Ints, Ints]:
    """Some files name the only link of a trip twice, as its start and as its end."""
    counts = np.bincount(route, minlength=route_count)
    is_repeat = (counts[route] == 2) & ~_is_first(route) & (links == np.roll(links, 1))
    return links[~is_repeat], route[~is_repeat]


def _is_first(route: Ints) -> Bools:
    return np.asarray(np.diff(route, prepend=-1) != 0)


def _is_last(route: Ints) -> Bools:
    return np.asarray(np.diff(route, append=-1) != 0)


def _positions(ids: pa.Array, known: pa.Array) -> Ints:
    return np.asarray(pc.index_in(ids, known).fill_null(-1))


def _pair_keys(tails: Ints, heads: Ints) -> Ints:
    return np.asarray(tails.astype(np.int64) << 32 | heads)
