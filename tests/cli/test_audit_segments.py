import numpy as np
import pytest

import regretless as rl

FLAGS = "--action price --outcome sold --propensity p"
PRICES, KINDS = np.random.default_rng(0).integers(2, size=(2, 600))


@pytest.fixture
def log(write):
    rows = (
        f"{x},{int(x == k)},0.5,{['<b>', ''][k]},{t}\n"
        for t, (x, k) in enumerate(zip(PRICES, KINDS, strict=True))
    )
    return write("price,sold,p,shop,id\n" + "".join(rows) + "1,,0.5,bad,600\n")


def test_the_command_gives_what_python_does(cli, log, tmp_path):
    shops = np.array(["<b>", None])[KINDS]
    wanted = rl.audit(PRICES, PRICES == KINDS, [0.5] * 600, by=shops)
    found = cli("audit", log, FLAGS, "--by shop --skip-bad-rows --json").json
    for name, each in wanted.segments.items():
        assert found["segments"][name]["regret"] == each.to_dict()["regret"]
    words = cli("audit", log, FLAGS, "--by shop --skip-bad-rows --report page.html").out
    assert f"Most costly habit: in the segment {wanted.costliest_segment}, always" in words
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert ("&lt;b&gt;" in page, "<b>" in page) == (True, False)


def test_several_columns_and_many_segments(cli, log):
    joined = cli("audit", log, FLAGS, "--by shop,id --skip-bad-rows").out
    assert "list all 600 segments" in joined
    assert cli("audit", log, FLAGS, "--by shop --by id --skip-bad-rows").out == joined


@pytest.mark.parametrize(("by", "cause"), [("sold", "not known before"), ("day", "day")])
def test_bad_columns(cli, log, by, cause):
    result = cli("audit", log, FLAGS, "--by", by)
    assert (result.status, cause in result.err) == (2, True), result.err
