"""Options are declared once; their flags, wire form and digest must follow."""

from typing import get_args

import pytest
from harness import study_of

import comine
from comine.errors import InputError
from comine.study.codec import decode_study, encode_study
from comine.study.kinds import KINDS, Kind, Named
from comine.study.modes import MODES
from comine.study.options import DECLARATIONS, Mode, flag
from comine.v1 import study_pb2
from coordinator.cli import program

# The digest that the first release gave this study. Stored approvals hold such digests.
RELEASED_DIGEST = "04c861b3f4906522bd839172c7011aec0f1e4e89873c70e25daddd716dd99ecb"


def test_an_option_that_is_left_unset_does_not_change_a_digest():
    question = {"min_support": "1%", "min_confidence": 0.6, "catalog": ["b", "a"]}
    assert study_of(**question).digest().hex() == RELEASED_DIGEST
    assert study_of(**question, title="Thefts").digest().hex() != RELEASED_DIGEST


def test_every_option_has_a_flag_and_a_field_on_the_wire():
    assert set(DECLARATIONS) == set(study_pb2.Options.DESCRIPTOR.fields_by_name)
    assert set(map(flag, DECLARATIONS)) <= {each.opts[0] for each in program.commands["run"].params}


@pytest.mark.parametrize(
    "options",
    [
        {"min_support": "7%", "min_confidence": 0, "keep": "closed", "reveal": "counts", "title": "Thefts"},
        {"mode": "verify", "min_count": 3, "list_size": 9, "exact_labels": True},
        {"top_k": 3, "epsilon": "0.5", "delta": 0, "catalog": ["a"]},
    ],
)
def test_a_study_survives_the_wire(options):
    assert decode_study(encode_study(study_of(**options))) == study_of(**options)


@pytest.mark.parametrize("part", ["options", "schema"])
def test_an_unknown_option_is_refused(part):
    message = encode_study(study_of(min_count=3))
    getattr(message, part).MergeFromString(bytes([0xF8, 0x07, 1]))  # field 127 is 1
    with pytest.raises(InputError, match="does not know"):
        decode_study(message)


def test_every_mode_and_kind_has_an_entry_whose_parts_exist():
    assert (set(MODES), set(KINDS)) == (set(get_args(Mode)), set(get_args(Kind)))
    parts = [part for entry in (*MODES.values(), *KINDS.values()) for part in entry if isinstance(part, Named)]
    assert parts
    assert all(callable(part.load()) for part in parts)


@pytest.mark.parametrize("title", ["", "two\nlines", "x" * 101])
def test_a_title_is_one_short_line(title):
    with pytest.raises(InputError, match="--title"):
        study_of(min_count=1, title=title)


@pytest.mark.parametrize("as_given", [str, lambda path: path])
def test_a_catalog_may_be_a_path(tmp_path, as_given):
    (tmp_path / "labels.txt").write_text("Tea\n\njam\n")
    found = comine.mine([["tea", "rum"]], min_count=1, catalog=as_given(tmp_path / "labels.txt"))
    assert [each.items for each in found.patterns] == [("tea",)]
