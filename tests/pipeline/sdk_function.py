"""A function on the official Python SDK. It counts its calls, and echoes the size of its input."""

import argparse
import asyncio

import grpc
from crossplane.function import response, runtime
from crossplane.function.proto.v1 import run_function_pb2_grpc as v1
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as v1beta1


class Runner(v1.FunctionRunnerService):
    calls = 0

    async def RunFunction(self, req, _):
        self.calls += 1
        given = dict(req.input.items())
        await asyncio.sleep(given.get("sleep", 0))
        rsp = response.to(req)
        spec = {"calls": self.calls, "echo": given.get("echo", "")}
        rsp.desired.resources["p"].resource.update({"apiVersion": "v1", "kind": "Part", "spec": spec})
        return rsp


async def serve_only_v1beta1(address):
    server = grpc.aio.server()
    v1beta1.add_FunctionRunnerServiceServicer_to_server(runtime.BetaFunctionRunner(Runner()), server)
    server.add_insecure_port(address)
    await server.start()
    await server.wait_for_termination()


parser = argparse.ArgumentParser()
parser.add_argument("--address")
parser.add_argument("--tls-certs-dir")
parser.add_argument("--insecure", action="store_true")
parser.add_argument("--old", action="store_true")
flags = parser.parse_args()
if flags.old:
    asyncio.run(serve_only_v1beta1(flags.address))
else:
    asyncio.set_event_loop(asyncio.new_event_loop())
    limits = [(f"grpc.max_{way}_message_length", 64 * 2**20) for way in ("send", "receive")]
    credentials = runtime.load_credentials(flags.tls_certs_dir)
    runtime.serve(Runner(), flags.address, creds=credentials, insecure=flags.insecure, options=limits)
