"""What the two command lines share.

Heavy modules are imported inside functions, here and in both command lines, which keeps `--help` quick.
"""

from comine.console.cards import announce_card, renew_card, report_checks, trust_cards
from comine.console.delivery import check_out, deliver, filtered
from comine.console.options import (
    FOLDER,
    PATH,
    as_flags,
    cluster_option,
    filter_options,
    finish_option,
    given,
    home_option,
    json_option,
    output_options,
    question_of,
    release_options,
    study_options,
    two_site_options,
    yes_option,
)
from comine.console.reading import input_options
from comine.console.running import fail, program, run_program
from comine.console.terminal import answer, answer_rows, confirm, say

__all__ = [
    "FOLDER",
    "PATH",
    "announce_card",
    "answer",
    "answer_rows",
    "as_flags",
    "check_out",
    "cluster_option",
    "confirm",
    "deliver",
    "fail",
    "filter_options",
    "filtered",
    "finish_option",
    "given",
    "home_option",
    "input_options",
    "json_option",
    "output_options",
    "program",
    "question_of",
    "release_options",
    "renew_card",
    "report_checks",
    "run_program",
    "say",
    "study_options",
    "trust_cards",
    "two_site_options",
    "yes_option",
]
