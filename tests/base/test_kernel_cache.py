"""The cache of compiled kernels, damaged and shared. A new import of a toy module stands for a new run."""

import importlib.util
import itertools
import resource
import shutil
import sys
from contextlib import contextmanager

import pytest

SOURCE = """
from comine.base.kernel import kernel

@kernel
def scaled(value):
    return value * 0x1122334455
"""
FACTOR = 0x1122334455


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def new_run(tmp_path, cache, monkeypatch):
    def imported():
        spec = importlib.util.spec_from_file_location("toy", tmp_path / "toys/toy.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "toy", module)
        spec.loader.exec_module(module)
        return module.scaled

    (tmp_path / "toys").mkdir()
    (tmp_path / "toys/toy.py").write_text(SOURCE)
    return imported


def files_in(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


def outcome(scaled, value=3):
    """The answer, and whether it came from the cache."""
    return scaled(value), not scaled.stats.cache_misses


def with_another_factor(content):
    """Flip one bit of the constant in the machine code, which leaves the code valid."""
    return content.replace(FACTOR.to_bytes(8, "little"), (FACTOR ^ 1).to_bytes(8, "little"))


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda content: content[:-100], lambda content: bytes(len(content)), with_another_factor],
    ids=["empty", "truncated", "zeroed", "flipped"],
)
def test_a_damaged_entry_is_compiled_again_and_replaced(new_run, cache, damage):
    assert outcome(new_run()) == (3 * FACTOR, False)
    for path in files_in(cache):
        path.write_bytes(damage(path.read_bytes()))
    assert outcome(new_run()) == (3 * FACTOR, False)
    assert outcome(new_run()) == (3 * FACTOR, True)


def test_two_runs_that_compile_at_once_cannot_mix_their_entries(new_run, cache):
    """Each run finds the cache empty and compiles for another type. Try every order in which their files can land."""
    written = []
    for value in (3, 0.5):
        new_run()(value)
        written.append({path: path.read_bytes() for path in files_in(cache)})
        for path in files_in(cache):
            path.unlink()
    paths = sorted({*written[0], *written[1]})
    for last_writers in itertools.product(written, repeat=len(paths)):
        for path, files in zip(paths, last_writers, strict=True):
            path.write_bytes(files.get(path) or (written[0] | written[1])[path])
        assert (new_run()(0.5), new_run()(3)) == (0.5 * FACTOR, 3 * FACTOR)


def test_an_entry_under_the_name_of_another_is_a_miss(new_run, cache):
    new_run()(3)
    new_run()(0.5)
    shutil.copy(*files_in(cache)[:2])
    assert (new_run()(0.5), new_run()(3)) == (0.5 * FACTOR, 3 * FACTOR)


@contextmanager
def no_room():
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_full_disk_does_not_stop_a_run(new_run, cache):
    scaled = new_run()
    with no_room():
        answer = scaled(3)
    assert (answer, files_in(cache)) == (3 * FACTOR, [])


def test_a_cache_that_cannot_be_made_does_not_stop_a_run(new_run, cache):
    cache.write_text("not a folder")
    assert outcome(new_run()) == (3 * FACTOR, False)


def test_a_cache_that_others_can_write_is_not_used(new_run, cache):
    (cache / "comine").mkdir(parents=True)
    (cache / "comine").chmod(0o777)
    assert outcome(new_run()) == (3 * FACTOR, False)
    assert not files_in(cache)
