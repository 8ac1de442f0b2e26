import gzip
import zipfile

import duckdb
import numpy as np
import pytest

from regretless._errors import InputError
from regretless._tables.options import ReadOptions
from regretless._tables.table import read_table


def parquet(path, query):
    duckdb.sql(query).write_parquet(str(path.with_name("draft")))
    return path.with_name("draft").rename(path)


def workbook(path, **sheets):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    with zipfile.ZipFile(path, "w") as book:
        entries = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        links = "".join(
            f'<Relationship Id="{name}" Type="/worksheet" Target="worksheets/{name}.xml"/>'
            for name in sheets
        )
        book.writestr(
            "_rels/.rels",
            '<Relationships><Relationship Id="book" Target="xl/workbook.xml" Type="http://schemas.'
            'openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
        )
        book.writestr("xl/workbook.xml", f"<workbook><sheets>{entries}</sheets></workbook>")
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>"
            )
    return path


def test_parquet_types(tmp_path):
    path = parquet(
        tmp_path / "log.parquet",
        """SELECT p::DOUBLE AS d, p::FLOAT AS f, p::DECIMAL(20, 2) AS c, p AS t,
        k AS "it's ""k\"\"", id, y
        FROM (VALUES ('19.99', 'z', 9007199254740993, true), ('5', NULL, NULL, false),
        ('5', '007', 9007199254740992, true)) AS v(p, k, id, y)""",
    )
    table = read_table(path, [])
    for col in "dfct":
        assert table.numbers(col).tolist() == [19.99, 5, 5]
    assert table.labels("y").tolist() == [1, 0, 1]
    codes, names = table.keys('it\'s "k"', allow_missing=True)
    assert (codes.tolist(), names) == ([0, -1, 1], ["z", "007"])
    codes, names = table.keys("id", allow_missing=True)
    assert (codes.tolist(), names) == ([0, -1, 1], ["9007199254740993", "9007199254740992"])
    assert np.isnan(table.numbers("id", allow_missing=True)).tolist() == [False, True, False]
    with pytest.raises(InputError, match="row 2, column 'id': the cell is empty"):
        table.numbers("id")


@pytest.mark.parametrize(
    "name", ["a*.pq", "a?.pq", "a[1].pq", "it's.pq", "{a1,b}.pq", "a\\[1].pq", "\udce9.pq"]
)
def test_a_parquet_name_is_not_a_pattern(tmp_path, name):
    parquet(tmp_path / "a1.pq", "SELECT 1 AS p")
    path = parquet(tmp_path / name, "SELECT 2 AS p")
    assert read_table(path, ["p"]).numbers("p").tolist() == [2]


IDS = [str(10**18 + k) for k in range(4)]


@pytest.mark.parametrize("kind", ["DECIMAL(38, 0)", "DECIMAL(38, 9)", "BIGINT", "UBIGINT"])
def test_long_ids_in_parquet_stay_apart(tmp_path, kind):
    path = parquet(tmp_path / "log", f"SELECT unnest({[*IDS, '0']} || [NULL])::{kind} AS id")
    table = read_table(path, ["id"], ReadOptions(decimal=","))
    codes, names = table.keys("id", allow_missing=True)
    assert (codes.tolist(), names) == ([0, 1, 2, 3, 4, -1], [*IDS, "0"])
    np.testing.assert_equal(table.numbers("id", allow_missing=True), [*[1e18] * 4, 0, np.nan])


@pytest.mark.parametrize("line", ["{},x", '{{"id": {}}}'])
def test_long_ids_in_text_stay_apart(tmp_path, line):
    path = tmp_path / "log"
    path.write_text("\n".join(map(line.format, IDS)))
    assert read_table(path, ["1"]).keys("1")[1] == IDS


