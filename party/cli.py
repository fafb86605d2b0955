"""`comine-party`."""

import sqlite3

from comine import console
from party.commands import data, identity, inspection, oversight

program = console.program("Run a comine site beside your data, and decide which studies it answers.")
for command in (*identity.COMMANDS, *data.COMMANDS, *inspection.COMMANDS, *oversight.COMMANDS):
    program.add_command(command)


def main() -> None:
    try:
        console.run_program(program)
    except sqlite3.Error as error:
        from party.store import database

        if database.is_damage(error):
            console.fail([f"site.db is damaged ({error}); {database.REMEDY}"], 4)
        console.fail([f"the site's database: {error}"], 4)
