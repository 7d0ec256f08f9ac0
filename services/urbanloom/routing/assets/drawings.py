"""Assets that a planner has drawn as lines: a plan, candidates, or what exists but is not mapped."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.errors import suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity
from urbanloom.routing.assets.catalogue import LINKS, MACHINES, SCREENS, USUAL_TERMS, Catalogue
from urbanloom.routing.assets.placed import NO_ASSETS, Assets, price_links
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.lines import point_at, share_at

MAX_GAP_M = 30.0
_BIT_M = 5.0
_SLIVER_M = 1.0


@dataclass(frozen=True)
class Drawing:
    table: Table
    lines: Objects  # In the graph's CRS.
    asset: Objects  # "" where the planner left the choice open.

    def only(self, kept: Bools) -> "Drawing":
        return Drawing(self.table.rows(kept), self.lines[kept], self.asset[kept])

    def numbers(self, column: str) -> Floats:
        return (
            self.table.numbers(column)
            if self.table.find(column)
            else np.full(len(self.table), np.nan)
        )

    def rise_m(self) -> Floats:
        column = self.table.find("rise_m") or self.table.find_quantity("rise")
        if not column:
            return np.full(len(self.table), np.nan)
        return self.table.quantity(column, Quantity("a rise", "m", -1000, 1000), is_main=False)

    def text(self, *columns: str) -> Objects:
        column = self.table.find(*columns)
        return np.asarray(
            self.table.text(column) if column else [""] * len(self.table), dtype=object
        )


def read_drawing(
    source: Source, streets: Streets, *, other_assets: tuple[str, ...] = ()
) -> Drawing:
    features = read_features(source).require("lines")
    table, lines = features.table, shapely.force_2d(features.to(streets.crs))
    lines = np.where(shapely.get_type_id(lines) == 1, lines, shapely.line_merge(lines))
    if (broken := shapely.get_type_id(lines) != 1).any():
        raise table.error(int(broken.argmax()), "an asset must be one unbroken line.")
    if (far := ~np.isfinite(shapely.length(lines))).any():
        raise table.error(int(far.argmax()), "it lies nowhere near the streets. Is the crs right?")
    prices = [name for name in map(str, table.frame) if re.match(r"(?i)price(?![a-z])", name)]
    if prices and not table.find("price_eur"):
        raise source.error(
            f"its column {prices[0]} is not read, since prices are in euros. Convert it to a column "
            f'price_eur, or if it is in euros, give columns = {{ price_eur = "{prices[0]}" }}.',
        )
    names = (
        pd.Series(Drawing(table, lines, lines).text("asset"))
        .str.lower()
        .str.replace(r"[ -]+", "_", regex=True)
    )
    known = [*USUAL_TERMS, *other_assets]
    if (unknown := ~names.isin([*known, ""])).any():
        name = names[position := int(unknown.argmax())]
        raise table.error(position, f"'{name}' is not a known asset. {suggest(name, known)}")
    return Drawing(table, lines, names.to_numpy(dtype=object))


def read_assets(
    source: Source,
    streets: Streets,
    catalogue: Catalogue,
    *,
    beside: Assets = NO_ASSETS,
    choose: bool = False,
) -> Assets:
    """Assets that can all stand together, and `beside` some that exist."""
    drawing = read_drawing(source, streets)
    if len(set(drawing.text("plan"))) > 1:
        raise source.error("it holds several plans. Pick one with keep = { plan = [7] }.")
    assets, line = place(drawing, streets, catalogue, choose=choose)
    standing = pd.DataFrame({"plan": 0, "asset": range(len(assets)), "line": line})
    refuse_overlaps(drawing, streets, assets, standing, beside)
    return assets


def place(
    drawing: Drawing, streets: Streets, catalogue: Catalogue, *, choose: bool = False
) -> tuple[Assets, Ints]:
    """The drawn assets in their order, and the line of each. With `choose`, a bare line gets each machine that fits."""
    if not choose and (blank := drawing.asset == "").any():
        raise drawing.table.error(
            int(blank.argmax()), f"say what it is, in a column asset. {suggest('', USUAL_TERMS)}"
        )
    parts, lines = [], []
    shapes = _link_shapes(drawing, streets)
    for asset in LINKS:
        wanted = drawing.asset[shapes.index] == asset
        if asset in MACHINES:
            wanted |= (drawing.asset[shapes.index] == "") & catalogue.fits(
                asset, shapes["run_m"], shapes["rise_m"]
            )
        parts.append(price_links(shapes[wanted], asset, catalogue))
        lines.append(shapes.index[wanted].to_numpy())
    for asset in SCREENS:
        if len(chosen := np.flatnonzero(drawing.asset == asset)):
            parts.append(_screens(drawing, chosen, streets, catalogue))
            lines.append(chosen)
    assets, line = Assets.join(parts), np.concatenate(lines)
    if len(unfit := np.setdiff1d(np.arange(len(drawing.lines)), line)):
        raise drawing.table.error(
            int(unfit[0]), "no machine fits its run and rise. Say what it is, in a column asset."
        )
    return _with_quotes(
        _in_order(assets, np.argsort(line, kind="stable")), np.sort(line), drawing, catalogue
    ), np.sort(line)


def refuse_overlaps(
    drawing: Drawing, streets: Streets, assets: Assets, standing: pd.DataFrame, existing: Assets
) -> None:
    """Two screens of a kind on one stretch would count twice.

    `standing` has a row for each asset of each plan, with the columns plan, asset and line.
    """
    own, old = (
        part.cover.assign(kind=part.table["asset"].array[part.cover["asset"]])
        for part in (assets, existing)
    )
    cover = pd.concat(
        [
            standing.merge(own, on="asset"),
            standing[["plan"]].drop_duplicates().merge(old, how="cross"),
        ]
    )
    cover = cover.sort_values(["plan", "kind", "row", "start"], ignore_index=True)
    stretch = cover.groupby(["plan", "kind", "row"]).ngroup()
    reached = cover["stop"].groupby(stretch).cummax().groupby(stretch).shift()
    twice_m = (np.minimum(reached, cover["stop"]) - cover["start"]) * streets["length_m"][
        cover["row"]
    ]
    if (twice := twice_m > _SLIVER_M).any():
        line = int(cover["line"][stretch == stretch[twice].iloc[0]].max())
        raise drawing.table.error(line, "it overlaps another of its kind. Draw each stretch once.")


def _link_shapes(drawing: Drawing, streets: Streets) -> pd.DataFrame:
    chosen = np.flatnonzero(~np.isin(drawing.asset, list(SCREENS)))
    lines = drawing.lines[chosen]
    (start, start_gap_m), (end, end_gap_m) = (
        streets.snap(shapely.get_point(lines, index)) for index in (0, -1)
    )
    if (far := np.maximum(start_gap_m, end_gap_m) > MAX_GAP_M).any():
        raise drawing.table.error(
            int(chosen[far][0]), f"both ends must lie within {MAX_GAP_M:.0f} m of a street."
        )
    given_m, ground_m = drawing.rise_m()[chosen], streets.height_m(end) - streets.height_m(start)
    # A rise is given as a size: the ground says which end is the top.
    rise_m = np.where(np.isnan(given_m), ground_m, np.abs(given_m) * np.where(ground_m < 0, -1, 1))
    if (unknown := np.isnan(rise_m)).any():
        raise drawing.table.error(
            int(chosen[unknown][0]), "the graph has no heights there. Give a column rise_m."
        )
    shapes = {
        "geometry": lines,
        "street": _street_beside(lines, streets),
        "run_m": shapely.length(lines),
        "rise_m": rise_m,
        "rise_from": np.where(np.isnan(given_m), "terrain", "given"),
        "approach_m": start_gap_m + end_gap_m,
    }
    spots = {"start_row": start.row, "start_at": start.at, "end_row": end.row, "end_at": end.at}
    return pd.DataFrame(shapes | spots, index=chosen)


def _screens(drawing: Drawing, chosen: Ints, streets: Streets, catalogue: Catalogue) -> Assets:
    """Each short bit of a line covers the stretch of the nearest street that lies beside it."""
    asset, lines = drawing.asset[chosen[0]], drawing.lines[chosen]
    if SCREENS[asset] not in streets.exposures:
        raise drawing.table.error(
            int(chosen[0]),
            f"the graph has no {SCREENS[asset]} for it to lessen. Add that with graph.Annotate.",
        )
    if (endless := shapely.length(lines) > streets["length_m"].sum()).any():
        raise drawing.table.error(
            int(chosen[endless][0]), "it is longer than all the streets together."
        )
    line, starts, stops = _bits(lines, streets)
    spots, gap_m = streets.snap(shapely.points((starts + stops) / 2), ~streets.is_second_twin)
    if (far := gap_m > MAX_GAP_M).any():
        raise drawing.table.error(
            int(chosen[line[far][0]]), f"it must run within {MAX_GAP_M:.0f} m of a street."
        )
    ends = [share_at(streets.lines[spots.row], shapely.points(xy)) for xy in (starts, stops)]
    beside = pd.DataFrame(
        {"asset": line, "row": spots.row, "start": np.minimum(*ends), "stop": np.maximum(*ends)}
    )
    beside = beside[beside["stop"] > beside["start"]]
    cover = beside.groupby(["asset", "row"], as_index=False).agg({"start": "min", "stop": "max"})
    fixed_eur, per_m_eur = catalogue.prices(asset)
    street = _street_beside(lines, streets)
    table = {"asset": asset, "street": street, "geometry": lines, "length_m": shapely.length(lines)}
    return Assets.of(pd.DataFrame(table | {"fixed_eur": fixed_eur, "per_m_eur": per_m_eur}), cover)


def _street_beside(lines: Objects, streets: Streets) -> Objects:
    return streets.text("name", streets.snap(shapely.points(point_at(lines, 0.5)))[0].row)


def _bits(lines: Objects, streets: Streets) -> tuple[Ints, Floats, Floats]:
    """Each bit's line and its two ends. Lines are also cut opposite each node, so no bit lies beside two rows."""
    corners, of_corner = shapely.get_coordinates(
        shapely.segmentize(lines, _BIT_M), return_index=True
    )
    nodes = shapely.points(streets.node_xy)
    of_node, node = shapely.STRtree(nodes).query(lines, "dwithin", distance=MAX_GAP_M)
    line = np.concatenate([of_corner, of_node])
    along_m = shapely.line_locate_point(
        lines[line], np.concatenate([shapely.points(corners), nodes[node]])
    )
    # The end of a ring is located at its start, so each line's length is added too.
    line, along_m = (
        np.append(line, np.arange(len(lines))),
        np.append(along_m, shapely.length(lines)),
    )
    order = np.lexsort((along_m, line))
    line, along_m = line[order], along_m[order]
    xy = shapely.get_coordinates(shapely.line_interpolate_point(lines[line], along_m))
    bit = np.flatnonzero((np.diff(line) == 0) & (np.diff(along_m) > 1e-7))
    return line[bit], xy[bit], xy[bit + 1]


def _in_order(assets: Assets, order: Ints) -> Assets:
    cover = assets.cover.assign(asset=np.argsort(order)[assets.cover["asset"]])
    return Assets(assets.table.iloc[order].reset_index(drop=True), cover)


def _with_quotes(assets: Assets, line: Ints, drawing: Drawing, catalogue: Catalogue) -> Assets:
    """A line's own name and price stand before the catalogue's."""
    table, price_eur, name = (
        assets.table.copy(),
        drawing.numbers("price_eur"),
        drawing.text("name")[line],
    )
    if (negative := price_eur < 0).any():
        raise drawing.table.error(int(negative.argmax()), "price_eur cannot be negative.")
    for asset in USUAL_TERMS:
        quoted = (table["asset"] == asset) & ~np.isnan(price_eur[line])
        table.loc[quoted, "fixed_eur"], table.loc[quoted, "per_m_eur"] = catalogue.prices(
            asset, price_eur[line][quoted]
        )
    return Assets(table.assign(street=np.where(name != "", name, table["street"])), assets.cover)
