import gzip
import io
import sys

import duckdb
import pytest

from regretless._errors import InputError
from regretless._tables.options import ReadOptions
from regretless._tune.instances import read_instances

THREE = ([5, 7, 1.5], [4, 6, 2], 10)
PISINGER = "3 10\n5 4\n7 6\n1.5 2\n"
TABLE = "value,weight,capacity\n5,4,10\n7,6,10\n1.5,2,10\n"


def plain(found):
    return {
        key: [(values.tolist(), weights.tolist(), room) for values, weights, room in group]
        for key, group in found.groups.items()
    }


@pytest.fixture
def read(tmp_path):
    def read(*contents, skip=False, **columns):
        paths = [tmp_path / f"file{i}" for i in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_instances(paths, ReadOptions(skip_bad_rows=skip), **columns)

    return read


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (PISINGER, {}),
        (PISINGER.strip().replace("\n", "\r\n"), {}),
        ("\n" + PISINGER.replace(" ", "\t") + "\n1 1 0\n\n", {}),
        (PISINGER.encode("utf-16"), {}),
        (PISINGER.encode("utf-8-sig"), {}),
        (gzip.compress(PISINGER.encode()), {}),
        (PISINGER.replace("10", "99"), {"capacity": "10"}),
        (TABLE, {}),
        (gzip.compress(TABLE.encode()), {}),
        ("Value;Weight;Capacity\n5;4;10\n7;6;\n1,5;2;\n", {}),
        ("p,kg,c\n5,4,10\n7,6,10\n1.5,2,10\n", {"value": "p", "weight": "kg", "capacity": "c"}),
        ("value,weight\n5,4\n7,6\n1.5,2\n", {"capacity": 10}),
        ("5 4\n7 6\n1.5 2\n", {"value": "1", "weight": "2", "capacity": "10"}),
        ("5,4,10\n7,6,10\n1.5,2,10\n", {"value": "1", "weight": "2", "capacity": "3"}),
    ],
)
def test_spellings_of_one_instance(read, content, columns):
    assert plain(read(content, **columns)) == {None: [THREE]}


@pytest.mark.parametrize("text", [PISINGER, TABLE])
def test_standard_input(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert plain(read_instances(["-"], ReadOptions())) == {None: [THREE]}


def test_parquet(tmp_path):
    path = tmp_path / "items.parquet"
    rows = "values (5, 4, 10), (7, 6, 10), (1.5, 2, 10)"
    duckdb.sql(f"from ({rows}) t(value, weight, capacity)").write_parquet(str(path))
    assert plain(read_instances([path], ReadOptions())) == {None: [THREE]}


@pytest.mark.parametrize("solution", ["", "1 0\n"])
def test_two_items_that_look_like_a_solution(read, solution):
    assert plain(read("2 5\n3 4\n1 1\n" + solution)) == {None: [([3, 1], [4, 1], 5)]}


def test_groups_span_files_but_instances_do_not(read):
    head = "site,instance,value,weight,capacity\n"
    found = read(
        head + "n,b,1,2,5\ns,b,3,4,6\nn,a,5,6,7\nn,b,7,8,5\n", head + "s,b,9,1,2\n", by="site"
    )
    assert plain(found) == {
        "n": [([1, 7], [2, 8], 5), ([5], [6], 7)],
        "s": [([3], [4], 6), ([9], [1], 2)],
    }


def test_bad_rows_are_skipped_and_counted_on_request(read):
    found = read(TABLE + "x,1,10\n1,-1,10\n", "4 10\n5 4\n7\n7 6\n1.5 2\n", skip=True)
    assert plain(found) == {None: [THREE, THREE]}
    assert (found.skipped, len(found.notices)) == (3, 2)


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("", {}, "empty"),
        ("4 10\n5 4\n7 6\n1 2\n1 0 1\n", {}, "row 1: the item count is 4, but the file lists 3"),
        ("1 10\n5 4\n7 6\n", {}, "count is 1, but the file lists 2"),
        ("3 10\n", {}, "count is 3, but the file lists 0"),
        ("1.5 10\n5 4\n", {}, "not a count of items"),
        ("1 -10\n5 4\n", {}, "row 1: the capacity"),
        ("2 10\n5 4\n\n7 x\n", {}, "row 4, column 'weight': 'x' is not a number"),
        ("2 10\n5 4\n7 6 3\n", {}, "row 3: an item is a value and a weight"),
        (PISINGER, {"by": "site"}, "no column 'site'"),
        (TABLE + "1,1,11\n", {}, "row 5, column 'capacity': the capacity differs"),
        (TABLE + "1,-1,10\n", {}, "row 5, column 'weight': a weight cannot be negative"),
        ("value,weight,capacity\n1,2,\n", {}, "row 2, column 'capacity': .* no capacity"),
        ("value,weight\n1,2\n", {}, "give --capacity"),
        (TABLE, {"capacity": "room"}, "no column 'room'"),
        (TABLE, {"instance": "id"}, "no column 'id'"),
    ],
)
def test_bad_files(read, content, columns, message):
    with pytest.raises(InputError, match=f"file0.*{message}"):
        read(content, **columns)


def test_bad_arguments(read, tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_instances([tmp_path / "absent"], ReadOptions())
    with pytest.raises(InputError, match="no files"):
        read()
    with pytest.raises(InputError, match="from 0 up"):
        read(TABLE, capacity="-1")
