"""`comine`."""

from comine import console
from coordinator.commands import analyst, local

program = console.program(
    "Find frequent itemsets, rules and subgraphs, in one data set or across several that stay apart."
)
for command in (*local.COMMANDS, *analyst.COMMANDS):
    program.add_command(command)


def main() -> None:
    console.run_program(program)
