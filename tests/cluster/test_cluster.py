"""A real Dask cluster with two worker processes must give the answers of one process."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from random import Random

import distributed
import oracles
import pytest
from deployment import EXPECTED, QUESTION, SITES, Deployment, baskets_of
from graph_oracle import Classes, gspan
from harness import analyst_result, views

import comine
from comine.cluster import connection, prepared
from comine.errors import ClusterError, InputError, StudyError
from comine.results.result import Result
from comine.study.options import Options
from coordinator.sandbox.sites import free_addresses

pytestmark = pytest.mark.slow

random = Random(0)
BASKETS = [[item for item in "abcdef" if random.random() < 0.6] or ["a"] for _ in range(400)]
GRAPHS = [
    (random.choices("AB", k=4), [(random.randrange(4), random.randrange(4), "x") for _ in range(4)]) for _ in range(60)
]


def local_cluster(**options):
    return distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50, **options
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as cluster:
        yield cluster


def spread(folder, extension, rows, header="", files=3):
    folder.mkdir(exist_ok=True)
    for index in range(files):
        (folder / f"part-{index}{extension}").write_text(header + "".join(rows[index::files]))
    return folder


def lines(baskets):
    return [" ".join(row) + "\n" for row in baskets]


@pytest.fixture(params=["cluster", "one process"])
def where(request, cluster):
    return {"cluster": cluster.scheduler_address if request.param == "cluster" else None}


@pytest.mark.parametrize(
    "question", [QUESTION | {"keep": "closed"}, {"min_count": 30, "keep": "maximal"}, {"top_k": 9}]
)
def test_itemsets(tmp_path, where, question):
    data = comine.read(spread(tmp_path, ".dat", lines(BASKETS), files=20) / "*.dat", **where)
    assert oracles.answer_of(comine.mine(data, **question)) == oracles.answer(BASKETS, **question)


def test_graphs(tmp_path, where):
    data, classes = (
        comine.read(spread(tmp_path, ".gspan", [gspan([graph]) for graph in GRAPHS]), **where),
        Classes(True),
    )
    found = comine.mine(data, min_count=4, directed=True, keep="closed")
    assert classes.answer_of(found) == classes.answer(GRAPHS, "closed", min_count=4)


def test_a_record_that_spans_files_counts_once(tmp_path, where):
    rows = [f"{number},{item},{step}\n" for number, basket in enumerate(BASKETS) for step, item in enumerate(basket)]
    folder, columns = spread(tmp_path, ".csv", rows, "id,item,step\n"), {"id_column": "id", "item_column": "item"}
    assert oracles.answer_of(comine.mine(comine.read(folder, **columns, **where), **QUESTION)) == oracles.answer(
        BASKETS, **QUESTION
    )
    paths, classes = [(basket, [(i, i + 1, "") for i in range(len(basket) - 1)]) for basket in BASKETS], Classes(True)
    found = comine.mine(comine.read(folder, **columns, time_column="step", **where), min_count=20)
    assert classes.answer_of(found) == classes.answer(paths, min_count=20)
    (folder / "part-2.csv").write_text("id,item,step\n1,a,1\n2,a,never\n")
    with pytest.raises(InputError, match=r"part-2\.csv, line 3"):
        comine.read(folder, **columns, time_column="step", **where)


def test_a_persons_cap_holds_across_shards(tmp_path, where):
    rows = [f"{number},p{number},common\n" for number in range(900)] + [
        f"b{number},busy,private\n" for number in range(900)
    ]
    folder = spread(tmp_path, ".csv", rows, "id,who,what\n", files=9)
    for layout in ({"columns": "what"}, {"id_column": "id", "item_column": "what"}):
        data = comine.read(folder, person_column="who", **layout, **where)
        found = comine.mine(data, min_count=100, epsilon=100, max_per_person=2)
        assert (found.records, len(found.patterns)) == (pytest.approx(902, abs=8), 1)


@pytest.mark.parametrize(
    "options",
    [
        QUESTION | {"keep": "closed"},
        QUESTION | {"mode": "verify", "list_size": 300},
        {"min_support": "0.5", "epsilon": 100, "max_size": 1},
    ],
    ids=["discover", "verify", "release"],
)
def test_the_messages_do_not_show_a_cluster(tmp_path, cluster, options):
    folder = spread(tmp_path, ".dat", lines(BASKETS))
    plain, clustered = (
        views(BASKETS, comine.read(folder, cluster=address), **options) for address in (None, cluster.scheduler_address)
    )
    assert plain[0].shape == clustered[0].shape
    verdicts = [sorted(view.outcome.own.verdicts) for view in (plain[1], clustered[1]) if options.get("list_size")]
    assert verdicts[:1] == verdicts[1:]


@pytest.mark.parametrize("options", [{"mode": "verify", "list_size": 64}, {"epsilon": 100}], ids=["verify", "release"])
def test_graphs_in_the_other_modes(tmp_path, cluster, options):
    folder, classes = spread(tmp_path, ".gspan", [gspan([graph]) for graph in GRAPHS * 10]), Classes(False)
    here, clustered = (comine.read(folder, cluster=address) for address in (None, cluster.scheduler_address))
    view = views(here, clustered, min_support="0.45", **options)[1]
    found = Result(view.study.options, view.outcome.own or view.outcome.shared)
    expected = classes.answer(GRAPHS, min_support="0.45")
    assert len(expected) > 1
    if view.outcome.own:
        assert classes.answer_of(found) == {pattern: 10 * count for pattern, count in expected.items()}
        assert {pattern.verdict for pattern in found.patterns} == {"holds"}
    else:
        assert classes.answer_of(found) == pytest.approx({key: 20 * count for key, count in expected.items()}, abs=15)


def test_the_floor_counts_persons_across_shards(tmp_path, where):
    rows = [f"p{number},common\n" for number in range(30)] + ["one,private\n", "two,private\n"] * 20
    folder = spread(tmp_path, ".csv", rows, "who,what\n")
    data = comine.read(folder, person_column="who", columns="what", **where)
    found = analyst_result(data, data, floors=(3, 3), min_count=3, reveal="counts")
    assert oracles.answer_of(found)[0] == {("what=common",): 60}


@pytest.mark.parametrize("question", [{"top_k": 7}, {"target": "Ill", "min_support": "0.3"}], ids=["top", "contrast"])
def test_shards_answer_a_question_as_one_process_does(tmp_path, cluster, question):
    rows = [f"{'ill' if number % 3 else 'well'},{basket[0]},{basket[-1]}\n" for number, basket in enumerate(BASKETS)]
    folder = spread(tmp_path, ".csv", rows, "state,first,last\n")
    here, clustered = (
        comine.read(folder, columns="first,last", class_column="state", cluster=address)
        for address in (None, cluster.scheduler_address)
    )
    expected = list(analyst_result(here, here, reveal="counts", **question).patterns)
    assert expected
    assert list(analyst_result(here, clustered, reveal="counts", **question).patterns) == expected


def test_a_worker_killed_in_a_study(tmp_path, cluster, monkeypatch):
    data = comine.read(spread(tmp_path, ".dat", lines(BASKETS), files=6), cluster=cluster.scheduler_address)
    count, batches = prepared._ClusterCounter.count, []

    def count_and_kill(self, patterns):
        batches.append(patterns)
        if len(batches) == 2:
            os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        return count(self, patterns)

    monkeypatch.setattr(prepared._ClusterCounter, "count", count_and_kill)
    own = views(BASKETS, data, min_support="0.1")[1].outcome.own
    assert (len(batches) > 2, sorted(own.counts[:-1])) == (
        True,
        sorted(oracles.answer(BASKETS, min_support="0.1")[0].values()),
    )


def test_a_site_on_a_cluster_and_a_shard_that_changed(tmp_path, cluster):
    folder = spread(tmp_path / "shards", ".dat", lines(baskets_of("north")))
    with closing(Deployment(tmp_path)) as live:
        assert live.json("north", "add", "data", "shards", "--cluster", cluster.scheduler_address)["records"] == 300
        assert b"secret-a" not in next((tmp_path / "north/data").iterdir()).read_bytes()
        live.start("north", "south")
        assert oracles.answer_of(live.client.run(SITES, reveal="counts", **QUESTION)) == EXPECTED
        (folder / "part-1.dat").write_text("other\n")
        with pytest.raises(StudyError, match=r"north: .*changed") as caught:
            live.client.run(SITES, **QUESTION)
        assert (
            "part-1" in str(caught.value),
            bool(live.logged("north", "study failed", "part-1.dat has changed")),
        ) == (False, True)


def test_an_unreachable_scheduler_and_a_version_mismatch(tmp_path, cluster, monkeypatch):
    folder = spread(tmp_path, ".dat", lines(BASKETS))
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 3)
    with pytest.raises(ClusterError, match="cannot be reached"):
        comine.read(folder, cluster=free_addresses(1)[0])
    monkeypatch.setattr(connection, "_own_version", lambda package: "99")
    with pytest.raises(ClusterError, match="install version 99"):
        comine.read(folder, cluster=cluster.scheduler_address)


def test_a_cluster_that_goes_away(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 3)
    with local_cluster() as brief:
        data = comine.read(spread(tmp_path, ".dat", lines(BASKETS)), cluster=brief.scheduler_address)
        records = data.prepared(Options(min_count=1))
        counter = records.counter(space := records.space(["a"]))
    with pytest.raises(ClusterError, match=r"lost|no workers"):
        counter.count(space.seeds())


def test_dasks_tls_settings_pass_through(tmp_path):
    security = distributed.Security.temporary()
    for name, text in (("cert", security.tls_client_cert), ("key", security.tls_client_key)):
        (tmp_path / name).write_text(text)
    settings = {"CA_FILE": "cert", "CLIENT__CERT": "cert", "CLIENT__KEY": "key"}
    environment = os.environ | {
        f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(tmp_path / file) for name, file in settings.items()
    }
    with local_cluster(security=security) as secured:
        folder = spread(tmp_path / "d", ".dat", lines(BASKETS))
        command = [
            sys.executable,
            "-m",
            "coordinator",
            "mine",
            folder,
            "--min-count=1",
            "--cluster",
            secured.scheduler_address,
        ]
        assert secured.scheduler_address.startswith("tls://")
        assert "in 400 records" in subprocess.run(command, env=environment, capture_output=True, text=True).stdout
