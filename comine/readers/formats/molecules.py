"""Molecules as graphs: heavy atoms by element, and bonds with RDKit's aromaticity. Charges are ignored."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, dropwhile, takewhile
from typing import Any

from comine.base.elements import ELEMENTS
from comine.base.extras import need
from comine.errors import InputError
from comine.limits import MAX_MOLECULE_CHARACTERS
from comine.mining.graphs.collection import Graphs
from comine.readers.cells.text import excerpt
from comine.readers.formats.graph_builder import GraphBuilder
from comine.readers.layouts import ids
from comine.readers.source import Source
from comine.readers.table import Table

_BONDS = {1.0: "-", 2.0: "=", 3.0: "#", 1.5: ":"}  # by order; a dative bond has order 1
_LOG_PREFIX = re.compile(r"^\[[\d:]+\] (SMILES Parse Error: )?")
_LOG_SUFFIX = re.compile(r"( for input| while parsing):.*")
_PROPERTY = re.compile(r">[^<]*<(.*)>")
_MOLFILE_HEADER = 3  # lines, perhaps blank, before the counts
_END_OF_MOLECULE, _END_OF_RECORD = "M  END", "$$$$"

Molecule = tuple[list[str], list[tuple[int, int, str]]]


@contextmanager
def _chemistry() -> Iterator[Any]:
    """RDKit, with its own messages silenced."""
    with need("rdkit.rdBase", "molecules").BlockLogs():
        yield need("rdkit.Chem", "molecules")


def _reason(parse: Callable[[str], Any], text: str) -> str:
    """Why RDKit rejects a text. It says so only in its log."""
    with need("rdkit.rdBase", "molecules").CaptureErrorLog() as log:
        parse(text)
    first_line = log.messages.strip().partition("\n")[0]
    return excerpt(_LOG_SUFFIX.sub("", _LOG_PREFIX.sub("", first_line)), 200) or "its lines do not follow the format"


def _as_graph(molecule: Any) -> Molecule:
    symbols = [molecule.GetAtomWithIdx(index).GetSymbol() for index in range(molecule.GetNumAtoms())]
    heavy = [index for index, symbol in enumerate(symbols) if symbol in ELEMENTS and symbol != "H"]
    places = {index: place for place, index in enumerate(heavy)}
    edges = []
    for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
        u, v = places.get(bond.GetBeginAtomIdx()), places.get(bond.GetEndAtomIdx())
        if u is not None and v is not None:
            if (label := _BONDS.get(bond.GetBondTypeAsDouble())) is None:
                raise InputError("a bond is not single, double, triple or aromatic")
            edges.append((u, v, label))
    return [symbols[index] for index in heavy], edges


def _from_smiles(chem: Any, smiles: str) -> Molecule:
    if not (0 < len(smiles) <= MAX_MOLECULE_CHARACTERS and smiles.isascii()):
        reason = f"it must have from 1 to {MAX_MOLECULE_CHARACTERS:,} ASCII characters"
    elif (molecule := chem.MolFromSmiles(smiles)) is None:
        reason = _reason(chem.MolFromSmiles, smiles)
    else:
        return _as_graph(molecule)
    raise InputError(f"{excerpt(smiles)!r} is not a valid SMILES: {reason}")


def _from_molfile(chem: Any, lines: list[str]) -> Molecule:
    if len(lines) > MAX_MOLECULE_CHARACTERS:
        reason = f"it has more than {MAX_MOLECULE_CHARACTERS:,} lines"
    elif (molecule := chem.MolFromMolBlock("".join(lines))) is None:
        reason = _reason(chem.MolFromMolBlock, "".join(lines))
    else:
        return _as_graph(molecule)
    raise InputError(f"the molecule that starts here cannot be read: {reason}")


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
            if sum(text.startswith(_END_OF_MOLECULE) for text in block) > 1:  # fatal, since it spoils another record
                raise source.error("the molecule that starts here runs into the next, with no $$$$ between", line)
            with builder.record(line):
                molfile = _without_margin(block)
                builder.add(molfile[0].strip() or str(line), *_from_molfile(chem, molfile))
                builder.classify(line, _properties(block))
    return replace(builder.graphs(), molecules=True)


def _blocks(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The lines of each record, with the number of the first."""
    start, block = 1, list[str]()
    for line, text in enumerate(chain(source.lines(), [_END_OF_RECORD]), 1):
        if not text.startswith(_END_OF_RECORD):
            block.append(text)
            continue
        if any(not each.isspace() for each in block):
            yield start, block
        start, block = line + 1, []


def _properties(block: list[str]) -> Iterator[tuple[str, str]]:
    """After the molecule, each property has a line such as `> <NAME>`, and then its value up to a blank line."""
    lines = dropwhile(lambda text: not text.startswith(_END_OF_MOLECULE), block)
    for text in lines:
        if name := _PROPERTY.match(text):
            yield name[1], "".join(takewhile(str.strip, lines))


def _without_margin(block: list[str]) -> list[str]:
    """Put the counts on the fourth line, where editors have added or removed blank lines above."""
    versions = (index for index, text in enumerate(block) if text.rstrip().endswith(("V2000", "V3000")))
    surplus = next(versions, _MOLFILE_HEADER) - _MOLFILE_HEADER
    return block[surplus:] if surplus >= 0 else ["\n"] * -surplus + block


def from_smiles_column(table: Table) -> Graphs:
    name, builder = table.source.options.smiles_column or "", GraphBuilder(table.source, directed=False)
    with _chemistry() as chem:
        table, molecules = table.parse(name, lambda smiles: _from_smiles(chem, smiles))
    for code in table[name].codes.tolist():
        builder.add("", *molecules[code] or ([], []))
    return replace(builder.graphs(), molecules=True, **ids.row_by_row(table).fields)
