"""google.longrunning.Operations, which every replica answers."""

from typing import Any

from google.longrunning import operations_pb2
from google.protobuf.empty_pb2 import Empty

from urbanloom.errors import InputError, suggest
from urbanloom.runtime.operations import Operations
from urbanloom.runtime.rpc import Call
from urbanloom.schema.messages import enum_word
from urbanloom.v1.common_pb2 import OperationMetadata

_FILTER_KEYS = ("study", "step", "method", "parent", "state")
_PAGE_SIZE = 100
_PAGE_BYTES = 3_000_000


class OperationsApi:
    def __init__(self, operations: Operations) -> None:
        self._operations = operations

    async def get_operation(self, request: Any, _: Call) -> Any:
        return self._operations.show(await self._operations.read(request.name), request.name)

    async def wait_operation(self, request: Any, _: Call) -> Any:
        timeout_s = request.timeout.ToNanoseconds() / 1e9 if request.HasField("timeout") else None
        return self._operations.show(await self._operations.wait(request.name, timeout_s), request.name)

    async def cancel_operation(self, request: Any, _: Call) -> Empty:
        self._operations.show(await self._operations.cancel(request.name, "A client cancelled it."), request.name)
        return Empty()

    async def list_operations(self, request: Any, _: Call) -> Any:
        """Oldest first. The filter is terms such as `study=porto state=failed`."""
        wanted = _parse_filter(request.filter)
        page = operations_pb2.ListOperationsResponse()
        page_size = request.page_size if request.page_size > 0 else _PAGE_SIZE
        async for sequence, append in self._operations.records.appends(after=page_start(request.page_token)):
            if append.version == 1:
                record = await self._operations.read(append.name)
                if all(_term(record.metadata, key) == value for key, value in wanted.items()):
                    page.operations.append(self._operations.show(record))
                if len(page.operations) >= page_size or page.ByteSize() > _PAGE_BYTES:
                    page.next_page_token = str(sequence)
                    break
        return page


def page_start(token: str) -> int:
    if token and not token.isdecimal():
        raise InputError(f"'{token}' is not a page token. Give the next_page_token of the page before.")
    return int(token or 0)


def _parse_filter(text: str) -> dict[str, str]:
    terms = [term.partition("=") for term in text.split() if term != "AND"]
    for key, equals, _ in terms:
        if not equals or key not in _FILTER_KEYS:
            raise InputError(f"A filter is terms such as study=porto, not '{key}'. {suggest(key, _FILTER_KEYS)}")
    return {key: value.strip('"') for key, _, value in terms}


def _term(metadata: OperationMetadata, key: str) -> str:
    return enum_word(metadata, key) if key == "state" else str(getattr(metadata, key))
