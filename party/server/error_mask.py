"""gRPC sends the text of an unexpected error to the caller. That text could hold a path or a label."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from comine.errors import InputError, StudyError
from comine.v1.study_pb2 import Failure
from party.server.failures import classify
from party.server.logs import log

_ANSWERS = {
    Failure.FAILURE_DISK: "the site cannot use its disk",
    Failure.FAILURE_DAMAGED: str(StudyError(Failure.FAILURE_DAMAGED)),
}
_SHAPES = ("unary_unary", "unary_stream", "stream_stream")


@contextmanager
def _kind_only(context: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if context.code() is not None:  # the handler aborted the call on purpose
            raise
        failed = classify(error)
        # The daemon reads no records, so its bad input is a setting or a card, which the log may quote.
        log("call failed", logging.ERROR, detail=str(error) if isinstance(error, InputError) else failed.detail)
        context.abort(grpc.StatusCode.INTERNAL, _ANSWERS.get(failed.failure, "an error at the site"))


class ErrorMask(grpc.ServerInterceptor):
    """Logs such errors at the site, and tells the caller their kind only."""

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler = continuation(handler_call_details)
        if handler is None or handler_call_details.method.startswith("/grpc.health."):
            return handler
        shape = next(shape for shape in _SHAPES if getattr(handler, shape))
        behaviour = getattr(handler, shape)

        def single(request: Any, context: Any) -> Any:
            with _kind_only(context):
                return behaviour(request, context)

        def streamed(request: Any, context: Any) -> Iterator[Any]:
            with _kind_only(context):
                yield from behaviour(request, context)

        return handler._replace(**{shape: streamed if handler.response_streaming else single})
