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
class Tally:
    trashed: int
    restored: int
    deleted: int


def clean_up(store: Store, in_use: Iterable[str], *, keep_since: datetime, now: datetime) -> Tally:
    """Keep the artifacts `in_use`, the pinned, those stored since `keep_since`, and all that they were made from."""
    stored, in_trash, markers = (
        store.list(BYTES),
        store.list(f"{TRASH}/{BYTES}"),
        store.list(_MARKERS),
    )
    recent = (key for key, time in stored.items() if time >= keep_since)
    kept = _with_all_they_refer_to(store, {*in_use, *recent, *store.list(PINNED)})
    restored, trashed = in_trash.keys() & kept, stored.keys() - kept
    expired = {
        key for key in in_trash.keys() - trashed if now - markers.get(key, now) >= TIME_IN_TRASH
    }
    for artifact_id in restored:
        store.restore(artifact_id)
    for artifact_id in expired:  # With the copies that restoring leaves in a bucket.
        for area in (RECORDS, BYTES):
            store.delete(f"{TRASH}/{area}/{artifact_id}")
    for artifact_id in markers.keys() - (in_trash.keys() - expired):
        store.delete(f"{_MARKERS}/{artifact_id}")
    for artifact_id in trashed:
        store.write(f"{_MARKERS}/{artifact_id}", b"")
        store.trash(artifact_id)
    _forget_old_work(store, kept, keep_since)
    store.remove_unfinished_writes(before=now - TIME_IN_TRASH)
    return Tally(len(trashed), len(restored - stored.keys()), len(expired - kept))


def _with_all_they_refer_to(store: Store, roots: set[str]) -> set[str]:
    found: set[str] = set()
    while roots:
        found.add(artifact_id := roots.pop())
        key = f"{RECORDS}/{artifact_id}"
        if content := store.read(key) or store.read(f"{TRASH}/{key}"):
            members = store.members(artifact_id).values() if is_folder(artifact_id) else ()
            roots |= {*ArtifactRecord.FromString(content).provenance.inputs, *members} - found
    return found


def _forget_old_work(store: Store, kept: set[str], keep_since: datetime) -> None:
    """Drop abandoned checkpoints, and old results unless they still save making a kept artifact again."""
    for key, time in store.list(CHECKPOINTS).items():
        if time < keep_since - TIME_IN_TRASH:
            store.delete(f"{CHECKPOINTS}/{key}")
    for key, time in store.list(RESULTS).items():
        if time < keep_since and not ids_in(store.read(f"{RESULTS}/{key}") or b"") & kept:
            store.delete(f"{RESULTS}/{key}")