def test_ids_that_the_file_has_rounded_are_named(tmp_path):
    for path in (
        parquet(tmp_path / "double", f"SELECT unnest({IDS})::DOUBLE AS id"),
        parquet(tmp_path / "float", "SELECT 16777217::FLOAT AS id"),
        workbook(tmp_path / "book", data=[["id"], *([int(each)] for each in IDS)]),
    ):
        with pytest.raises(InputError, match=r"column 'id': .* ids this long merge"):
            read_table(path, ["id"]).keys("id")
    path = workbook(tmp_path / "book", data=[["id"], [2**53 - 1], *([each] for each in IDS)])
    assert read_table(path, ["id"]).keys("id")[1] == [str(2**53 - 1), *IDS]
    (tmp_path / "saved.csv").write_text("id,x\n1e+05,1\n1.23457E+18,2\n")
    table = read_table(tmp_path / "saved.csv", ["id"])
    table.keys("id")
    assert "'1.23457E+18', which have been rounded" in table.notices[0]


def test_parquet_names_are_those_in_the_file(tmp_path):
    polars = pytest.importorskip("polars")
    names = {"Price": [1], "s": [{"price": [0], "b": 0}], "price": [2], "price_1": [3], "": [4]}
    polars.DataFrame(names).write_parquet(tmp_path / "log")
    table = read_table(tmp_path / "log", [])
    assert table.columns == ["Price", "s", "price", "price_1", "5"]
    assert [table.numbers(col)[0] for col in ("Price", "price", "price_1", "5")] == [1, 2, 3, 4]
    with pytest.raises(InputError, match="columns 1 and 3 are each named 'PRICE'"):
        table.numbers("PRICE")


@pytest.mark.parametrize("form", ["csv", "json", "parquet", "xlsx"])
@pytest.mark.parametrize("piece", ["word ", "12345", "1    ", "     "])
def test_a_cell_may_be_of_any_length(tmp_path, form, piece):
    path, note = tmp_path / "log", f"1{piece * 40_000}x"
    if form == "xlsx":
        workbook(path, data=[["note", "p"], [note, 2]])
    else:
        duckdb.execute(f"COPY (SELECT '{note}' AS note, 2 AS p) TO '{path}' (FORMAT {form})")
    assert read_table(path, ["p"]).numbers("p").tolist() == [2]
    assert read_table(path, ["note"]).keys("note")[1] == [note]


def test_parquet_that_is_gzipped_or_empty(tmp_path):
    path = parquet(tmp_path / "log", "SELECT 2 AS p")
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert read_table(path, ["p"]).numbers("p").tolist() == [2]
    with pytest.raises(InputError, match="no rows"):
        read_table(parquet(path, "SELECT 'a' AS p LIMIT 0"), ["p"])


def test_a_sheet_mixes_true_numbers_with_numbers_kept_as_text(tmp_path):
    rows = [["Price"], [], ["id", "price"], [7, 1.234], ["007", "2,5"], ["Total", 3.734]]
    path = workbook(tmp_path / "log.xlsx", notes=[["hello"]], data=rows)
    table = read_table(path, ["id", "price"])
    assert table.numbers("price").tolist() == [1.234, 2.5]
    assert table.keys("id")[1] == ["7", "007"]
    assert len(table.notices) == 3
    with pytest.raises(InputError, match="row 5, column 'price': too dear"):
        table.require(table.numbers("price") < 2, "price", "too dear")


def test_two_sheets_with_the_columns_need_a_choice(tmp_path):
    path = workbook(tmp_path / "log.xlsx", May=[["p"], [1]], June=[["p"], [2]])
    with pytest.raises(InputError, match="'May', 'June' with --sheet"):
        read_table(path, ["p"])
    for sheet in ("june", "2"):
        assert read_table(path, ["p"], ReadOptions(sheet=sheet)).numbers("p").tolist() == [2]
    with pytest.raises(InputError, match="no sheet 'July'"):
        read_table(path, ["p"], ReadOptions(sheet="July"))
