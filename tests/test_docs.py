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

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
SOURCE = ROOT / "src" / "regretless"
PAGE = r"docs/[\w/-]+\.md"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
REFERENCE = runpy.run_path(str(DOCS / "make_reference.py"))
# Files that stand for the reader's own. A line that reads one has only its flags checked.
THE_READERS = {"monday.csv", "tuesday.csv", "old.csv", "log.csv", "prices.csv", "prices.db"}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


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
        endless = words == ["reproduce"] or words[0] == "serve"  # tests/service runs the latter
        if not endless and THE_READERS.isdisjoint(words[1:3]):
            assert main(words) == 0, line


def test_the_readme_shows_what_its_first_command_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    assert main(shlex.split(blocks(PAGES[0], "sh")[0])[1:]) == 0
    assert capsys.readouterr().out.startswith(blocks(PAGES[0], "text")[0].removesuffix("...\n"))


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_links_every_page_of_the_manual():
    assert set(DOCS.glob("*.md")) <= {target for target, _ in links(PAGES[0])}


def test_the_readme_or_the_manual_links_every_lesson_and_internal_page():
    linked = {target for page in (PAGES[0], *DOCS.glob("*.md")) for target, _ in links(page)}
    assert set(DOCS.glob("*/*.md")) <= linked


def test_pages_that_the_source_names_exist():
    named = {name for file in SOURCE.rglob("*.py") for name in re.findall(PAGE, read(file))}
    assert named <= set(map(name_of, PAGES))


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
    contracts = tomllib.loads(read(ROOT / "pyproject.toml"))["tool"]["importlinter"]["contracts"]
    [layers] = [contract["layers"] for contract in contracts if contract["type"] == "layers"]
    rows = re.findall(r"^\| (`.*?) \|", read(DOCS / "architecture.md"), re.MULTILINE)
    assert [re.findall(r"\w+", row) for row in rows] == [re.findall(r"\w+", row) for row in layers]


@pytest.mark.parametrize("page", ["architecture.md", "internals/store.md"])
def test_files_that_a_page_names_exist(page):
    named = re.findall(r"`([\w/*]+(?:\.py|/))`", read(DOCS / page))
    folders = SOURCE, ROOT / "tests", DOCS
    paths = [path for folder in folders for path in (folder, *folder.rglob("*"))]
    assert [name for name in named if not any(path.match(name) for path in paths)] == []
