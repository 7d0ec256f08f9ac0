"""HDF files can keep their values in other files, which a reader would then open on the server."""

import struct
from pathlib import Path

_HDF4_FIRST_BLOCK = 4
# A block begins with its number of elements and the offset of the next block, or 0.
_HDF4_BLOCK = struct.Struct(">HI")
# An element has a tag, a reference number, an offset and a length.
_HDF4_ELEMENT = struct.Struct(">HHII")
_SPECIAL_MASK = 0xC000
_SPECIAL_TAG = 0x4000
# The data of a special element begins with its kind, and this kind lies in another file.
_EXTERNAL = b"\0\2"


def hdf5_points_elsewhere(path: Path) -> bool:
    """Whether a NetCDF file refers to another. Only NetCDF 4, which is HDF5, can do so."""
    import h5py

    def points_elsewhere(name: str, link: object) -> bool | None:
        """h5py goes on visiting only while it gets None."""
        if not isinstance(link, h5py.HardLink):
            return True
        item = file[name]
        if isinstance(item, h5py.Dataset) and (item.external or item.is_virtual):
            return True
        return None

    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return bool(file.visititems_links(points_elsewhere))


def hdf4_points_elsewhere(path: Path) -> bool:
    """Whether an HDF4 file has an external element in any of the blocks that list them."""
    block = _HDF4_FIRST_BLOCK
    seen = {0}
    with path.open("rb") as file:
        while block not in seen:
            seen.add(block)
            file.seek(block)
            count, block = _HDF4_BLOCK.unpack(file.read(_HDF4_BLOCK.size))
            elements = file.read(_HDF4_ELEMENT.size * count)
            for tag, _, offset, _ in _HDF4_ELEMENT.iter_unpack(elements):
                if tag & _SPECIAL_MASK == _SPECIAL_TAG:
                    file.seek(offset)
                    if file.read(len(_EXTERNAL)) == _EXTERNAL:
                        return True
    return False
