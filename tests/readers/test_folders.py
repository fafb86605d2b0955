"""Many files as one data set, in this process and as the shards that a cluster would hold."""

from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reader_samples import LONG, baskets_of

import comine
from comine.errors import InputError
from comine.readers import shards
from comine.readers.options import ReadOptions


@pytest.fixture(params=["whole", "shards"])
def read_folder(request, tmp_path):
    """The sorted baskets of some files."""

    def read(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        if request.param == "whole":
            return sorted(baskets_of(comine.read(tmp_path, **options)))
        paths, reading = shards.list_files(tmp_path), ReadOptions(**options)
        parts = shards.plan(paths, reading, lambda step, *arguments: step(*arguments), nullcontext)
        return sorted(basket for part in parts if part.records for basket in baskets_of(part.records))

    return read


@pytest.mark.parametrize("spell", ["{}", "R{:04}"])
def test_ids_that_restart_in_each_file(read_folder, spell):
    first, second = spell.format(1), spell.format(2)
    files = {"a.csv": f"id,item\n{first},tea\n{second},jam\n", "b.csv": f"id,item\n{first},egg\n{first},ham\n"}
    with pytest.raises(InputError, match=r"a\.csv and .*b\.csv both count .*--ids per-file"):
        read_folder(files, **LONG)
    assert read_folder(files, **LONG, ids="per-file") == [["egg", "ham"], ["jam"], ["tea"]]
    assert read_folder(files, **LONG, ids="across-files") == [["egg", "ham", "tea"], ["jam"]]


def test_ids_per_file_with_persons(read_folder):
    files = {"a.csv": "id,item,who\n1,tea,ann\n2,jam,bob\n", "b.csv": "id,item,who\n1,egg,bob\n2,ham,bob\n"}
    assert read_folder(files, **LONG, ids="per-file", person_column="who") == [["egg"], ["ham"], ["jam"], ["tea"]]


def test_a_record_may_go_on_in_the_next_file(read_folder):
    files = {"a.csv": "id,item\n1,tea\n2,jam\n", "b.csv": "ITEM;ID\negg;2\nham;3\n", "c.csv": "id,item\n", "d.csv": ""}
    assert read_folder(files, **LONG) == [["egg", "jam"], ["ham"], ["tea"]]


def test_shared_ids_get_a_remark(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("id,item\n7,tea\n3,jam\n")
    (tmp_path / "b.csv").write_text("id,item\n3,egg\n")
    assert len(comine.read(tmp_path, **LONG)) == 2
    assert "--ids per-file" in caplog.text


def test_items_may_say_from_which_file_they_came(read_folder):
    files = {"conditions.csv": "id,item,onset\n1,44,May\n2,55,\n", "medications.csv": "dose,id,item\n5,1,44\n5,2,\n"}
    assert read_folder(files, **LONG, label_by_file=True) == [["conditions:44", "medications:44"], ["conditions:55"]]


def test_more_files_than_shards(read_folder):
    files = {f"{number:03}.csv": f"id,item\n{number},a\n{number + 1},b\n" for number in range(70)}
    assert read_folder(files, **LONG) == [["a"], *[["a", "b"]] * 69, ["b"]]


def test_onehot_files_may_have_different_items(read_folder):
    files = {"a.csv": "tea,jam\n1,0\n", "b.csv": "egg,tea\n1,1\n"}
    assert read_folder(files, layout="onehot") == [["egg", "tea"], ["tea"]]


def test_each_file_has_its_own_names_for_items(read_folder):
    files = {"a.txt": "@ITEM=1=tea\n1\n", "b.txt": "@ITEM=1=jam\n@ITEM=2=tea\n1 2\n", "c.txt": ""}
    assert read_folder(files) == [["jam", "tea"], ["tea"]]


def test_files_that_spell_a_number_differently(read_folder):
    files = {"a.csv": "ward\n3\n", "b.csv": "ward\n3.0\n"}
    with pytest.raises(InputError, match="--numbers"):
        read_folder(files, layout="table")
    assert read_folder(files, layout="table", numbers="by-value") == [["ward=3"]] * 2


def test_files_of_several_types(read_folder):
    files = {"part.001": "a b\n", "part.dat": "a\n"}
    with pytest.raises(InputError, match="several kinds"):
        read_folder(files)
    assert read_folder(files, file_type="dat") == [["a"], ["a", "b"]]


@pytest.mark.parametrize(("extension", "header", "options"), [("dat", "\n", {}), ("csv", "x\n", {"layout": "table"})])
def test_records_with_no_id_go_by_file_and_line(tmp_path, extension, header, options):
    for name in "ab":
        (tmp_path / f"{name}.{extension}").write_text(header + "tea\n")
    assert list(comine.read(tmp_path, **options).ids) == [f"a.{extension}:2", f"b.{extension}:2"]


@given(st.lists(st.text("012  \n", max_size=12) | st.sampled_from(["1 2\n3\n", "4", "x\n"]), min_size=1, max_size=4))
def test_files_of_numbers_read_together_as_they_do_apart(tmp_path_factory, texts):
    folder = tmp_path_factory.mktemp("numbers")
    for number, text in enumerate(["7\n", *texts]):
        (folder / f"{number}.dat").write_text(text)
    expected = {
        f"{number}.dat:{line}": sorted(set(row.split()))
        for number, text in enumerate(["7\n", *texts])
        for line, row in enumerate(text.split("\n"), 1)
        if row.strip()
    }
    data = comine.read(folder)
    assert dict(zip(data.ids, baskets_of(data), strict=True)) == expected
