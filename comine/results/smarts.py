"""A fragment of a molecule as SMARTS, the query language that chemists' tools take."""

from collections.abc import Sequence

from comine.base.elements import BONDS, ELEMENTS

_ANY_BOND = "~"


def smarts(atoms: Sequence[str], bonds: Sequence[tuple[int, int, str]]) -> str | None:
    """None if a recipe has made the labels something other than elements and bonds."""
    if not all(atom in ELEMENTS for atom in atoms) or not all(label in ("", *BONDS) for _, _, label in bonds):
        return None
    neighbours: list[list[tuple[int, str]]] = [[] for _ in atoms]
    for one, other, label in bonds:
        neighbours[one].append((other, label or _ANY_BOND))
        neighbours[other].append((one, label or _ANY_BOND))

    # A walk from atom 0 gives each atom its branches. Each other bond closes a ring, and gets a number.
    branches: dict[int, list[tuple[int, str]]] = {}
    closures: list[list[str]] = [[] for _ in atoms]
    rings = 0

    def walk(atom: int, path: list[int]) -> None:
        nonlocal rings
        branches[atom] = []
        for neighbour, bond in neighbours[atom]:
            if neighbour not in branches:
                branches[atom].append((neighbour, bond))
                walk(neighbour, [*path, atom])
            elif neighbour in path[:-1]:
                rings += 1
                number = str(rings) if rings < 10 else f"%{rings}"
                closures[neighbour].append(number)
                closures[atom].append(bond + number)

    def spelled(atom: int) -> str:
        text = f"[#{ELEMENTS[atoms[atom]]}]" + "".join(closures[atom])
        onward = [bond + spelled(neighbour) for neighbour, bond in branches[atom]]
        return text + "".join(f"({side})" for side in onward[:-1]) + "".join(onward[-1:])

    walk(0, [])
    return spelled(0)
