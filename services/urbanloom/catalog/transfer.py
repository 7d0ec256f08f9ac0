"""Uploads and downloads, a piece at a time."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from urbanloom.errors import InputError
from urbanloom.runtime.store import Store
from urbanloom.runtime.tasks import to_the_end
from urbanloom.schema.artifacts import is_folder, path_inside, require_uploadable
from urbanloom.v1.catalog_pb2 import CatalogServiceDownloadResponse, CatalogServiceUploadRequest
from urbanloom.v1.common_pb2 import Artifact


async def receive(
    store: Store,
    first: CatalogServiceUploadRequest,
    rest: AsyncIterator[CatalogServiceUploadRequest],
) -> Artifact:
    """Store an upload once it is whole. One that is cut off leaves nothing."""
    given_path = (first.filename or first.name).replace("\\", "/")
    filename = given_path.rpartition("/")[2] or "upload"
    with tempfile.TemporaryDirectory(prefix="upload-") as scratch:
        root = Path(scratch, "upload")
        target = root
        piece: CatalogServiceUploadRequest | None = first
        size = 0
        files = set()
        while piece is not None:
            if piece.path:
                target = path_inside(root, piece.path)
                files.add(target)
            size += len(piece.data)
            require_uploadable(size, len(files))
            if piece.data or piece.path:
                await to_the_end(_append, target, piece)
            piece = await anext(rest, None)
        if not await asyncio.to_thread(root.exists):
            raise InputError(f"{filename} is empty.")
        return await to_the_end(store.add, root, filename)


async def send(store: Store, artifact: Artifact) -> AsyncIterator[CatalogServiceDownloadResponse]:
    """An artifact's description, and then the pieces of each of its files."""
    yield CatalogServiceDownloadResponse(artifact=artifact)
    files = {"": artifact.id}
    if is_folder(artifact.id):
        files = await asyncio.to_thread(store.members, artifact.id)

    for path, file_id in files.items():
        chunks = store.chunks(file_id)
        # Each file gets at least one piece, so that an empty one arrives too.
        data = await asyncio.to_thread(next, chunks, b"")
        yield CatalogServiceDownloadResponse(path=path, data=data)
        while data := await asyncio.to_thread(next, chunks, b""):
            yield CatalogServiceDownloadResponse(path=path, data=data)


def _append(target: Path, piece: CatalogServiceUploadRequest) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("ab") as file:
            file.write(piece.data)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(
            f"The upload has both a file and a folder on the way to '{piece.path}'."
        ) from None
