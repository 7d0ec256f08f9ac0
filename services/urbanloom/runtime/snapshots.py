"""One stream to a file and back, by JetStream's snapshots."""

import asyncio
import json
import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from nats.aio.msg import Msg
from nats.aio.subscription import Subscription
from nats.errors import Error as NatsError

from urbanloom.errors import UnavailableError
from urbanloom.runtime.bus import Bus

_PIECE_BYTES = 2**17
_PATIENCE_S = 60
_COMPLETE = "204"


class IncompleteSnapshotError(UnavailableError):
    """Part of the snapshot did not arrive. Another try may succeed."""


async def save_snapshot(bus: Bus, stream: str, path: Path) -> Any:
    """Write a stream to a file. Returns its config and state, which restoring needs."""
    inbox = bus.nats.new_inbox()
    pieces = await bus.nats.subscribe(inbox)
    reconnections = bus.nats.stats["reconnects"]
    request = json.dumps({"deliver_subject": inbox}).encode()
    answer = await _ask(bus, f"$JS.API.STREAM.SNAPSHOT.{stream}", request)

    try:
        with path.open("wb") as file:
            numbers = []
            while True:
                piece = await _next_piece(bus, pieces, reconnections)
                if not piece.data:
                    break
                file.write(piece.data)
                if piece.reply:
                    numbers.append(int(piece.reply.rpartition(".")[2]))
                    await piece.respond(b"")
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())
    except (TimeoutError, NatsError) as error:
        raise IncompleteSnapshotError(f"NATS stopped sending the stream {stream}.") from error
    finally:
        await pieces.unsubscribe()

    cause = _cause_of_abort(piece)
    if cause:
        raise IncompleteSnapshotError(f"NATS broke off sending the stream {stream}: {cause}.")
    has_gaps = any(later != earlier + 1 for earlier, later in pairwise(numbers))
    if has_gaps or bus.nats.stats["reconnects"] != reconnections:
        raise IncompleteSnapshotError(f"Part of the stream {stream} was lost on its way from NATS.")
    return {key: answer[key] for key in ("config", "state")}


async def load_snapshot(bus: Bus, stream: str, notes: Any, path: Path, replicas: int) -> Any:
    """Make a stream from a file and from what `save_snapshot` returned. Returns its state."""
    request = {"config": notes["config"] | {"num_replicas": replicas}, "state": notes["state"]}
    answer = await _ask(bus, f"$JS.API.STREAM.RESTORE.{stream}", json.dumps(request).encode())
    subject = answer["deliver_subject"]
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            await _ask(bus, subject, piece)
    restored = await _ask(bus, subject, b"")  # An empty piece ends the snapshot.
    return restored["state"]


async def _next_piece(bus: Bus, pieces: Subscription, reconnections: int) -> Msg:
    """NATS hangs up on a reader that is too slow, and then sends it no more."""
    for _ in range(_PATIENCE_S):
        with suppress(TimeoutError):
            return await pieces.next_msg(timeout=1)
        if bus.nats.stats["reconnects"] != reconnections:
            break
    raise TimeoutError


def _cause_of_abort(last: Msg) -> str:
    """Why a snapshot's last message came early, or "". NATS says so from version 2.10."""
    headers = last.headers or {}
    status = headers.get("Status", _COMPLETE)
    return "" if status == _COMPLETE else f"{status} {headers.get('Description', '')}".strip()


async def _ask(bus: Bus, subject: str, body: bytes) -> Any:
    try:
        reply = await bus.nats.request(subject, body, _PATIENCE_S)
    except (TimeoutError, NatsError) as error:
        raise UnavailableError(
            "NATS does not answer. Check that it runs with JetStream."
        ) from error
    if reply.data.startswith(b"-ERR"):
        raise UnavailableError(f"NATS refused: {reply.data.decode(errors='replace')}.")
    answer = json.loads(reply.data or "{}")
    if "error" in answer:
        raise UnavailableError(f"NATS refused: {answer['error'].get('description')}.")
    return answer
