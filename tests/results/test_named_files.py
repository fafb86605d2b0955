"""`--patterns` reads back what comine writes, and SMARTS are what RDKit takes them for."""

import pytest
from awkward import AWKWARD, awkward_graphs, awkward_itemsets
from graph_oracle import records
from rdkit import Chem

import comine
from comine.errors import InputError
from comine.writers.folder import write_folder

BASKETS = [[label, "~plain"] for label in AWKWARD]


@pytest.mark.parametrize("data_format", ["csv", "jsonl"])
def test_written_rows_can_be_named(tmp_path, data_format):
    mined = awkward_itemsets()
    write_folder(mined, tmp_path, data_format)
    for part in ("patterns", "rules"):
        again = comine.mine(BASKETS, patterns=tmp_path / f"{part}.{data_format}")
        assert set(getattr(again, part)) == set(getattr(mined, part))

    graphs = records([([label, "plain"], [(0, 1, label), (0, 0, label)]) for label in AWKWARD])
    write_folder(awkward_graphs(), tmp_path, data_format)
    again = comine.mine(graphs, patterns=tmp_path / f"patterns.{data_format}", directed=data_format == "jsonl")
    assert sorted(each.count for each in again.patterns) == [1] * len(awkward_graphs().patterns)


@pytest.mark.parametrize(
    "text",
    [
        "items\ntea | jam\n",
        "Our list\n\nNote;Items\nx;Tea|Jam\n;\n",
        '\ufeff\n{"items": ["jam", "tea"], "count": 7}\n\n',
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert [each[:2] for each in comine.mine([["tea", "jam"]], patterns=tmp_path / "list").patterns] == [
        (("jam", "tea"), 1)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tea\njam\n", "neither JSON Lines nor CSV"),
        ("items\ntea,jam\n", "line 2: the row has more cells"),
        ('{"items": ["tea"]}\n{"item": ["jam"]}\n', "line 2: a row needs"),
        ("vertices,edges\nA | B,0 to 1\n", "line 2: an edge is written"),
        ('items\n"tea\n', "cannot be read"),
        ("items\n", "at least one"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=message):
        comine.mine([["tea"]], patterns=tmp_path / "list")


@pytest.mark.parametrize("ignoring", [False, True])
def test_smarts_match_the_molecules_that_were_counted(tmp_path, ignoring):
    smiles = ["CC(=O)Oc1ccccc1C(=O)O", "C12CC1C2", "C1CC2CCC1N2", "N#CC=C"]
    (tmp_path / "m.smi").write_text("\n".join(smiles))
    found = comine.mine(comine.read(tmp_path / "m.smi"), min_count=1, max_size=8, ignore_edge_labels=ignoring)
    molecules = list(map(Chem.MolFromSmiles, smiles))
    for each in found.patterns:
        query = Chem.MolFromSmarts(each.smarts)
        assert (query.GetNumAtoms(), query.GetNumBonds()) == (len(each.vertices), len(each.edges))
        assert sum(molecule.HasSubstructMatch(query) for molecule in molecules) == each.count
    write_folder(found, tmp_path, "csv")
    assert (tmp_path / "patterns.csv").read_text().splitlines()[1].endswith(f",{found.patterns[0].smarts}")
