"""Wraps functions in metrics. This happens in the server, so that `render` need not import Prometheus."""

import time

from sailplane import metrics
from sailplane.api.reads import Reader
from sailplane.pipeline.contract import Function, Request, Response, Severity
from sailplane.pipeline.steps import FunctionSource


def measured(source: FunctionSource) -> FunctionSource:
    async def find(name: str, reader: Reader) -> Function:
        function = await source(name, reader)

        async def call(request: Request) -> Response:
            metrics.FUNCTION_REQUESTS.labels(name).inc()
            began, worst = time.perf_counter(), "Error"
            try:
                response = await function(request)
                found = {result.severity for result in response.results}
                severe = [each for each in (Severity.FATAL, Severity.WARNING) if each in found]
                worst = severe[0].name.title() if severe else "Normal"
                return response
            finally:
                metrics.FUNCTION_RESPONSES.labels(name, worst).inc()
                metrics.FUNCTION_TIME.labels(name).observe(time.perf_counter() - began)

        return call

    return find
