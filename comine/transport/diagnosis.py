"""Finding out whether a site answers."""

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from comine.transport import tls
from comine.transport.identity import Card
from comine.transport.keyring import Keyring


def is_serving(keyring: Keyring, card: Card, address: str) -> bool:
    with tls.dial(keyring, card, address=address) as channel:
        try:
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=5)
        except grpc.RpcError:
            return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)
