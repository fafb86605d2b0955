"""Where the atoms of a molecule's fragment go, by RDKit's layout. The page draws them."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np

from comine.base.elements import BONDS, ELEMENTS
from comine.base.ragged import Array
from comine.results.result import Result

Points = list[list[int]]

# A layout takes RDKit a fraction of a millisecond. The page lays out any further fragments by itself.
_MOST_LAYOUTS = 3000
_MOST_ATOMS = 100
_UNITS_IN_ANGSTROM = 20  # RDKit's bonds are 1.5 Å long, and those of templates/drawing.js 30 units


def shows_molecules(result: Result) -> bool:
    """Molecules that a recipe has given labels of its own are drawn as any other graphs."""
    return result.about.get("molecules", False) and set(result.findings.labels) <= {"", *ELEMENTS, *BONDS}


class Layouts:
    """Fragments with one skeleton share a layout. Of a bond it needs only whether it is triple, and so straight."""

    def __init__(self) -> None:
        self.points: list[Points | None] = [None]
        self._numbers: dict[bytes, int] = {}
        self._has_rdkit = find_spec("rdkit") is not None

    def number(self, bonds: Array) -> int:
        """The place in `points` for these rows of atom, atom and whether the bond is triple."""
        skeleton = bonds.tobytes()
        if skeleton not in self._numbers and self._has_rdkit and len(self._numbers) < _MOST_LAYOUTS:
            self._numbers[skeleton] = len(self.points)
            self.points.append(_layout(bonds.tolist()))
        return self._numbers.get(skeleton, 0)


def _layout(bonds: list[list[int]]) -> Points | None:
    atoms = 1 + max(max(first, second) for first, second, _ in bonds)
    pairs = {frozenset((first, second)) for first, second, _ in bonds if first != second}
    if atoms > _MOST_ATOMS or len(pairs) < len(bonds):
        return None
    chem = import_module("rdkit.Chem")
    fragment = chem.RWMol()
    carbon = chem.Atom("C")
    for _ in range(atoms):
        fragment.AddAtom(carbon)
    for first, second, is_triple in bonds:
        fragment.AddBond(first, second, chem.BondType.TRIPLE if is_triple else chem.BondType.SINGLE)
    fragment.UpdatePropertyCache(strict=False)
    chem.SetHybridization(fragment)
    import_module("rdkit.Chem.rdDepictor").Compute2DCoords(fragment)
    positions = fragment.GetConformer().GetPositions()[:, :2]
    points: Points = np.rint(positions * _UNITS_IN_ANGSTROM).astype(int).tolist()
    return points
