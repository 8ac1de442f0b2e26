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


# Every accepted spelling, under its hours from the start of 31 January 2024.
SPELLINGS = {
    0: "2024-01-31|2024/1/31|2024.01.31|2024 01 31|20240131|2024-W05-3|2024W053|31/01/2024|31.1.24|"
    "01-31-2024|1/31/24|31 Jan 2024|31-JAN-24|31 January 24|31st of January, 2024|Jan. 31, 2024|"
    "Jan 31 24|2024 Jan 31|2024-January-31|Wednesday, January 31st, 2024|Wed 31/01/2024",
    -48: "2024-W05|2024W05|2024 w05",
    -720: "2024-01|2024/1|01/2024|Jan 2024|January 2024|Jan-24|2024Q1|2024-Q1|Q1 2024|2024-W01",
    5136: "Sept 2024|1 Sept. 2024|September 2024",
    0.5: "1/31/24 12:30 a.m.",
    8.5: "2024-01-31T09:30:00+01:00|2024-01-31 09:30 UTC+01:00|31 Jan 2024 9:30 GMT+0100",
    9.5: "2024-01-31T09:30|20240131T0930|2024-01-31 09:30:00 UTC|2024-01-31T09:30Z|"
    "31.01.2024, 9:30|31/01/2024T09:30|31 Jan 2024 09:30:00,000 GMT",
    14.5: "Wed, 31 Jan 2024 09:30:00 -0500",
    21.5: "31/01/2024 9:30 PM|Jan 31 2024 9:30:00pm",
}
# A lenient parser would fill in or reorder each of these, and so misread it.
NOT_DATES = "Jan|Monday|Jan 2024 31|13/2024|2024-31-01|2024-13|45 Jan 12|31/01|1st|31 Jan|Q5 2024"


@pytest.mark.parametrize("hours", SPELLINGS)
def test_spellings(table, hours):
    for text in SPELLINGS[hours].split("|"):
        assert table(text, text).times("when").tolist() == [JANUARY_31 + 3600 * hours] * 2, text


@pytest.mark.parametrize("text", NOT_DATES.split("|"))
def test_nothing_is_filled_in_or_reordered(table, text):
    with pytest.raises(InputError, match=r"row 3.*not a date"):
        table("1990-01-01", text).times("when")


def test_two_digit_years_do_not_depend_on_today(table):
    read = table("31 Dec 69", "31/12/68")
    assert [datetime.fromtimestamp(t, UTC).year for t in read.times("when")] == [1969, 2068]
    assert "two-digit years" in read.notices[0]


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
