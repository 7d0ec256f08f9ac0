"""Removing what nothing refers to, in two passes a day apart, so that no race loses a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from urbanloom.runtime.store import BYTES, CHECKPOINTS, PINNED, RECORDS, RESULTS, TRASH, Store
from urbanloom.schema.artifacts import ids_in, is_folder
from urbanloom.v1.runtime_pb2 import ArtifactRecord

TIME_IN_TRASH = timedelta(days=1)
# Moving a file may keep its time, so an empty marker says when it went into the trash.
_MARKERS = f"{TRASH}/since"


@dataclass(frozen=True)
class CleanUpCounts:
    """How many artifacts went into the trash, came back from it, and were deleted for good."""

    trashed: int
    restored: int
    deleted: int


def clean_up(
    store: Store, in_use: Iterable[str], *, keep_since: datetime, now: datetime
) -> CleanUpCounts:
    """Move unused artifacts to the trash, and delete those that have lain there for a day.

    Args:
        store: The store to clean.
        in_use: The ids to keep. Pinned artifacts stay too, and so does whatever a kept one was made
            from.
        keep_since: Artifacts that were stored since this time also stay.
        now: The time by which the trash is judged.
    """
    stored = store.list(BYTES)
    in_trash = store.list(f"{TRASH}/{BYTES}")
    trashed_at = store.list(_MARKERS)
    recent = (key for key, time in stored.items() if time >= keep_since)
    kept = _with_all_they_refer_to(store, {*in_use, *recent, *store.list(PINNED)})

    restored = in_trash.keys() & kept
    trashed = stored.keys() - kept
    expired = {
        key for key in in_trash.keys() - trashed if now - trashed_at.get(key, now) >= TIME_IN_TRASH
    }

    for artifact_id in restored:
        store.restore(artifact_id)
    # This also removes the copies that restoring leaves in a bucket's trash.
    for artifact_id in expired:
        for area in (RECORDS, BYTES):
            store.delete(f"{TRASH}/{area}/{artifact_id}")
    still_in_trash = in_trash.keys() - expired
    for artifact_id in trashed_at.keys() - still_in_trash:
        store.delete(f"{_MARKERS}/{artifact_id}")
    for artifact_id in trashed:
        store.write(f"{_MARKERS}/{artifact_id}", b"")
        store.trash(artifact_id)

    _forget_old_work(store, kept, keep_since)
    store.remove_unfinished_writes(before=now - TIME_IN_TRASH)
    return CleanUpCounts(
        trashed=len(trashed), restored=len(restored - stored.keys()), deleted=len(expired - kept)
    )


def _with_all_they_refer_to(store: Store, roots: set[str]) -> set[str]:
    """Some artifacts, with their inputs and their members at any depth."""
    found: set[str] = set()
    waiting = set(roots)
    while waiting:
        artifact_id = waiting.pop()
        found.add(artifact_id)
        key = f"{RECORDS}/{artifact_id}"
        content = store.read(key) or store.read(f"{TRASH}/{key}")
        if not content:
            continue
        referred = set(ArtifactRecord.FromString(content).provenance.inputs)
        if is_folder(artifact_id):
            referred.update(store.members(artifact_id).values())
        waiting |= referred - found
    return found


def _forget_old_work(store: Store, kept: set[str], keep_since: datetime) -> None:
    """Drop abandoned checkpoints, and old results that name no artifact which is kept."""
    for key, time in store.list(CHECKPOINTS).items():
        if time < keep_since - TIME_IN_TRASH:
            store.delete(f"{CHECKPOINTS}/{key}")
    for key, time in store.list(RESULTS).items():
        if time < keep_since and not ids_in(store.read(f"{RESULTS}/{key}") or b"") & kept:
            store.delete(f"{RESULTS}/{key}")
