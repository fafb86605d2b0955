"""Molecules as graphs: heavy atoms by element, and bonds with RDKit's aromaticity. Charges are ignored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from comine.base.elements import ELEMENTS
from comine.base.extras import need
from comine.errors import InputError
from comine.limits import MAX_MOLECULE_CHARACTERS
from comine.mining.graphs.collection import Graphs
from comine.readers.networks import GraphBuilder
from comine.readers.source import Source
from comine.readers.table import Table, excerpt

_BONDS = {1.0: "-", 2.0: "=", 3.0: "#", 1.5: ":"}  # by order; a dative bond has order 1

Molecule = tuple[list[str], list[tuple[int, int, str]]]


@contextmanager
def _chemistry() -> Iterator[Any]:
    """RDKit, with its own messages silenced."""
    with need("rdkit.rdBase", "molecules").BlockLogs():
        yield need("rdkit.Chem", "molecules")


def _as_graph(molecule: Any) -> Molecule:
    symbols = [molecule.GetAtomWithIdx(index).GetSymbol() for index in range(molecule.GetNumAtoms())]
    places = {
        index: place
        for place, index in enumerate(i for i, each in enumerate(symbols) if each in ELEMENTS and each != "H")
    }
    edges = []
    for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
        u, v = places.get(bond.GetBeginAtomIdx()), places.get(bond.GetEndAtomIdx())
        if u is not None and v is not None:
            if (label := _BONDS.get(bond.GetBondTypeAsDouble())) is None:
                raise InputError("a bond is not single, double, triple or aromatic")
            edges.append((u, v, label))
    return [symbols[index] for index in places], edges


def _from_smiles(chem: Any, smiles: str) -> Molecule:
    readable = 0 < len(smiles) <= MAX_MOLECULE_CHARACTERS and smiles.isascii()
    if not readable or (molecule := chem.MolFromSmiles(smiles)) is None:
        raise InputError(f"{excerpt(smiles)!r} is not a valid SMILES of at most {MAX_MOLECULE_CHARACTERS:,} characters")
    return _as_graph(molecule)


def read_smi(source: Source) -> Graphs:
    """A SMILES a line, and perhaps a name after it."""
    builder = GraphBuilder(source, directed=False)
    with _chemistry() as chem:
        for line, text in enumerate(source.lines(), 1):
            smiles, *name = text.split(maxsplit=1) or [""]
            if smiles and smiles.lower() != "smiles" and not smiles.startswith("#"):
                with builder.record(line):
                    builder.add("".join(name).strip() or str(line), *_from_smiles(chem, smiles))
    return replace(builder.graphs(), molecules=True)


def read_sdf(source: Source) -> Graphs:
    builder = GraphBuilder(source, directed=False)
    with _chemistry() as chem:
        for line, block in _blocks(source):
            if sum(text.startswith("M  END") for text in block) > 1:
                raise source.error("the molecule that starts here runs into the next, with no $$$$ between", line)
            with builder.record(line):
                if len(block) > MAX_MOLECULE_CHARACTERS or (molecule := chem.MolFromMolBlock("".join(block))) is None:
                    raise InputError("the molecule that starts here cannot be read")
                builder.add(block[0].strip() or str(line), *_as_graph(molecule))
    return replace(builder.graphs(), molecules=True)


def _blocks(source: Source) -> Iterator[tuple[int, list[str]]]:
    start, block = 1, list[str]()
    for line, text in enumerate(chain(source.lines(), ["$$$$"]), 1):
        if not text.startswith("$$$$"):
            block.append(text)
            continue
        counts = next((index for index, each in enumerate(block) if each.rstrip().endswith(("V2000", "V3000"))), 3)
        if any(not each.isspace() for each in block):  # a block has three lines, perhaps blank, before its counts
            yield start, ["\n"] * (3 - counts) + block[max(counts - 3, 0) :]
        start, block = line + 1, []


def from_smiles_column(table: Table) -> Graphs:
    name, builder = table.source.options.smiles_column or "", GraphBuilder(table.source, directed=False)
    with _chemistry() as chem:
        table, molecules = table.parse(name, lambda smiles: _from_smiles(chem, smiles))
    for record, code in zip(table.row_ids(), table[name].codes.tolist(), strict=True):
        builder.add(str(record), *molecules[code] or ([], []))
    return replace(builder.graphs(), people=table.people(np.arange(len(table.lines))), molecules=True)
