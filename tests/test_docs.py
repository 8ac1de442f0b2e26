import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

import regretless as rl
from regretless import _limits
from regretless._cli.main import main

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
REFERENCE = runpy.run_path(str(DOCS / "make_reference.py"))
# Files that stand for the reader's own. A line that reads one has only its flags checked.
THE_READERS = {"monday.csv", "tuesday.csv", "old.csv", "log.csv", "prices.csv", "prices.db"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in blocks(page, "python"):
        exec(example, names)


@each_page
def test_command_lines_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    commands = dict(REFERENCE["leaves"]())
    for line in re.findall(r"^regretless (.*)", "".join(blocks(page, "", "sh")), re.MULTILINE):
        words = shlex.split(line.partition("|")[0], comments=True)
        command = commands.get(words[0]) or commands[" ".join(words[:2])]
        flags = {flag for each in command.params for flag in each.opts + each.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= flags, line
        if words != ["reproduce"] and THE_READERS.isdisjoint(words[1:3]):  # all of it takes minutes
            assert main(words) == 0, line


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


@pytest.mark.parametrize("name", REFERENCE["PAGES"])
def test_the_reference_is_current(name):
    assert read(DOCS / name) == REFERENCE["PAGES"][name](), "run python docs/make_reference.py"


def test_the_reference_has_every_public_name_and_flag():
    assert sorted(" ".join(REFERENCE["TOPICS"].values()).split()) == sorted(rl.__all__)
    page = read(DOCS / "commands.md")
    for name, command in REFERENCE["leaves"]():
        assert f"## {name}\n" in page
        flags = {flag for each in command.params for flag in each.opts if flag.startswith("--")}
        assert flags <= set(re.findall(r"--[\w-]+", page))


def test_every_limit_is_stated_with_its_value():
    rows = re.findall(r"\| ([\d,e]+) \|[^|]*\| `(MAX_\w+)` \|", read(DOCS / "limits.md"))
    stated = {(name, float(value.replace(",", ""))) for value, name in rows}
    assert stated == {(name, value) for name, value in vars(_limits).items() if name.isupper()}


def test_the_architecture_has_every_layer():
    (contract,) = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    rows = re.findall(r"^\| (`.*?) \|", read(DOCS / "architecture.md"), re.MULTILINE)
    stated = [set(re.findall(r"\w+", row)) for row in reversed(rows)]
    assert stated == [set(layer.split(" | ")) for layer in contract["layers"]]
