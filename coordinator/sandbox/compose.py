"""The jobs of docker-compose.yml: `python -m coordinator.sandbox.compose prepare`, then `… perform` or `… network`."""

import os
import shutil
import tempfile
from pathlib import Path

import click

from comine import console
from coordinator.client import Client
from coordinator.sandbox import demo, sites


@click.group()
def program() -> None:
    pass


@program.command()
@click.argument("volumes", type=console.FOLDER)
@click.argument("out", type=console.FOLDER)
@click.argument("user", type=int)
def prepare(volumes: Path, out: Path, user: int) -> None:
    """As root, furnish the volumes of the sites and the analyst afresh, and hand them and OUT to USER."""
    homes = [volumes / name / "home" for name in (*demo.SITES, *demo.MEMBERS, sites.ANALYST)]
    for home in homes:
        shutil.rmtree(home, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        datasets = demo.generate(Path(folder))
        datasets |= {site: {"incidents": demo.incidents_of(site, Path(folder))} for site in demo.MEMBERS}
        sites.set_up(
            [sites.Plan(site, volumes / site / "home", f"{site}:7443", datasets[site]) for site in datasets],
            homes[-1],
        )
    for root in (*homes, out):
        for path in (root, *root.rglob("*")):
            os.chown(path, user, user, follow_symlinks=False)


@program.command()
@click.argument("out", type=console.FOLDER)
def perform(out: Path) -> None:
    """Run the demo's studies as the analyst whose folder is $COMINE_HOME."""
    demo.perform(Client(), out)


@program.command()
@click.argument("out", type=console.FOLDER)
def network(out: Path) -> None:
    """Run a study of all four sites, as that analyst."""
    demo.perform_as_network(Client(), out)


if __name__ == "__main__":
    console.run_program(program)
