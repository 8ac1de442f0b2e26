import gzip
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regretless._errors import InputError
from regretless._tables import cells
from regretless._tables.options import ReadOptions
from regretless._tables.table import read_table

CLEAN = "item,price\ncafé,19.99\ntea,1234.5\ncafé,5\n"
PRICES = [19.99, 1234.5, 5]


@pytest.fixture
def read(tmp_path):
    def read(content, *columns, keep_all=False, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, columns, ReadOptions(**options), keep_all=keep_all)

    return read


SPELLINGS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": "  item   price\n café\t19.99 \n tea  1234.5\ncafé 5\n",
    "decimal commas": "item;price\ncafé;19,99\ntea;1.234,5\ncafé;5\n",
    "currency": 'item,price\ncafé,$19.99\ntea,"$1,234.50"\ncafé,$ 5\n',
    "euros": "item;price\ncafé;19,99 €\ntea;1\xa0234,50 €\ncafé;5 €\n",
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "header case": CLEAN.replace("item,price", " ITEM , Price "),
    "titles": 'Price\n"Q3" report, by item\n\n' + CLEAN,
    "total": CLEAN + "\nTotal,1259.49\n",
    "repeated header": CLEAN.replace("tea", "\ufeffitem,price\ntea"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,\n \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing below the header": CLEAN.replace("\n", ",\n").replace("price,", "price"),
    "trailing on the header": CLEAN.replace("price", "price,"),
    "json lines": '{"item":"café","price":19.99}\n\n{"price":1234.5,"item":"tea"}\n'
    '{"item":"café","price":"5","more":[1]}',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_everyday_spellings_give_the_clean_result(read, spelling):
    table = read(SPELLINGS[spelling], "item", "price")
    codes, names = table.keys("item")
    assert table.numbers("price").tolist() == PRICES
    assert (codes.tolist(), names) == ([0, 1, 0], ["café", "tea"])
    assert bool(table.notices) == (spelling in ("titles", "total", "repeated header"))


@pytest.mark.parametrize(
    ("text", "col", "options", "expected"),
    [
        ("19.99\n5\n", "1", {}, [19.99, 5]),
        ("0 2 0.5\n1 7 0.25\n", "2", {}, [2, 7]),
        ("a,1\nb,2\n", "2", {}, [1, 2]),
        ("1,5;2\n2,5;3\n", "1", {}, [1.5, 2.5]),
        ("1,5 2,5\n3,5 4,5\n", "1", {}, [1.5, 3.5]),
        ("1,5\n2,5\n", "1", {"decimal": ","}, [1.5, 2.5]),
        ("1,5\n2,5\n", "1", {"delimiter": ","}, [1, 2]),
        ("1,5\n2,5\n", "2", {}, [5, 5]),
        ("p\n1,5\n2\n3,25\n", "p", {}, [1.5, 2, 3.25]),
        ("p\n1,5\n2\n3,25\n", "1", {"decimal": ","}, [1.5, 2, 3.25]),
        ("1,5\n2\n3\n", "1", {}, [1.5, 2, 3]),
        ("1\t\t3\n4\t\t6\n", "3", {}, [3, 6]),
        ("Jan 5 2024,7\nJan 6 2024,8\n", "2", {}, [7, 8]),
        ("p\n3.75-\n", "p", {}, [-3.75]),
        ("p\n1,5\n2\n3\n4\n", "p", {}, [1.5, 2, 3, 4]),
        ("unit price\n1\n2\n", "unit price", {}, [1, 2]),
        ("unit price\n1\n2\n", "1", {}, [1, 2]),
        ("a,p\nx,1\ny,2\n", "2", {}, [1, 2]),
        ("Report\n\n1,7\n2,8\n", "2", {}, [7, 8]),
        ("id,2024\n1,7\n", "2024", {}, [7]),
        ("5,6\n1,7\n", "2", {"header": True}, [7]),
        ("p,P\n1,2\n", "P", {}, [2]),
        ("a,p\nx,1.234\n", "p", {}, [1.234]),
        ("a;p\nx;1.234\n", "p", {"decimal": ","}, [1234]),
        ("a;p\nx;1.234\ny;0.5\n", "p", {}, [1.234, 0.5]),
        ("p\n0.125\n1.234\n", "p", {}, [0.125, 1.234]),
        ("p\n1234.567\n1.234\n", "p", {}, [1234.567, 1.234]),
        ("a\tp\n0.5\t1.234\n", "p", {}, [1.234]),
        ("a;p\n0,5;1.234\n", "p", {}, [1234]),
        ('a,p\n0.5,"1,234"\n', "p", {}, [1234]),
        ("a;p\nx;1,1 %\ny;0\nz;(5%)\n", "p", {}, [0.011, 0, -0.05]),
        ("a;p\nx;1.234\ny;0,5\n", "p", {}, [1234, 0.5]),
        ("a;p\nx;(1'000.5)\ny;\u22122\nz;-$3\nw;1e3\n", "p", {}, [-1000.5, -2, -3, 1000]),
        ("a,p\nTotal,1\nShell,2\nTotal,4\n", "p", {}, [1, 2, 4]),
    ],
)
def test_no_row_is_lost_or_split(read, text, col, options, expected):
    assert read(text, col, **options).numbers(col).tolist() == expected


@pytest.mark.parametrize(
    ("content", "col", "message"),
    [
        ("", "p", "log.csv: the file is empty"),
        (" \n\n", "p", "the file is empty"),
        ("a,p\n", "p", "no rows of data"),
        ("a,b\n1,2\n", "p", "no column 'p'; the columns are 'a', 'b'"),
        ("1,2\n3,4\n", "p", "no header, so give a position from 1 to 2"),
        ("1,2\n3,4\n", "3", "no column '3'"),
        ("p,p\n1,2\n", "p", "columns 1 and 2 are each named 'p'"),
        ("a,p\n1,2\n1,2,5\n3,4\n", "p", "row 3: the row has 3 cells, but the table has 2; --skip"),
        ("a,p\n1,2\n1\n3,4\n", "p", "row 3: the row has 1 cell,"),
        ('a,p\nx,1\n"y,2\nz,3\n', "p", "row 3: a quote is never closed"),
        ('T\n\na,p\n"x\ny",1\n\nz,oops\n', "p", "row 7, column 'p': 'oops' is not a number"),
        ("a,p\nx,1\ny,\n", "p", "row 3, column 'p': the cell is empty"),
        ("a,p\nx,1\ny,NaN\n", "p", "'NaN' marks a missing value"),
        ("a,p\nx,1\ny,inf\n", "p", "'inf' is too large"),
        ("a,p\nx,1\ny,2024_01\n", "p", "'2024_01' is not a number"),
        ("a,p\nx,1\ny,5%\n", "p", "row 3, column 'p': either every number has a percent sign"),
        ('p,q\n1.234,"0,5"\n', "p", "'1.234' is 1.234 with --decimal '.' but"),
        ("1 NA\n2 3\n", "2", "row 1, column 2: 'NA'"),
        ("a;p\nx;7\ny;1.234\n", "p", "row 3, column 'p': '1.234' is 1.234 with --decimal '.' but"),
        ('a,p\nx,"1,234"\n', "p", "'1,234' is 1234 with --decimal '.'"),
        ("a;p\nx;1,5\ny;2,5\nz;3.5\n", "p", "row 4, column 'p': '3.5' does not fit"),
        ("1,5\n2,5\n", "1", "row 1: '1,5' may be one number or several; give --delimiter"),
        ("a,p\nx,1\ny,2\n,3\n", "p", "row 4, column 'p': this looks like a total"),
        ("a,p\nx,1\ny,2\nx total,3\nz,9\n", "p", "row 4, column 'p': this looks like a total"),
        (bytes(range(256)) * 4, "p", "neither text"),
        (gzip.compress(CLEAN.encode())[:-9], "p", "gzip data is damaged"),
        (b"PAR1\x15junk", "p", "Parquet file cannot be read"),
        (b"PK\x03\x04junk", "p", "not a workbook"),
        ('{"p":1}\n{"p":\n', "p", "row 2: the line is not one whole JSON object"),
        ('[{"p":1}]', "p", "only as JSON Lines"),
    ],
)
def test_bad_input_is_named(read, content, col, message):
    with pytest.raises(InputError, match=message):
        read(content, col).numbers(col)


def test_unreadable_paths(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv", ["p"])
    with pytest.raises(InputError, match="directory"):
        read_table(tmp_path, ["p"])


def test_row_numbers_hold_far_into_a_file(read):
    text = "a,p\n" + '"x\ny",1\n\n' * 1000 + "z,1\n" * 2000 + "z,?\n"
    with pytest.raises(InputError, match="row 5002,"):
        read(text, "p").numbers("p")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_into_a_file(read, encoding):
    text = "k\n" + "a\n" * 20_000 + "é €\n"
    assert read(text.encode(encoding), "k").keys("k")[1] == ["a", "é €"]


def test_a_doubtful_total_is_noticed(read):
    table = read("a,p\nx,1\nTotal Recall,7\ny,2\n", "p")
    assert table.numbers("p").tolist() == [1, 7, 2]
    assert "labelled like a total" in table.notices[0]


def test_a_pair_of_stray_quotes_is_noticed(read):
    table = read('a,p\n"x,1\ny,2\nz",3\nw,4\n', "p")
    assert "stray quote (row 2)" in table.notices[0]


def test_skipping_counts_each_row_once_and_shows_the_earliest(read):
    table = read("p,y\n1,yes\n2,0.5\nx,?\n3\n-4,FALSE\n5,1.0\n", "p", "y", skip_bad_rows=True)
    prices, labels = table.numbers("p"), table.labels("y")
    table.require(prices > 0, "p", "a price must be positive")
    assert np.isfinite(prices).all()
    assert (prices[table.good].tolist(), labels[table.good].tolist()) == ([1, 5], [1, 1])
    assert (len(table), table.skipped) == (6, 4)
    assert "skipped 4 bad rows of 6; the first is row 3, column 'y'" in table.notices[0]


def test_skipping_every_row_is_an_error(read):
    with pytest.raises(InputError, match="no good row is left"):
        read("p\nx\ny\n", "p", skip_bad_rows=True).numbers("p")


def test_keys_stay_text(read):
    table = read("k,p\n7,1\n007,1\nNA,1\n,1\n7 ,1\n", "k")
    codes, names = table.keys("k", allow_missing=True)
    assert (codes.tolist(), names) == ([0, 1, -1, -1, 0], ["7", "007"])
    with pytest.raises(InputError, match="row 4, column 'k'"):
        table.keys("k")


def test_all_columns_with_missing_cells(read):
    table = read(",y,a,a\n0,1,NA,2\n1,3,4,\n", "y", keep_all=True)
    assert table.columns == ["1", "y", "3", "4"]
    values = [table.numbers(col, allow_missing=True) for col in table.columns]
    np.testing.assert_array_equal(values, [[0, 1], [1, 3], [np.nan, 4], [2, np.nan]])


def test_mixed_currencies_are_noticed(read):
    table = read("p\n$1\n€2\n", "p")
    assert table.numbers("p").tolist() == [1, 2]
    assert "mixes currencies ($, €)" in table.notices[0]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    table = read_table("-", ["price"])
    assert (table.name, table.numbers("price").tolist()) == ("standard input", PRICES)


@given(st.floats(-1e15, 1e15))
def test_every_spelling_rounds_as_python_does(value):
    text = f"{value:,.7f}"
    expected = float(text.replace(",", ""))
    assert cells.number(text, ".") == expected
    assert cells.number(text.translate(str.maketrans(".,", ",.")) + " €", ",") == expected


def test_options_import_nothing_heavy():
    code = "import sys, regretless._tables.options; assert not {'numpy', 'duckdb'} & {*sys.modules}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_public_data(shared_data):
    table = read_table(shared_data / "auctions/ipinyou_2997.txt", ["2"])
    prices = table.numbers("2")
    assert (len(table), 63 * np.count_nonzero(prices >= 63)) == (156_063, 3_009_762)
    table = read_table(shared_data / "auctions/ebay.csv", ["bidder"])
    assert np.count_nonzero(table.keys("bidder", allow_missing=True)[0] < 0) == 16
    assert len(read_table(shared_data / "forecasts/epl0405.csv", ["FTR"])) == 380


def test_minus_one_is_the_negative_label_unless_there_is_a_zero(read):
    assert read("y\n-1\n+1\n-1.0\n", "y").labels("y").tolist() == [0, 1, 0]
    with pytest.raises(InputError, match="row 2, column 'y': labels cannot mix -1 with the 0 of"):
        read("y\n-1\n1\n0\n", "y").labels("y")


def test_a_letter_is_a_label_but_may_still_name_a_column(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("t,y\n1,t\n2,f\n3,Y\n4,N\n")
    assert read_table(path, ["2"]).labels("2").tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("text", "rows", "taken"),
    [
        ("date,7203,6758\n2024-01-01,0.5,0.25\n", 1, "the header"),
        ("2024-01-01,3,4\n2024-01-02,0.5,0.25\n", 2, "data"),
        (",0,1\n0,0.5,0.25\n", 2, "data"),
        ("7203,6758\n0.5,0.25\n", 2, "data"),
    ],
)
def test_a_first_row_with_numbers_is_never_judged_silently(tmp_path, text, rows, taken):
    path = tmp_path / "log.csv"
    path.write_text(text)
    table = read_table(path, [])
    assert len(table) == rows
    assert f"took row 1 as {taken};" in table.notices[0]
