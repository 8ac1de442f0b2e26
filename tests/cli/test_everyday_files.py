"""Each command gives the clean file's result for each format and everyday spelling."""

import csv
import gzip
import io
import json
import sys
import zipfile
from datetime import date
from pathlib import Path
from xml.sax.saxutils import escape

import duckdb
import pytest

# One generated table serves every command. The last two rows have no forecast b, and no outcome.
HEADER = ["date", "shop", "lot", "score", "label", "a", "b", "y"]
SHOPS, SCORES = ["café"] * 4 + ["tea"] * 4, [0.125, 0.425, 0.725, 0.225, 0.525, 0.825, 0.325, 0.625]
SERIES = [[1000.25 + 37 * t % 90, 990.5 + 53 * t % 70, 1010.75 + 11 * t] for t in range(8)]
ROWS = [[date(2024, 1, 10 + t), SHOPS[t], t // 2, SCORES[t], t % 2, *SERIES[t]] for t in range(8)]
ROWS[-2][-2] = ROWS[-1][-1] = None
COMMANDS = {
    "price": "tune price {} --value a --by shop --json",
    "reserve": "tune reserve {} --auction lot --bid a --by shop --json",
    "bid": "tune bid {} --market a --value 1050 --json",
    "threshold": "tune threshold {} --score score --label label --by shop --json",
    "knapsack": "tune knapsack {} --value a --weight score --capacity 0.9 --instance lot --by shop "
    "--json",
    "mix": "mix {} --outcome y --time date --json",
    "audit": "audit {} --action shop --outcome a --propensity score --json",
    "simulate": "simulate {} --column a --column score --time date --volatility 1 --json",
    "warm": "warm tuner.db {} --x score --value a --low 0 --high 1",
}


def text(spell=str, rows=(HEADER, *ROWS), delimiter=","):
    out = io.StringIO()
    cells = (["" if cell is None else spell(cell) for cell in row] for row in rows)
    csv.writer(out, delimiter=delimiter).writerows(cells)
    return out.getvalue()


def german(cell):
    if isinstance(cell, float):
        return f"{cell:,}".translate(str.maketrans(",.", ".,"))
    return f"{cell:%d.%m.%Y}" if isinstance(cell, date) else cell


def american(cell):
    if isinstance(cell, float):
        return f"{cell:.1%}" if cell < 1 else f"${cell:,}"
    return f"{cell:%m/%d/%Y}" if isinstance(cell, date) else cell


def parquet():
    Path("draft.csv").write_text(text(), encoding="utf-8", newline="")
    duckdb.sql("SELECT *, lot * 7 AS __index_level_0__ FROM 'draft.csv'").write_parquet("draft")
    return Path("draft").read_bytes()


def workbook():
    """A title, typed dates, each shop merged down its rows, and a total that is a formula."""

    def cell(value):
        if isinstance(value, date):
            return f'<c s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"

    merged = [[row[0], None if t % 4 else row[1], *row[2:]] for t, row in enumerate(ROWS)]
    body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in [["Sales"], HEADER, *merged])
    body += f"<row>{cell('Total')}<c/><c><f>SUM(C3:C10)</f><v>12</v></c></row>"
    ranges = "".join(f'<mergeCell ref="{ref}"/>' for ref in ("A1:H1", "B3:B6", "B7:B10"))
    link = '<Relationships><Relationship Id="r" Target="{}" Type="{}"/></Relationships>'.format
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    parts = {
        "_rels/.rels": link("xl/workbook.xml", kind + "officeDocument"),
        "xl/_rels/workbook.xml.rels": link("worksheets/s.xml", kind + "worksheet"),
        "xl/workbook.xml": '<workbook><sheets><sheet name="s" r:id="r"/></sheets></workbook>',
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
        "</styleSheet>",
        "xl/worksheets/s.xml": f"<worksheet><sheetData>{body}</sheetData>"
        f"<mergeCells>{ranges}</mergeCells></worksheet>",
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)
    return out.getvalue()


REPORT = [["Sales"], [], HEADER, *ROWS[:3], [], *ROWS[3:], ["Total", *[None] * 4, 1, 2, 3]]
SPELLINGS = {
    "byte-order mark": lambda: text().encode("utf-8-sig"),
    "UTF-16 with tabs": lambda: text(delimiter="\t").encode("utf-16"),
    "German": lambda: text(german, delimiter=";").encode("cp1252"),
    "American": lambda: text(american).encode(),
    "title and total": lambda: text(rows=REPORT).encode(),
    "capitals": lambda: text(rows=[map(str.upper, HEADER), *ROWS]).encode(),
    "index": lambda: text(
        rows=[["", *HEADER], *([t, *row] for t, row in enumerate(ROWS))]
    ).encode(),
    "JSON Lines": lambda: "\n".join(
        json.dumps(dict(zip(HEADER, row, strict=True)), default=str) for row in ROWS
    ).encode(),
    "gzip": lambda: gzip.compress(text().encode()),
    "Parquet": parquet,
    "xlsx": workbook,
}


def figures(value):
    """A result's numbers, without those that tell where a row stood."""
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key != "row"]
    if isinstance(value, list):
        return [number for each in value for number in figures(each)]
    return [] if isinstance(value, str) else [value]


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, data, file="log"):
        Path("log").write_bytes(data)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        result = cli(command.format(file))
        assert result.status == 0, result.err
        return result

    return run


@pytest.mark.parametrize("name", COMMANDS)
def test_every_spelling_gives_the_clean_result(run, name):
    clean = run(COMMANDS[name], text().encode())
    for turn, (spelling, make) in enumerate(SPELLINGS.items()):
        file = "-" if (turn + len(name)) % 2 else "log"
        found = run(COMMANDS[name], make(), file)
        if name == "warm":  # a store knows a log by its numbers
            assert "has this log of 8 rows already" in found.out, spelling
        else:
            assert figures(found.json) == figures(clean.json), spelling
            assert list(found.json.get("groups", ())) == list(clean.json.get("groups", ()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_game_in_every_encoding(run, encoding, pack):
    game = 'NFG 1 R "café" { "A" "B" } { 2 2 }\r\n\r\n6 6 7 2 2 7 0 0\r\n'
    clean = run("solve {} --json", game.encode())
    found = run("solve {} --json", pack(game.encode(encoding)), "-")
    for key in ("title", "gap", "weights", "profiles"):
        assert found.json[key] == clean.json[key]


def test_mix_points_out_a_column_in_other_units(run):
    rows = [["a", "heat", "y"], *([100.5 + t, t % 5 + 0.5, 101 + t] for t in range(12))]
    result = run("mix {} --outcome y", text(rows=rows).encode())
    assert "never near the outcome: 'heat';" in result.err


def test_names_stay_text(run):
    name = '=<i>x</i> [b]x[/nope] it\'s "x"; -- $a_{$'
    rows = [[name, "shop", "y"], *([t + 1.5, name, t + 2] for t in range(4))]
    for command in ("mix {} --outcome y --out out.csv", "tune price {} --value y --by shop"):
        assert name in run(f"{command} --report page.html", text(rows=rows).encode()).out
        assert "<i>x" not in Path("page.html").read_text(encoding="utf-8")
    assert f"weight_{name}" in next(csv.reader(Path("out.csv").read_text().splitlines()))
