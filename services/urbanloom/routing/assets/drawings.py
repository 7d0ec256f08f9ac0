"""Assets that a planner has drawn as lines: plans, candidates, or what exists but is not mapped."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.errors import some, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity
from urbanloom.routing.assets.catalogue import DEFAULT_TERMS, LINKS, MACHINES, SCREENS, Catalogue
from urbanloom.routing.assets.placed import NO_ASSETS, Assets, price_links, street_columns
from urbanloom.routing.assets.snapping import (
    MAX_GAP_M,
    first_overlap,
    snap_link_ends,
    snap_to_streets,
    stretches_beside,
)
from urbanloom.routing.walking.costs import WALKERS, Walker
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.lines import point_at

_RISE = Quantity("a rise", "m", -1000, 1000)
_PRICE_COLUMN = re.compile(r"(?i)price(?![a-z])")


@dataclass(frozen=True)
class Drawing:
    """A layer of drawn assets, not yet placed on the streets.

    Attributes:
        table: The layer's columns.
        lines: In the graph's CRS.
        asset: Each line's kind, or "" where the planner left the choice open.
    """

    table: Table
    lines: Objects
    asset: Objects

    def only(self, kept: Bools) -> "Drawing":
        return Drawing(self.table.rows(kept), self.lines[kept], self.asset[kept])

    def numbers(self, column: str) -> Floats:
        """An optional column of numbers, with NaN where there is none."""
        if not self.table.find(column):
            return np.full(len(self.table), np.nan)
        return self.table.numbers(column)

    def text(self, column: str) -> Objects:
        """An optional column of text, with "" where there is none."""
        return _optional_text(self.table, column)

    def rise_m(self) -> Floats:
        """The rises that the planner gave, in metres, with NaN where there is none."""
        column = self.table.find("rise_m") or self.table.find_quantity("rise")
        if not column:
            return np.full(len(self.table), np.nan)
        return self.table.quantity(column, _RISE, is_main=False)

    def refuse(self, positions: Ints, problem: str) -> None:
        """Raises an error that names the first of some lines, if there are any."""
        if len(positions):
            raise self.table.error(int(positions[0]), problem)

    def require_one_plan(self) -> None:
        """Refuses a layer of several plans, which are alternatives and cannot all be built."""
        plans = pd.unique(self.text("plan"))
        if len(plans) > 1:
            example = plans[0] if plans[0].isdigit() else f'"{plans[0]}"'
            raise self.table.source.error(
                f"it holds several plans ({some(plans)}). "
                f"Pick one, such as with keep = {{ plan = [{example}] }}."
            )


def read_drawing(
    source: Source, streets: Streets, *, other_assets: tuple[str, ...] = ()
) -> Drawing:
    """Reads a layer of drawn assets.

    Args:
        source: Lines, with optional columns asset, plan, name, rise_m and price_eur.
        streets: The graph, whose CRS the lines are projected to.
        other_assets: Kinds to accept beside the catalogue's.

    Returns:
        The drawing.
    """
    features = read_features(source).require("lines")
    table = features.table
    lines = shapely.force_2d(features.to(streets.crs))
    lines = np.where(_is_one_line(lines), lines, shapely.line_merge(lines))
    kinds = pd.Series(_optional_text(table, "asset"))
    kinds = kinds.str.lower().str.replace(r"[ -]+", "_", regex=True)
    drawing = Drawing(table, lines, kinds.to_numpy(dtype=object))

    broken = np.flatnonzero(~_is_one_line(lines))
    drawing.refuse(broken, "an asset must be one unbroken line.")
    far_away = np.flatnonzero(~np.isfinite(shapely.length(lines)))
    drawing.refuse(far_away, "it lies nowhere near the streets. Is the crs right?")

    prices = [name for name in map(str, table.frame) if _PRICE_COLUMN.match(name)]
    if prices and not table.find("price_eur"):
        raise source.error(
            f"its column {prices[0]} is not read, since prices are in euros. "
            "Convert it to a column price_eur, or if it is in euros, "
            f'give columns = {{ price_eur = "{prices[0]}" }}.'
        )

    known = [*DEFAULT_TERMS, *other_assets]
    unknown = np.flatnonzero(~kinds.isin([*known, ""]))
    if len(unknown):
        kind = drawing.asset[unknown[0]]
        drawing.refuse(unknown, f"'{kind}' is not a known asset. {suggest(kind, known)}")
    return drawing


def read_assets(
    source: Source,
    streets: Streets,
    catalogue: Catalogue,
    walker: Walker = WALKERS["older"],
    *,
    beside: Assets = NO_ASSETS,
    choose: bool = False,
) -> Assets:
    """Reads assets that can all stand together, and places them on the streets.

    Args:
        source: The lines of one plan. See `read_drawing`.
        streets: The graph.
        catalogue: Prices, and the shapes that each machine suits.
        walker: The ends of a link join streets that this walker can use.
        beside: Assets that stand already, whose screens the new ones must not overlap.
        choose: Whether a line without a kind becomes each machine that fits it.

    Returns:
        The assets, in the order of their lines.
    """
    drawing = read_drawing(source, streets)
    drawing.require_one_plan()
    assets, line = place(drawing, streets, catalogue, walker, choose=choose)
    members = pd.DataFrame({"plan": 0, "asset": range(len(assets)), "line": line})
    refuse_overlaps(drawing, streets, assets, members, beside)
    return assets


def place(
    drawing: Drawing,
    streets: Streets,
    catalogue: Catalogue,
    walker: Walker,
    *,
    choose: bool = False,
) -> tuple[Assets, Ints]:
    """Places drawn assets on the streets, and prices them.

    Args:
        drawing: The lines.
        streets: The graph.
        catalogue: Prices, and the shapes that each machine suits.
        walker: The ends of a link join streets that this walker can use.
        choose: Whether a line without a kind becomes each machine that fits it.

    Returns:
        The assets in the order of their lines, and the position of each one's line.
    """
    if not choose:
        unnamed = np.flatnonzero(drawing.asset == "")
        drawing.refuse(unnamed, f"say what it is, in a column asset. {suggest('', DEFAULT_TERMS)}")

    parts = []
    lines_of_parts = []
    links = _measure_links(drawing, streets, walker)
    drawn_kind = drawing.asset[links.index]
    for kind in LINKS:
        is_wanted = drawn_kind == kind
        if kind in MACHINES:
            is_wanted |= (drawn_kind == "") & catalogue.fits(kind, links["run_m"], links["rise_m"])
        parts.append(price_links(links[is_wanted], kind, catalogue))
        lines_of_parts.append(links.index[is_wanted].to_numpy())
    for kind in SCREENS:
        chosen = np.flatnonzero(drawing.asset == kind)
        if len(chosen):
            parts.append(_place_screens(drawing, chosen, streets, catalogue))
            lines_of_parts.append(chosen)

    line = np.concatenate(lines_of_parts)
    unplaced = np.setdiff1d(np.arange(len(drawing.lines)), line)
    drawing.refuse(unplaced, "no machine fits its run and rise. Say what it is, in a column asset.")

    order = np.argsort(line, kind="stable")
    assets = Assets.join(parts).in_order(order)
    return _with_names_and_quotes(assets, line[order], drawing, catalogue), line[order]


def refuse_overlaps(
    drawing: Drawing, streets: Streets, assets: Assets, members: pd.DataFrame, existing: Assets
) -> None:
    """Refuses two screens of a kind on one stretch of street, which would count twice.

    Args:
        drawing: The lines, to name in the error.
        streets: The graph.
        assets: The placed assets of all plans.
        members: A row for each asset of each plan, with the columns plan, asset and line.
        existing: Assets that stand under every plan.
    """
    planned = members.merge(assets.cover.assign(kind=assets.cover_kinds), on="asset")
    standing = existing.cover.assign(kind=existing.cover_kinds)
    standing = members[["plan"]].drop_duplicates().merge(standing, how="cross")

    overlap = first_overlap(pd.concat([planned, standing]), streets)
    if overlap is not None:
        line = int(overlap["line"].max())
        raise drawing.table.error(line, "it overlaps another of its kind. Draw each stretch once.")


def _measure_links(drawing: Drawing, streets: Streets, walker: Walker) -> pd.DataFrame:
    """The shape and ends of each line that is no screen, indexed by its position."""
    chosen = np.flatnonzero(~np.isin(drawing.asset, list(SCREENS)))
    lines = drawing.lines[chosen]
    start, start_gap_m = snap_link_ends(shapely.get_point(lines, 0), streets, walker)
    end, end_gap_m = snap_link_ends(shapely.get_point(lines, -1), streets, walker)
    is_far = np.maximum(start_gap_m, end_gap_m) > MAX_GAP_M
    drawing.refuse(chosen[is_far], f"both ends must lie within {MAX_GAP_M:.0f} m of a street.")

    # A rise is given as a size, and the terrain says which end is the top.
    given_m = drawing.rise_m()[chosen]
    terrain_m = streets.height_m(end) - streets.height_m(start)
    direction = np.where(terrain_m < 0, -1, 1)
    rise_m = np.where(np.isnan(given_m), terrain_m, np.abs(given_m) * direction)
    no_rise = chosen[np.isnan(rise_m)]
    drawing.refuse(no_rise, "the graph has no heights there. Give a column rise_m.")

    columns = {
        "geometry": lines,
        **_nearest_street(lines, streets),
        "run_m": shapely.length(lines),
        "rise_m": rise_m,
        "rise_from": np.where(np.isnan(given_m), "terrain", "given"),
        "approach_m": start_gap_m + end_gap_m,
        "start_row": start.row,
        "start_at": start.at,
        "end_row": end.row,
        "end_at": end.at,
    }
    return pd.DataFrame(columns, index=chosen)


def _place_screens(
    drawing: Drawing, chosen: Ints, streets: Streets, catalogue: Catalogue
) -> Assets:
    """Places some lines that are all one kind of screen."""
    kind = drawing.asset[chosen[0]]
    exposure = SCREENS[kind]
    if exposure not in streets.exposures:
        problem = f"the graph has no {exposure} for it to lessen. Add that with graph.Annotate."
        drawing.refuse(chosen, problem)

    lines = drawing.lines[chosen]
    length_m = shapely.length(lines)
    is_endless = length_m > streets["length_m"].sum()
    drawing.refuse(chosen[is_endless], "it is longer than all the streets together.")
    cover, strays = stretches_beside(lines, streets)
    drawing.refuse(chosen[strays], f"it must run within {MAX_GAP_M:.0f} m of a street.")

    fixed_eur, per_m_eur = catalogue.prices(kind)
    columns = {
        "asset": kind,
        **_nearest_street(lines, streets),
        "geometry": lines,
        "length_m": length_m,
        "fixed_eur": fixed_eur,
        "per_m_eur": per_m_eur,
    }
    return Assets.of(pd.DataFrame(columns), cover)


def _with_names_and_quotes(
    assets: Assets, line: Ints, drawing: Drawing, catalogue: Catalogue
) -> Assets:
    """Lets a line's name and price replace the street's name and the catalogue's price."""
    price_eur = drawing.numbers("price_eur")
    drawing.refuse(np.flatnonzero(price_eur < 0), "price_eur cannot be negative.")

    table = assets.table.copy()
    quote_eur = price_eur[line]
    for kind in DEFAULT_TERMS:
        is_quoted = (table["asset"] == kind) & ~np.isnan(quote_eur)
        fixed_eur, per_m_eur = catalogue.prices(kind, quote_eur[is_quoted])
        table.loc[is_quoted, "fixed_eur"] = fixed_eur
        table.loc[is_quoted, "per_m_eur"] = per_m_eur

    name = drawing.text("name")[line]
    table["street"] = np.where(name != "", name, table["street"])
    return Assets(table, assets.cover)


def _nearest_street(lines: Objects, streets: Streets) -> dict[str, Objects]:
    nearest, _ = snap_to_streets(shapely.points(point_at(lines, 0.5)), streets)
    return street_columns(streets, nearest.row)


def _is_one_line(shapes: Objects) -> Bools:
    return np.asarray(shapely.get_type_id(shapes) == shapely.GeometryType.LINESTRING)


def _optional_text(table: Table, name: str) -> Objects:
    column = table.find(name)
    if not column:
        return np.full(len(table), "", dtype=object)
    return np.asarray(table.text(column), dtype=object)
