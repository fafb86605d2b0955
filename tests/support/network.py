"""What can stand between two parties, on loopback: a slow link, an HTTP proxy, and a site without a daemon."""

import socket
import socketserver
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Event, Thread

from comine.study.definition import PROTOCOL_VERSION
from comine.transport import tls
from comine.transport.identity import split_address
from comine.v1 import site_pb2
from comine.v1.site_pb2_grpc import SiteServiceServicer, add_SiteServiceServicer_to_server


@contextmanager
def serving(handle):
    """The address of a TCP server that gives each connection to `handle`."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def _copy(source, sink):
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def _join(near, address, copy):
    with socket.create_connection(split_address(address)) as far:
        Thread(target=copy, args=(far, near), daemon=True).start()
        copy(near, far)


@contextmanager
def slow_link(address, bytes_per_second):
    """A relay to `address` with deep buffers, as a tunnel has. Gives its address, and an event that cuts it."""
    cut = Event()

    def trickle(backlog, sink):
        with suppress(OSError):
            for due, data in iter(backlog.get, None):
                if cut.wait(max(0, due - time.monotonic())):
                    return
                sink.sendall(data)

    def copy(source, sink):
        backlog, due = SimpleQueue(), 0
        sender = Thread(target=trickle, args=(backlog, sink), daemon=True)
        sender.start()
        with suppress(OSError):
            while data := source.recv(2**13):
                due = max(due, time.monotonic()) + len(data) / bytes_per_second
                backlog.put((due, data))
        backlog.put(None)
        sender.join()

    with serving(lambda handler: _join(handler.connection, address, copy)) as relay:
        yield relay, cut


@contextmanager
def http_proxy(allowed, authorization=None):
    """A CONNECT proxy for the `allowed` addresses. Gives its address, and the list of the tunnels that it opened."""
    tunnels = []

    def connect(handler):
        target = handler.rfile.readline().split()[1].decode()
        lines = iter(lambda: handler.rfile.readline().decode().strip(), "")
        headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in lines)}
        if headers.get("proxy-authorization") != authorization:
            handler.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        elif target not in allowed:
            handler.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
        else:
            tunnels.append(target)
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            _join(handler.connection, target, _copy)

    with serving(connect) as address:
        yield address, tunnels


class EmptySite(SiteServiceServicer):
    def Describe(self, request, context):
        return site_pb2.Description(protocol_version=PROTOCOL_VERSION)


@contextmanager
def listening(keyring, service=None, add=add_SiteServiceServicer_to_server):
    """Serve one gRPC service with a site's real TLS."""
    server = tls.listen(keyring, keyring.card.address, [])
    add(service or EmptySite(), server)
    server.start()
    try:
        yield
    finally:
        server.stop(None).wait()
