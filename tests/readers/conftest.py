"""Fixtures for the readers' tests."""

import pytest

import comine


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


@pytest.fixture
def read(write):
    """Read a file with this name and content."""
    return lambda name, content, **options: comine.read(write(name, content), **options)
