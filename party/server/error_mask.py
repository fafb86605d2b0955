"""gRPC sends the text of an unexpected error to the caller. That text could hold a path or a label."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from comine.errors import InputError
from party.server.logs import log, trace


@contextmanager
def _kind_only(context: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if context.code() is not None:  # the handler aborted the call on purpose
            raise
        log("call failed", logging.ERROR, detail=str(error) if isinstance(error, InputError) else trace(error))
        disk = isinstance(error, OSError | sqlite3.OperationalError)
        context.abort(grpc.StatusCode.INTERNAL, "the site cannot use its disk" if disk else "an error at the site")


class ErrorMask(grpc.ServerInterceptor):
    """Logs such errors at the site, and tells the caller their kind only."""

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler = continuation(handler_call_details)
        if handler is None or handler_call_details.method.startswith("/grpc.health."):
            return handler
        shape = next(shape for shape in ("unary_unary", "unary_stream", "stream_stream") if getattr(handler, shape))
        behaviour = getattr(handler, shape)

        def single(request: Any, context: Any) -> Any:
            with _kind_only(context):
                return behaviour(request, context)

        def streamed(request: Any, context: Any) -> Iterator[Any]:
            with _kind_only(context):
                yield from behaviour(request, context)

        return handler._replace(**{shape: streamed if handler.response_streaming else single})
