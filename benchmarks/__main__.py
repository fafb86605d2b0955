"""`python -m benchmarks DATA [NAME...]`"""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.overview import draw_overview

BENCHMARKS = {
    "itemsets": ["fpgrowth", "rules", "discover", "maximal", "houston", "apriori"],
    "graphs": ["subgraphs", "condensed", "prunings"],
    "findings": ["findings", "bands", "questions"],
    "secure": ["comparison", "checks", "verify", "link"],
    "network": ["network"],
    "release": ["accuracy", "releases"],
    "files": ["startup", "growth", "formats", "folders"],
    "report": ["report"],
    "cluster": ["cluster"],
    "endurance": ["faults", "waiting", "soak"],
}

if __name__ == "__main__":
    names = {name: module for module, own in BENCHMARKS.items() for name in own}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= names.keys():
        sys.exit(f"usage: make bench DATA=FOLDER [ONLY='{' '.join(names)}']")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    for name in sys.argv[2:] or names:
        with tempfile.TemporaryDirectory() as scratch:
            getattr(import_module(f"benchmarks.{names[name]}"), name)(Bench(Path(sys.argv[1]), Path(scratch)))
    draw_overview()
