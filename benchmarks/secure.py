"""The comparison beside SecretFlow's CHEETAH, `verify`, and a slow link."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from queue import Queue
from threading import Thread
from typing import Any
from unittest.mock import patch

import numpy as np

import comine
from benchmarks.harness import HOUSTON, Bench, peer, publish, site_megabytes, study
from comine.base.progress import silent
from comine.base.ragged import Array
from comine.protocols.runner import run_study
from comine.secure.channel import Channel
from comine.secure.links import Links
from comine.secure.loopback import run_both
from comine.secure.ot import base, ferret, noise_check, seed_trees
from comine.secure.ot.softspoken import SoftSpoken
from comine.secure.ot.transfers import Transfers
from comine.secure.pair import Pair
from comine.study.definition import Participant, Study
from comine.study.options import Options
from comine.study.terms import Terms
from comine.transport.identity import split_address
from comine.transport.keyring import Keyring
from coordinator.sandbox.sites import Sandbox

_BYTES_A_SECOND, _ONE_WAY_SECONDS = 100e6 / 8, 0.02


def _compare(channel: Channel, margins: Array) -> Array:
    arithmetic = Pair(Transfers(channel, b""))
    return arithmetic.open(arithmetic.compare(margins, 32))


def comparison(bench: Bench) -> None:
    def compare(count: int) -> tuple[float, float]:
        margins, started = np.random.default_rng(0).integers(-(2**31) + 1, 2**31, (2, count)), time.process_time()
        (verdicts, sent), _ = run_both(
            lambda channel: (
                _compare(channel, margins[int(channel.is_a)]),
                channel.bytes,
            )
        )
        seconds = time.process_time() - started
        if not np.array_equal(verdicts, margins.sum(axis=0) >= 0):
            raise RuntimeError("a wrong verdict")
        return seconds, sent / count

    ferret.warm_up()
    (seconds, size), answer = min(compare(10**6) for _ in range(3)), peer("cheetah", 10**6)
    if not answer["right"]:
        raise RuntimeError("a wrong verdict from the peer")
    row = [10**6, answer["seconds"], seconds, answer["seconds"] / seconds, size]
    publish("comparison", ["Comparisons", "CHEETAH CPU s", "comine CPU s", "Times less", "Bytes each"], [row])


@contextmanager
def _without_checks() -> Iterator[None]:
    """The product has no such switch, so this replaces the functions."""
    places = [(base, "_check"), (seed_trees, "_check"), (SoftSpoken, "_check"), (noise_check, "check")]
    with ExitStack() as stack:
        for owner, name in places:
            stack.enter_context(patch.object(owner, name, lambda *_: None))
        yield


def checks(bench: Bench) -> None:
    """Whole studies of two sites in one process, in turn with and without the checks against a cheating peer."""

    def row(name: str, **question: Any) -> list[Any]:
        records = comine.read(bench.plain(f"itemsets/{name}.dat"))
        is_first = np.arange(len(records)) < len(records) // 2
        halves = [records.where(is_first), records.where(~is_first)]
        sites = Participant("a" * 64, "a"), Participant("b" * 64, "b")
        asked = Study("0" * 32, "", sites, Options.of_study(**question), records.schema)

        def seconds() -> float:
            started = time.process_time()
            run_both(lambda channel: run_study(Links.of_pair(channel), asked, halves[channel.is_a], Terms(1), silent))
            return time.process_time() - started

        pairs = []
        for _ in range(3):
            with _without_checks():
                unchecked = seconds()
            pairs.append((unchecked, seconds()))
        unchecked, checked = np.min(pairs, axis=0).tolist()
        title = " ".join([name, *map(str, question.values())])
        return [title, unchecked, checked, f"{1 - unchecked / checked:.0%}"]

    rows = [
        row("chess", min_support="0.9"),
        row("connect", min_support="0.3", keep="maximal"),
        row("T10I4D100K", min_support="0.0002"),
    ]
    publish("checks", ["Study", "CPU s without", "CPU s with", "Share of the checks"], rows)


def verify(bench: Bench) -> None:
    def measure() -> Iterator[list[Any]]:
        with bench.halves("itemsets/retail.dat") as sites:
            for size in (4096, 16_384, 65_536, 262_144):
                seconds, result = study(sites, mode="verify", min_support="0.005", min_confidence="0.5", list_size=size)
                verdicts = np.concatenate([own.findings.verdicts for own in sites.own_results(result).values()])
                yield [size, seconds, seconds / size * 1e6, site_megabytes(sites), f"{np.mean(verdicts != 1):.1%}"]

    publish("verify", ["List size", "s", "µs an entry", "MB a site", "Decided"], measure())


def _carry(source: socket.socket, sink: socket.socket) -> None:
    """One direction of a link: each piece waits for those before it to be sent, and then for the delay."""
    pieces: Queue[tuple[float, bytes]] = Queue(256)

    def deliver() -> None:
        with suppress(OSError):
            while (piece := pieces.get())[1]:
                time.sleep(max(piece[0] - time.monotonic(), 0))
                sink.sendall(piece[1])
            sink.shutdown(socket.SHUT_WR)

    Thread(target=deliver, daemon=True).start()
    free_at = 0.0
    with suppress(OSError):
        while data := source.recv(2**16):
            free_at = max(free_at, time.monotonic()) + len(data) / _BYTES_A_SECOND
            pieces.put((free_at + _ONE_WAY_SECONDS, data))
    pieces.put((0, b""))


@contextmanager
def _slow_link(sites: Sandbox) -> Iterator[None]:
    """Have each site reach the other through a relay on loopback."""

    def relay(listener: socket.socket, address: str) -> None:
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(split_address(address))
                for source, sink in (ends, ends[::-1]):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=_carry, args=(source, sink), daemon=True).start()

    with ExitStack() as stack:
        for own, other in (sites.plans, sites.plans[::-1]):
            listener, keyring = stack.enter_context(socket.create_server(("127.0.0.1", 0))), Keyring(own.home, "site")
            Thread(target=relay, args=(listener, other.address), daemon=True).start()
            keyring.trust(replace(keyring.named(other.name), address=f"127.0.0.1:{listener.getsockname()[1]}"))
        yield


def link(bench: Bench) -> None:
    def measure() -> Iterator[list[Any]]:
        for title, name, reading, question in (
            ("connect 0.77", "connect.dat", [], {"min_support": "0.77"}),
            (
                "Houston 0.001, with rules",
                "houston_crime.csv",
                [HOUSTON],
                {"min_support": "0.001", "min_confidence": "0.3"},
            ),
        ):
            with bench.halves(f"itemsets/{name}", *reading) as sites, _slow_link(sites):
                seconds, result = study(sites, **question)
            yield [title, int(result.stats["round_trips"]), result.stats["bytes"] / 1e6, seconds]

    publish("link", ["Data", "Waits", "MB sent", "s"], measure())
