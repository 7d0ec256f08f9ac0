"""Binds async functions to gRPC methods, with tokens, request checks, errors and metrics."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from functools import cache
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from urbanloom.errors import CancelledError, UrbanloomError
from urbanloom.runtime import metrics
from urbanloom.runtime.access import READER, WRITER, Tokens, only_reads
from urbanloom.runtime.logs import current_trace
from urbanloom.schema.requests import check
from urbanloom.schema.services import snake_case
from urbanloom.schema.status import DETAILS_KEY, to_status

log = logging.getLogger(__name__)
Call = grpc.aio.ServicerContext[Any, Any]
_TRACEPARENT = re.compile("[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_STATUS_CODES = {code.value[0]: code for code in grpc.StatusCode}


def bind(
    service: ServiceDescriptor, answer_for: Callable[[str], Any], tokens: Tokens | None
) -> grpc.GenericRpcHandler:
    """The gRPC handler of a service.

    Args:
        service: Its descriptor.
        answer_for: Gives the function for a method's name in snake case, or None to leave it out.
        tokens: Who may call, or None for anyone.
    """
    answers = {method: answer_for(snake_case(method.name)) for method in service.methods}
    handlers = {
        method.name: _handler(method, answer, tokens)
        for method, answer in answers.items()
        if answer
    }
    return grpc.method_handlers_generic_handler(service.full_name, handlers)


async def whole(stream: AsyncIterator[Any], call: Call) -> AsyncIterator[Any]:
    """A client's stream, which raises CancelledError at its end if it was cut off.

    Such a stream ends like any other, and only sending to the client shows the difference.
    """
    async for request in stream:
        yield request
    await send_headers(call)


async def send_headers(call: Call, *headers: tuple[str, str]) -> None:
    """Raises CancelledError if the client has left."""
    try:
        await call.send_initial_metadata(headers)
    except grpc.aio.InternalError as error:
        raise CancelledError("The stream was cut off.") from error


async def _send(response: Any, call: Call) -> None:
    try:
        await call.write(response)
    except grpc.aio.InternalError as error:
        raise CancelledError("The client has left.") from error


def _handler(
    method: MethodDescriptor, answer: Any, tokens: Tokens | None
) -> "grpc.RpcMethodHandler[Any, Any]":
    needs = READER if only_reads(method) else WRITER

    def admit(call: Call) -> None:
        if tokens:
            tokens.admit(needs, iter(call.invocation_metadata() or ()))
        if needs == WRITER:
            headers: dict[str, Any] = dict(iter(call.invocation_metadata() or ()))
            trace = headers.get("traceparent", "")
            current_trace.set(trace if _TRACEPARENT.fullmatch(trace) else "")

    outcomes = _Outcomes(method)

    async def respond_once(request: Any, call: Call) -> Any:
        began = time.monotonic()
        try:
            admit(call)
            if not method.client_streaming:
                check(request)
            response = await answer(request, call)
        except BaseException as error:
            await outcomes.failed(error, call, began)
            raise
        outcomes.count(grpc.StatusCode.OK, began)
        return response

    async def respond_in_pieces(request: Any, call: Call) -> None:
        began = time.monotonic()
        try:
            admit(call)
            check(request)
            async with aclosing(answer(request, call)) as responses:
                async for response in responses:
                    await _send(response, call)
        except BaseException as error:
            await outcomes.failed(error, call, began)
            raise
        outcomes.count(grpc.StatusCode.OK, began)

    codecs = (
        GetMessageClass(method.input_type).FromString,
        lambda response: response.SerializeToString(),
    )
    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(respond_in_pieces, *codecs)
    if method.client_streaming:
        return grpc.stream_unary_rpc_method_handler(respond_once, *codecs)
    return grpc.unary_unary_rpc_method_handler(respond_once, *codecs)


class _Outcomes:
    """Counts a method's calls, and turns its errors into statuses."""

    def __init__(self, method: MethodDescriptor) -> None:
        self._name = method.full_name
        self._calls = cache(lambda code: metrics.REQUESTS.labels(self._name, code.name))
        self._seconds = cache(lambda: metrics.REQUEST_SECONDS.labels(self._name))

    def count(self, code: grpc.StatusCode, began: float) -> None:
        self._calls(code).inc()
        self._seconds().observe(time.monotonic() - began)

    async def failed(self, error: BaseException, call: Call, began: float) -> None:
        if not isinstance(error, Exception):
            self.count(grpc.StatusCode.CANCELLED, began)
            return
        if not isinstance(error, UrbanloomError):
            log.exception("%s failed", self._name)
        status = to_status(error)
        code = _STATUS_CODES[status.code]
        self.count(code, began)
        if isinstance(error.__cause__, grpc.aio.InternalError):
            raise asyncio.CancelledError  # The client has left, so there is nobody to tell.
        await call.abort(code, status.message, ((DETAILS_KEY, status.SerializeToString()),))
