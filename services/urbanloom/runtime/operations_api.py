"""google.longrunning.Operations, which every replica answers."""

import asyncio
from itertools import islice
from typing import Any

from google.longrunning import operations_pb2
from google.protobuf.empty_pb2 import Empty

from urbanloom.errors import InputError, suggest
from urbanloom.runtime.operation_index import OperationIndex, Summary, summary_of
from urbanloom.runtime.operations import Operations
from urbanloom.runtime.rpc import Call

_FILTER_KEYS = ("study", "step", "method", "parent", "state")
_PAGE_SIZE = 100
_READ_AT_ONCE = 20
_PAGE_BYTES = 3_000_000


class OperationsApi:
    def __init__(self, operations: Operations, index: OperationIndex) -> None:
        self._index = index
        self._operations = operations

    async def get_operation(self, request: Any, _: Call) -> Any:
        record = await self._operations.read(request.name)
        return self._operations.show(record, request.name)

    async def wait_operation(self, request: Any, _: Call) -> Any:
        timeout_s = request.timeout.ToNanoseconds() / 1e9 if request.HasField("timeout") else None
        record = await self._operations.wait(request.name, timeout_s)
        return self._operations.show(record, request.name)

    async def cancel_operation(self, request: Any, _: Call) -> Empty:
        record = await self._operations.cancel(request.name, "A client cancelled it.")
        self._operations.show(record, request.name)  # This raises if there is no such operation.
        return Empty()

    async def list_operations(self, request: Any, _: Call) -> Any:
        """Oldest first. The filter is terms such as `study=porto state=failed`."""
        wanted = _parse_filter(request.filter)
        page = operations_pb2.ListOperationsResponse()
        page_bytes = 0
        page_size = request.page_size if request.page_size > 0 else _PAGE_SIZE
        after = page_start(request.page_token)
        matches = (
            (name, summary.created_at_sequence)
            for name, summary in (await self._index.summaries()).items()
            if summary.created_at_sequence > after and _matches(summary, wanted)
        )
        while batch := list(islice(matches, min(page_size, _READ_AT_ONCE))):
            records = await asyncio.gather(*(self._operations.read(name) for name, _ in batch))
            for (name, sequence), record in zip(batch, records, strict=True):
                if not record.version:
                    self._index.discard(name)
                # Its state may have changed since the index was read.
                elif _matches(summary_of(record, sequence), wanted):
                    page.operations.append(self._operations.show(record))
                    page_bytes += page.operations[-1].ByteSize()
                if len(page.operations) >= page_size or page_bytes > _PAGE_BYTES:
                    page.next_page_token = str(sequence)
                    return page
        return page


def page_start(token: str) -> int:
    """The sequence number that a page token stands for."""
    if token and not token.isdecimal():
        raise InputError(
            f"'{token}' is not a page token. Give the next_page_token of the page before."
        )
    return int(token or 0)


def _parse_filter(text: str) -> dict[str, str]:
    terms = [term.partition("=") for term in text.split() if term != "AND"]
    for key, equals, _ in terms:
        if not equals or key not in _FILTER_KEYS:
            raise InputError(
                f"A filter is terms such as study=porto, not '{key}'. {suggest(key, _FILTER_KEYS)}"
            )
    return {key: value.strip('"') for key, _, value in terms}


def _matches(summary: Summary, wanted: dict[str, str]) -> bool:
    return all(getattr(summary, key) == value for key, value in wanted.items())
