"""What the two command lines share.

Heavy modules are imported inside functions, here and in both command lines, which keeps `--help` quick.
"""

from comine.console.cards import announce_card, renew_card, report_checks, trust_cards
from comine.console.delivery import check_filters, check_out, deliver, filtered, filters_of
from comine.console.options import (
    FLOOR,
    FOLDER,
    PATH,
    cluster_option,
    filter_options,
    finish_option,
    given,
    home_option,
    json_option,
    narrowing_options,
    occurrences_option,
    one_site_options,
    output_options,
    question_of,
    study_options,
    yes_option,
)
from comine.console.reading import input_options
from comine.console.running import fail, program, run_program
from comine.console.terminal import answer, answer_rows, confirm, say

__all__ = [
    "FLOOR",
    "FOLDER",
    "PATH",
    "announce_card",
    "answer",
    "answer_rows",
    "check_filters",
    "check_out",
    "cluster_option",
    "confirm",
    "deliver",
    "fail",
    "filter_options",
    "filtered",
    "filters_of",
    "finish_option",
    "given",
    "home_option",
    "input_options",
    "json_option",
    "narrowing_options",
    "occurrences_option",
    "one_site_options",
    "output_options",
    "program",
    "question_of",
    "renew_card",
    "report_checks",
    "run_program",
    "say",
    "study_options",
    "trust_cards",
    "yes_option",
]
