"""What `add` settles and says, what the ledger keeps apart, and what the approval screen warns of."""

import secrets
from fractions import Fraction

import pytest
from click.testing import CliRunner

from comine.errors import InputError, StudyError
from comine.study.definition import Participant, Study
from comine.study.extras import DISCLOSED
from comine.study.options import Options
from comine.study.planning import plan_of
from comine.transport.keyring import Keyring
from party import screen
from party.cli import program
from party.policy import rule_on
from party.store import datasets, ledger, studies
from party.store.config import editing
from party.store.site import Site

VISITS = "who,day,drug\n" + "".join(f"p{number},01/02/2024,aspirin\n" for number in range(12)) + "x,13/01/2024,tea\n"


@pytest.fixture
def site(tmp_path):
    north = Site.create(tmp_path / "north", "north", "127.0.0.1:1", None)
    north.keyring.trust(Site.create(tmp_path / "south", "south", "127.0.0.1:2", None).keyring.card)
    north.keyring.trust(Keyring.create(tmp_path / "ana", "analyst", "ana").card)
    (north.home / "visits.csv").write_text(VISITS)
    return north


def command(site, *arguments):
    return CliRunner().invoke(program, [*arguments, "--home", str(site.home)], catch_exceptions=False).output


def add(site, name, *options):
    return command(site, "add", name, str(site.home / "visits.csv"), *options)


def submit(site, name, **options):
    """The study, its entry and the ruling on it."""
    dataset = datasets.named(site, name)
    sites = tuple(Participant(card.fingerprint, name) for card in (site.keyring.card, site.keyring.named("south")))
    question = Options.of_study(**{"min_count": 10} | options)
    study = Study(secrets.token_hex(16), site.keyring.named("ana").fingerprint, sites, question, dataset.schema)
    studies.insert(site, study, studies.new_entry(site, study), approved_by=None)
    entry = studies.find(site, study.id)
    return study, entry, rule_on(site, study, entry)


def release(site, name, epsilon):
    study, _, ruling = submit(site, name, epsilon=epsilon)
    with site.database.transaction() as transaction:
        ledger.charge(transaction, study, name, ruling.policy.population, ruling.budget)


def test_add_shows_the_public_columns_and_what_will_be_refused(site):
    said = add(site, "visits", "--columns=day,drug", "--floor=14")
    assert "public, and analysts see them without your approval: day, drug." in said
    assert "Releases will be refused: a release needs the data read with --date-order day-first" in said
    assert "fewer records than its floor of 14" in said
    with pytest.raises(StudyError, match="add it again"):
        submit(site, "visits", epsilon=1)

    assert "refused" not in add(site, "visits", "--columns=day,drug", "--floor=10", "--date-order=day-first")
    assert submit(site, "visits", epsilon=1)[2].approved_by is None


def test_a_new_name_does_not_bring_a_spent_budget_back(site):
    command(site, "budget", "--population=patients", "--epsilon=1")
    add(site, "visits", "--columns=drug", "--population=patients")
    release(site, "visits", 1)
    with pytest.raises(InputError, match="--population and one of: patients, site"):
        add(site, "again", "--columns=drug")
    with pytest.raises(InputError, match="no population 'patient'"):
        add(site, "again", "--columns=drug", "--population=patient")
    assert list(datasets.current(site)) == ["visits"]

    add(site, "visits", "--columns=drug")
    add(site, "again", "--columns=drug", "--population=patients")
    for name in ("visits", "again"):
        with pytest.raises(StudyError, match="overspend"):
            submit(site, name, epsilon="0.1")


def test_epsilon_for_a_record_is_not_added_to_epsilon_for_a_person(site):
    add(site, "persons", "--columns=drug", "--person-column=who")
    release(site, "persons", "0.5")
    assert "kept in another unit" in add(site, "rows", "--columns=drug")
    with pytest.raises(StudyError, match="for persons, or the reverse"):
        release(site, "rows", "0.5")
    assert ledger.account(site, "site") == {"person": (Fraction("0.5"), Fraction("1e-6"), 1)}
    assert [(row["unit"], row["epsilon_spent"]) for row in ledger.statement(site)] == [("person", 0.5)]


