"""Damaged files give records or a clean error, in every reader."""

import io
import zipfile
from datetime import datetime
from random import Random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rdkit import Chem
from reader_samples import EDGES, EVENTS, FLOW, GRAPH_FORMATS, TABLES, TIMED, xes

import comine
from comine.errors import InputError


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook_members():
    book = openpyxl.Workbook()
    for row in (["a", "b"], [2134, "=A2"], [7, "#N/A"], [None, datetime(2024, 1, 13)]):
        book.active.append(row)
    book.active["A2"].number_format = r"[<=99999]00000;00000\-0000"
    book.active.merge_cells("A3:A4")
    book.save(content := io.BytesIO())
    with zipfile.ZipFile(content) as archive:
        return {
            name: archive.read(name) for name in archive.namelist() if not name.startswith(("xl/theme", "docProps"))
        }


def parquet():
    table = pa.table({"a": ["x", None], "b": [[1.5], []], "c": [datetime(2024, 1, 13)] * 2})
    pq.write_table(table, content := io.BytesIO(), compression="none", store_schema=False, write_statistics=False)
    return content.getvalue()


TABLE = {"layout": "table"}
YED = '<graphml><graph><node id="a"><data key="d"><y:NodeLabel>A</y:NodeLabel></data></node></graph></graphml>'
STAGED = xes(EVENTS).replace("<event>", '<event><string key="lifecycle:transition" value="start"/>', 3)
SAMPLES = {
    **{f"{layout}.csv": (text, options) for layout, (text, options, _) in TABLES.items()},
    **{name: (spell(FLOW), {}) for name, spell in GRAPH_FORMATS.items()},
    "yed.graphml": (YED, {}),
    "wide.tsv": ('id\ta\tb\n1\t"x"\t[y,z]\n2\tx\n', {"layout": "wide", "id_column": "id", "item_separator": ","}),
    "events.csv": (EVENTS, {"id_column": "case", "item_column": "activity", "time_column": "time"}),
    "clocks.csv": ("c,a,t,u\n1,x,13/01/2024,9:30 PM\n1,y,14/01/2024,24:00\n", TIMED | {"time_column": ["t", "u"]}),
    "edges.csv": (EDGES, {"layout": "edges"}),
    "molecules.csv": ("n,s\n1,CCO\n2,c1ccccc1[N+](=O)[O-]\n", {"smiles_column": "s"}),
    "l.xes": (STAGED, {}),
    "b.dat": ("@ITEM=3=x y\n1 2 -1 -2\n# z\n3 4 -2\n", {}),
    "utility.dat": ("1 2:9:4 5\n3:7:7\n<0> 1[2] -1\n", {}),
    "b.spmf": ("1 2:9:4 5\n3:7:7\n", {"footer_lines": 1}),
    "b.words": ("title\n#a b\nc\n", {"title_lines": 1}),
    "m.smi": ("CCO a\nc1ccccc1[N+](=O)[O-]\n[2H]C/C=C\\C%10CC%10\n", {}),
    "m.sdf": (
        "".join(Chem.MolToMolBlock(Chem.MolFromSmiles("CC=O"), forceV3000=new) + "$$$$\n" for new in (False, True)),
        {},
    ),
    "t.xlsx": (zipped(workbook_members()), TABLE),
    "t.parquet": (parquet(), TABLE),
}
SPLICES = [
    *(b"", b"\n", b",", b'"', b"\xff", b"\0", b" ", b"\t", b":", b"#", b"-1", b"0", b"9" * 30, b".0"),
    *(b"<", b"{", b"[]", b"null", b"\\ud800", b"t ", b"\xc2\xa0", b"\xc2\xb2"),
]
ROUNDS = 150


def damaged(random, content):
    """Half of the time a file keeps its length, which binary formats and molfiles need to be read at all."""
    keeps_length = random.random() < 0.5
    for _ in range(random.randint(1, 3)):
        start, splice = random.randrange(len(content) + 1), random.choice(SPLICES)
        length = len(splice) if keeps_length else random.choice([0, 1, 3, 12, 500])
        content = content[:start] + splice + content[start + length :]
    return content


def check_outcomes(seed, make, options):
    random, outcomes = Random(seed), set()
    for _ in range(ROUNDS):
        try:
            data = comine.read(make(random), **options, skip_bad_records=random.random() < 0.5)
            list(comine.mine(data, min_count=1, max_size=2).patterns)
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("name", SAMPLES)
def test_files(write, name):
    content, options = SAMPLES[name]
    content = content.encode() if isinstance(content, str) else content
    check_outcomes(name, lambda random: write(name, damaged(random, content)), options)


@pytest.mark.parametrize("member", ["xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"])
def test_the_parts_of_a_workbook(write, member):
    members = workbook_members()

    def make(random):
        return write("t.xlsx", zipped(members | {member: damaged(random, members[member])}))

    check_outcomes(member, make, TABLE)


def test_a_tu_folder(tmp_path):
    parts = {
        "A": b"1, 2\n3, 4\n",
        "graph_indicator": b"1\n1\n2\n2\n",
        "node_labels": b"0, 1\n" * 4,
        "edge_labels": b"5\n6\n",
    }

    def make(random):
        victim = random.choice(list(parts))
        for role, content in parts.items():
            (tmp_path / f"X_{role}.txt").write_bytes(damaged(random, content) if role == victim else content)
        return tmp_path

    check_outcomes("tu", make, {})
