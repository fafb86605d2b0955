"""SMILES and SDF."""

import sys

import pytest
from rdkit import Chem
from reader_samples import HABITS, check_graphs

import comine
from comine.errors import InputError


def test_a_missing_extra_gives_the_install_line(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.rdBase", None)
    with pytest.raises(InputError, match=r'pip install "\.\[molecules\]"'):
        comine.read(write("m.smi", "CCO\n"))


@pytest.mark.parametrize("habit", HABITS)
def test_molecules_as_people_save_them(read, habit):
    save = HABITS[habit]
    ring = [(index, (index + 1) % 6, ":") for index in range(6)]
    molecules = [(["C"] * 5 + ["N"], ring), (["C", "C", "O", "O", "Na"], [(0, 1, "-"), (1, 2, "="), (1, 3, "-")])]
    smiles = ["C1=CC=CC=N1", "[2H]CC(=O)[O-].[Na+]"]
    check_graphs(read("m.smi", save("SMILES name\n" + " x\n".join(smiles))), molecules, False)
    check_graphs(read("m.csv", save("n,Smiles\n1," + "\n2,".join(smiles)), smiles_column="smiles"), molecules, False)
    if habit != "blank rows":  # a molfile's lines have fixed places
        blocks = "".join(Chem.MolToMolBlock(Chem.MolFromSmiles(each)) + "$$$$\n" for each in smiles)
        check_graphs(read("m.sdf", save(blocks)), molecules, False)


@pytest.mark.parametrize(
    ("smiles", "reason"), [("CN(C)(C)C", "valence"), ("c1cccc1", "kekulize"), ("C1CC", "unclosed ring")]
)
def test_rdkit_says_why(read, smiles, reason):
    with pytest.raises(InputError, match=f"line 2: .*{reason}"):
        read("m.smi", f"CCO\n{smiles}\n")
    with pytest.raises(InputError, match=f"line 3: .*{reason}"):
        read("m.csv", f"s\nCCO\n{smiles}\n", smiles_column="s")


def test_rdkit_says_why_of_a_molfile(read):
    with pytest.raises(InputError, match=r"line 1: .*valence"):
        read("m.sdf", Chem.MolToMolBlock(Chem.MolFromSmiles("CN(C)(C)C", sanitize=False)))
