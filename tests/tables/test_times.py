import zipfile
from datetime import UTC, date, datetime, timedelta

import duckdb
import numpy as np
import pytest

from regretless import InputError
from regretless._tables.options import ReadOptions
from regretless._tables.table import read_table

DAY = 86_400
JANUARY_31 = datetime(2024, 1, 31, tzinfo=UTC).timestamp()


@pytest.fixture
def table(tmp_path):
    def read(*cells, skip=False):
        path = tmp_path / "log.csv"
        path.write_text("when,x\n" + "".join(f'"{cell}",1\n' for cell in cells))
        return read_table(path, ["when"], ReadOptions(skip_bad_rows=skip))

    return read


@pytest.mark.parametrize(
    ("start", "tick"),
    [
        ("170000000000000000", 1),
        ("1700000000.00000000", 1e-9),
        ("2024-01-31T09:30:00.00000000", 1e-9),
    ],
)
def test_times_finer_than_a_double_keep_their_order(table, start, tick):
    times = table(*(f"{start}{last}" for last in "1224")).times("when")
    assert times == pytest.approx(np.array([0, 1, 1, 3]) * tick, rel=1e-6)
    with pytest.raises(InputError, match=r"row 3.* is earlier than"):
        table(f"{start}2", f"{start}1").times("when")


def test_nanoseconds_stay_apart_over_decades(table):
    late = 17 * 10**17
    times = table(10**18, late, late + 1, late + 1, late + 2, late + 1000).times("when")
    assert np.sign(np.diff(times)).tolist() == [1, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        *((text, 0) for text in ("2024-01-31", "2024/1/31", "20240131", "31.1.24", "01-31-2024")),
        *((text, 0) for text in ("31 Jan 2024", "31-JAN-24", "Wednesday, January 31st, 2024")),
        *((text, -720) for text in ("2024-01", "01/2024", "Jan 2024", "2024Q1", "2024-W01")),
        ("2024-01-31T09:30", 9.5),
        ("2024-01-31T09:30:00+01:00", 8.5),
        ("2024-01-31 09:30:00 UTC", 9.5),
        ("31/01/2024 9:30 PM", 21.5),
        ("1/31/24 12:30 a.m.", 0.5),
        ("Wed, 31 Jan 2024 09:30:00 -0500", 14.5),
    ],
)
def test_spellings(table, text, hours):
    assert table(text, text).times("when").tolist() == [JANUARY_31 + 3600 * hours] * 2


@pytest.mark.parametrize("form", ["%d/%m/%y %H:%M", "%m/%d/%Y %I:%M %p", "%d %B %Y, %H:%M:%S"])
def test_written_moments_come_back(table, form):
    minutes = np.sort(np.random.default_rng(0).integers(0, 30_000_000, 300))
    start = datetime(1990, 1, 1, tzinfo=UTC)
    written = [(start + timedelta(minutes=int(m))).strftime(form) for m in minutes]
    assert np.array_equal(table(*written).times("when"), start.timestamp() + 60 * minutes)


def test_numbers_stay_as_they_are(table):
    assert table("-1.5", "2020", "2020", "1e9").times("when").tolist() == [-1.5, 2020, 2020, 1e9]


def test_the_order_of_day_and_month_is_never_guessed(table):
    cells = ("01/01/2024", "01/02/2024")
    with pytest.raises(InputError, match=r"row 3.*--day-first or --month-first"):
        table(*cells).times("when")
    assert np.diff(table(*cells).times("when", day_first=True)) == 31 * DAY
    assert np.diff(table(*cells).times("when", day_first=False)) == DAY
    assert np.diff(table(*cells, "13/02/2024").times("when"))[0] == 31 * DAY


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-02", "2024-01-01"], "row 3.*earlier than '2024-01-02' in row 2"),
        (["2", "3", "1"], "row 4.*earlier"),
        (["2024-01-02", "2024-02-30"], "row 3.*not a date or time"),
        (["2024-01-02", ""], "row 3.*empty"),
        (["2024-01-02", "2024-01-03 10:00 EST"], "row 3.*not a date or time"),
        (["13/1/24", "14/1/24", "1/15/24"], "row 4.*not a date with the day first"),
        (["2024-01-02", "2024-01-03", "2024-01-04T00:00Z"], "row 4.*zone"),
    ],
)
def test_faults_name_the_row(table, cells, message):
    with pytest.raises(InputError, match=message):
        table(*cells).times("when")


def test_a_skipped_row_is_not_out_of_order(table):
    read = table("2024-01-02", "oops", "2024-01-03", skip=True)
    assert np.diff(read.times("when")[read.good]) == DAY


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMPTZ"])
def test_parquet(tmp_path, kind):
    path = tmp_path / "log.parquet"
    rows = f"SELECT (DATE '2024-01-31' + i::INT)::{kind} AS t FROM range(3) r(i)"
    duckdb.sql(rows).write_parquet(str(path))
    assert np.diff(read_table(path, ["t"]).times("t")).tolist() == [DAY, DAY]


def test_football_dates(shared_data):
    for name, first in (("epl0405", date(2004, 8, 14)), ("epl0708", date(2007, 8, 11))):
        times = read_table(shared_data / "forecasts" / f"{name}.csv", ["Date"]).times("Date")
        assert datetime.fromtimestamp(times[0], UTC).date() == first


def test_typed_cells_of_a_workbook(tmp_path):
    path, schema = tmp_path / "log.xlsx", "http://schemas.openxmlformats.org/officeDocument/2006"
    dates = "".join(f'<row><c s="1"><v>{serial}</v></c></row>' for serial in (45322, 45323.5))
    parts = {
        "_rels/.rels": '<Relationships><Relationship Id="b" Target="xl/workbook.xml" '
        f'Type="{schema}/relationships/officeDocument"/></Relationships>',
        "xl/workbook.xml": '<workbook><sheets><sheet name="s" r:id="s"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": '<Relationships><Relationship Id="s" Type="/worksheet" '
        'Target="worksheets/s.xml"/></Relationships>',
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
        "</styleSheet>",
        "xl/worksheets/s.xml": '<worksheet><sheetData><row><c t="inlineStr"><is><t>t</t></is></c>'
        f"</row>{dates}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)
    assert read_table(path, ["t"]).times("t").tolist() == [JANUARY_31, JANUARY_31 + 1.5 * DAY]
