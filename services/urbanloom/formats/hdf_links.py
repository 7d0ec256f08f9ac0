"""HDF files can keep their values in other files, which a reader would then open on the server."""

import struct
from pathlib import Path

_SPECIAL_MASK, _SPECIAL_TAG, _EXTERNAL = 0xC000, 0x4000, b"\0\2"


def hdf5_points_elsewhere(path: Path) -> bool:
    """NetCDF 4 is HDF5. The older NetCDF cannot point."""
    import h5py

    def points(name: str, link: object) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return True
        return (
            isinstance(item := file[name], h5py.Dataset) and bool(item.external or item.is_virtual)
        ) or None

    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return bool(file.visititems_links(points))


def hdf4_points_elsewhere(path: Path) -> bool:
    """Follows the blocks that list the file's elements. A special element begins with its kind."""
    block, seen = 4, {0}
    with path.open("rb") as file:
        while block not in seen:
            seen.add(block)
            file.seek(block)
            count, block = struct.unpack(">HI", file.read(6))
            for tag, _, offset, _ in struct.iter_unpack(">HHII", file.read(12 * count)):
                if tag & _SPECIAL_MASK == _SPECIAL_TAG:
                    file.seek(offset)
                    if file.read(2) == _EXTERNAL:
                        return True
    return False
