"""A study's history: its appends in the stream, and the earlier ones in archives."""

from contextlib import aclosing

from urbanloom.runtime import archive
from urbanloom.runtime.bus import STATE
from urbanloom.runtime.platform import Platform
from urbanloom.v1.catalog_pb2 import CatalogServiceListHistoryResponse
from urbanloom.v1.runtime_pb2 import StudyRecord

_PAGE_MOVES = 500


async def history_page(
    platform: Platform, name: str, after: int
) -> CatalogServiceListHistoryResponse:
    """The moves of a study's names that follow a sequence number."""
    appends: dict[int, bytes] = {}
    subject = platform.studies.prefix + name
    async with aclosing(archive.in_stream(platform.bus, STATE, subject, after)) as recent:
        async for entry in recent:
            appends[entry.sequence] = _only_its_moves(entry.body)
    record = await platform.studies.read(name)
    async with aclosing(archive.in_archives(platform.store, record.archive)) as earlier:
        async for entry in earlier:
            if entry.sequence <= after:
                break
            appends[entry.sequence] = entry.body

    page = CatalogServiceListHistoryResponse()
    for sequence in sorted(appends):
        for event in StudyRecord.FromString(appends[sequence]).events:
            data = event.data
            page.moves.add(
                name=data.name, artifact=data.artifact, revision=data.revision, time=event.time
            )
        if len(page.moves) >= _PAGE_MOVES:
            page.next_page_token = str(sequence)
            break
    return page


async def archive_history(platform: Platform, name: str, through: int) -> None:
    """Move a study's appends to the store, up to a sequence number that lies before its latest."""
    records = platform.studies
    subject = records.prefix + name
    await archive.copy_to_store(
        platform, records, name, STATE, subject, through, shorten=_only_its_moves
    )
    await records.forget(name, through)


def _only_its_moves(append: bytes) -> bytes:
    moves = [event for event in StudyRecord.FromString(append).events if event.data.name]
    return StudyRecord(events=moves).SerializeToString()