def test_a_release_is_refused_as_hopeless_only_on_public_figures(site):
    add(site, "visits", "--columns=drug")
    with pytest.raises(StudyError, match="could find nothing"):
        submit(site, "visits", epsilon=1, records=20)
    assert not ledger.account(site, "site")

    unsaid = screen.for_study(site, *submit(site, "visits", epsilon=1))
    assert all(words in unsaid for words in ("as many records as your 13", "hopeless", "left of its privacy budget"))
    study, entry, ruling = submit(site, "visits", epsilon=1, records=100_000)
    assert all(line in screen.for_study(site, study, entry, ruling) for line in plan_of(study.options, 2).lines())


def test_the_approval_screen_warns(site):
    add(site, "visits", "--columns=drug")
    plain = screen.for_study(site, *submit(site, "visits", title="Refills"))
    assert all(words in plain for words in ("Your floor is 10", "roughly how many records", "Refills"))
    assert "subtracted" not in plain
    assert "subtracted" in screen.for_study(site, *submit(site, "visits", reveal="counts"))

    with site.database.transaction() as transaction:
        transaction.execute("UPDATE studies SET started = 1")
    assert "subtracted" in screen.for_study(site, *submit(site, "visits"))

    standing = command(site, "allow", "visits", "--peer=south", "--analyst=ana")
    for words in ("when the study reached you", "ahead of it", "stops at the pattern limit", "altered software"):
        assert words in plain
        assert words in standing

    add(site, "visits", "--columns=drug", "--floor=1")
    assert "EVERY RECORD" in screen.for_study(site, *submit(site, "visits"))
    assert "EVERY RECORD" in command(site, "allow", "visits", "--peer=south", "--analyst=ana")


EXTRA_QUESTIONS = {
    "everywhere": {"holds": "everywhere"},
    "lift": {"min_confidence": "0.5", "min_lift": 2},
    "bands": {"reveal": "bands"},
    "top-k": {"top_k": 5, "min_count": None},
    "patterns": {"patterns": [["drug=aspirin"]]},
}
OLD_APPROVAL = '[[datasets.visits.allow]]\npeer = "south"\nanalyst = "ana"\nmodes = ["discover"]\ncounts = true\n'


@pytest.mark.parametrize("extra", EXTRA_QUESTIONS)
def test_an_approval_covers_an_extra_only_if_it_names_it(site, extra):
    add(site, "visits", "--columns=drug")
    site.config_path.write_text(site.config_path.read_text() + OLD_APPROVAL)
    assert submit(site, "visits", reveal="counts")[2][3:] == ("a standing approval", set())
    study, entry, ruling = submit(site, "visits", **EXTRA_QUESTIONS[extra])
    assert ruling.approved_by is None
    assert DISCLOSED[extra] in screen.for_study(site, study, entry, ruling)

    assert DISCLOSED[extra] in command(site, "allow", "visits", "--peer=south", "--analyst=ana", "--extra", extra)
    assert submit(site, "visits", **EXTRA_QUESTIONS[extra])[2][3:] == ("a standing approval", {extra})
    with editing(site.config_path) as document:
        document["datasets"]["visits"]["extras"] = []
    with pytest.raises(StudyError, match="`extras`"):
        submit(site, "visits", **EXTRA_QUESTIONS[extra])


def test_a_policy_without_counts_gives_no_bands(site):
    add(site, "visits", "--columns=drug")
    site.config_path.write_text(site.config_path.read_text() + "counts = false\n")
    with pytest.raises(StudyError, match="`extras`"):
        submit(site, "visits", reveal="bands")
