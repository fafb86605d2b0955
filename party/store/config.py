"""site.toml: the daemon's settings and each data set's policy. An unknown key is an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from comine import limits
from comine.base.files import write_whole
from comine.base.settings import Section, parse_toml
from comine.study.options import exact
from comine.transport.identity import split_address

StudyMode = Literal["discover", "verify", "release"]
Positive = Annotated[int, Field(ge=1, le=limits.MAX_RECORDS)]


def _address(text: str) -> str:
    split_address(text)
    return text


Address = Annotated[str, AfterValidator(_address)]
Amount = Annotated[Fraction, BeforeValidator(partial(exact, "a budget"))]
WHOLE_SITE = "site"


class StandingApproval(Section):
    peer: str
    analyst: str
    modes: list[StudyMode]
    counts: bool = False


class Budget(Section):
    """All the releases about one population may together spend this much."""

    epsilon: Amount = Fraction(3)
    delta: Amount = Fraction("1e-5")


class Policy(Section):
    """Who may ask at all, and within which limits. Unset lists admit every trusted card."""

    peers: list[str] | None = None
    analysts: list[str] | None = None
    modes: list[StudyMode] | None = None
    counts: bool = True
    min_count: Positive = 10
    max_patterns: Positive = max(limits.DEFAULT_MAX_PATTERNS.values())
    max_list_size: Positive = 2**18
    max_seconds: Positive = 6 * 3600
    max_memory_mb: Positive = 8192
    population: str = WHOLE_SITE
    allow: list[StandingApproval] = []


class Config(Section):
    format: Literal[1]
    listen: Address
    proxy: Annotated[str, Field(pattern=r"^http://\S+$")] | None = None
    metrics: Address | None = None
    max_running: Annotated[int, Field(ge=1, le=64)] = 2
    max_submissions_per_hour: Positive = 1000
    datasets: dict[str, Policy] = {}
    budgets: dict[str, Budget] = {}

    @model_validator(mode="after")
    def _populations_have_budgets(self) -> Self:
        """A misspelt population must not open a fresh budget."""
        for name, policy in self.datasets.items():
            if policy.population not in (WHOLE_SITE, *self.budgets):
                raise ValueError(f"the population of {name} has no [budgets.{policy.population}]")
        return self

    def budget(self, population: str) -> Budget:
        return self.budgets.get(population) or Budget()

    def policy(self, dataset: str) -> Policy:
        return self.datasets.get(dataset) or Policy()


def create_config(path: Path, listen: str) -> None:
    write_whole(path, f'format = 1\nlisten = "{listen}"\n'.encode(), private=True)


def read_config(path: Path) -> Config:
    return parse_toml(Config, path, path.read_bytes())


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    """The document, to be changed in place. Comments survive, and an invalid result is never written."""
    import tomlkit

    read_config(path)
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    yield document
    content = tomlkit.dumps(document).encode()
    parse_toml(Config, path, content)
    write_whole(path, content, private=True)


def section(document: Any, group: str, name: str) -> Any:
    """The table [group.name] of a document that is being edited, made if need be."""
    import tomlkit

    return document.setdefault(group, tomlkit.table(is_super_table=True)).setdefault(name, tomlkit.table())
