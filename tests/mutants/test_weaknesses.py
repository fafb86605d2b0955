"""`make mutants` is too slow for every change, so this keeps its list in step with the source."""

import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_weakness_has_one_place_in_the_source():
    weaknesses = runpy.run_path(ROOT / "tests/mutants/weaknesses.py")["WEAKNESSES"]
    places = {each.name: (ROOT / "comine" / each.file).read_text().count(each.old) for each in weaknesses}
    assert places == dict.fromkeys(places, 1)
