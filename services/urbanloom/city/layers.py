"""A stack of named layers on one grid: land cover, terrain, people, or any other quantity."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from affine import Affine
from pyproj import CRS
from rasterio.windows import Window

from urbanloom.arrays import Bools, Floats
from urbanloom.city.cover import Classes
from urbanloom.formats.gaps import filled
from urbanloom.formats.writers import write_arrays
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid

# The unit of a layer that holds a share of each cell, from 0 to 1.
SHARE = "share"


@dataclass(frozen=True, eq=False)
class Layer:
    """One quantity over a grid. Beyond the ground that it covers, it is unknown and not zero.

    Attributes:
        values: Rows by columns. An unknown cell is NaN, unless it is among the `stand_ins`.
        unit: Such as "m" or SHARE. It is empty where the file did not say.
        stand_ins: The unknown cells that were given a value, for a model that cannot take NaN.
    """

    values: Floats
    unit: str = ""
    stand_ins: Bools | None = None

    @property
    def known(self) -> Bools:
        """The cells that the layer covers."""
        has_value = np.isfinite(self.values)
        if self.stand_ins is None:
            return has_value
        return has_value & ~self.stand_ins

    def filled(self, value: float | None = None) -> "Layer":
        """Give the unknown cells a stand-in: this value, or else that of the nearest known cell."""
        is_gap = np.isnan(self.values)
        if not is_gap.any():
            return self
        values = filled(self.values) if value is None else np.where(is_gap, value, self.values)
        return Layer(values, self.unit, ~self.known)


@dataclass(frozen=True, eq=False)
class LayerStack:
    """Named layers on one grid. They keep their order, also when they are stored.

    Attributes:
        grid: Where the cells lie.
        layers: Each has the grid's shape.
        classes: The layers that are shares of land cover, each with its codes in the source map.
    """

    grid: Grid
    layers: Mapping[str, Layer]
    classes: Classes = field(default_factory=dict)

    @property
    def values(self) -> dict[str, Floats]:
        """Each layer's values by name."""
        return {name: layer.values for name, layer in self.layers.items()}

    @cached_property
    def known(self) -> Bools:
        """The cells that every layer covers."""
        is_known = np.ones(self.grid.shape, bool)
        for layer in self.layers.values():
            is_known &= layer.known
        return is_known

    @property
    def lonlat(self) -> Floats:
        """The longitude and the latitude of the grid's middle."""
        middle = self.grid.corners.mean(axis=0, keepdims=True)
        return np.asarray(project(middle, self.grid.crs, WGS84)[0])

    def with_values(self, values: Mapping[str, Floats]) -> "LayerStack":
        """The stack with new values for some of its layers, which keep their units."""
        changed = {name: replace(self.layers[name], values=new) for name, new in values.items()}
        return replace(self, layers={**self.layers, **changed})

    def filled(self) -> "LayerStack":
        """The stack without NaN. A class stands in as 0, and any other layer as its nearest value.

        The cells that were unknown stay out of `known`.
        """
        layers = {}
        for name, layer in self.layers.items():
            layers[name] = layer.filled(0) if name in self.classes else layer.filled()
        return replace(self, layers=layers)

    def part(self, window: Window) -> "LayerStack":
        """The cells of a window within the grid. They share their memory with this stack."""
        cells = window.toslices()
        layers = {}
        for name, layer in self.layers.items():
            stand_ins = None if layer.stand_ins is None else layer.stand_ins[cells]
            layers[name] = Layer(layer.values[cells], layer.unit, stand_ins)
        return LayerStack(self.grid.part(window), layers, self.classes)


def write_stack(stack: LayerStack, folder: Path, *, packed: bool = False) -> None:
    """Write layers.json and layers.npz into a folder. A `packed` stack is smaller but slower."""
    description = {
        "transform": stack.grid.transform[:6],
        "crs": stack.grid.crs.to_wkt(),
        "shape": stack.grid.shape,
        "units": {name: layer.unit for name, layer in stack.layers.items()},
        "classes": {name: list(codes) for name, codes in stack.classes.items()},
    }
    (folder / "layers.json").write_text(json.dumps(description, indent=2) + "\n")

    # The arrays are numbered, since a layer's name may not be a valid name for a file.
    arrays: dict[str, Floats | Bools] = {}
    for number, layer in enumerate(stack.layers.values()):
        arrays[f"values_{number}"] = layer.values
        if layer.stand_ins is not None:
            arrays[f"stand_ins_{number}"] = layer.stand_ins
    write_arrays(arrays, folder / "layers", packed=packed)


def open_stack(folder: Path) -> LayerStack:
    """Read what `write_stack` wrote."""
    description = json.loads((folder / "layers.json").read_bytes())
    rows, columns = description["shape"]
    crs = CRS.from_wkt(description["crs"])
    grid = Grid(Affine(*description["transform"]), crs, (rows, columns))

    layers = {}
    with np.load(folder / "layers.npz") as arrays:
        for number, (name, unit) in enumerate(description["units"].items()):
            stand_ins = arrays.get(f"stand_ins_{number}")
            layers[name] = Layer(arrays[f"values_{number}"], unit, stand_ins)
    return LayerStack(grid, layers, description["classes"])
