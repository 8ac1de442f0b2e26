import numpy as np
import pytest

import regretless as rl

FLAGS = "--action price --probabilities p_"
RNG = np.random.default_rng(0)
PRICES = RNG.choice([4, 9], size=3000, p=[0.2, 0.8])
SOLD = (RNG.uniform(0, 10, 3000) >= PRICES).astype(int)


@pytest.fixture
def log(write):
    rows = (f"${x}.00,{n},{x * n},0.2,0.8\n" for x, n in zip(PRICES, SOLD, strict=True))
    return write("price,sold,taken,p_4,p_9\n" + "".join(rows))


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        ("--units sold --cost 0", {"units": SOLD, "cost": 0}),
        ("--revenue taken --cost-range 0 3", {"units": SOLD, "cost": (0, 3)}),
        ("--outcome taken --tolerance 0.05", {"outcomes": PRICES * SOLD, "tolerance": 0.05}),
    ],
)
def test_the_command_gives_what_python_does(cli, log, flags, arguments):
    wanted = rl.audit(PRICES, probabilities=[[0.2, 0.8]] * 3000, labels=[4, 9], **arguments)
    found = cli("audit", log, FLAGS, flags, "--json").json
    assert found["competition"] == wanted.to_dict()["competition"]


def test_the_verdict_leads_the_text_and_the_page(cli, log, tmp_path):
    words = cli("audit", log, FLAGS, "--units sold --cost-range 0 1 --report page.html").out
    assert words.startswith("Not competitive: at a cost of 1,")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert words.splitlines()[0] in page
    assert "Cost of a unit" in page


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--outcome taken --cost 1", "--units COL or --revenue COL"),
        ("--units sold", "--units needs --cost"),
        ("--units sold --outcome taken --cost 1", "only one of"),
        ("--units sold --cost 1 --cost-range 0 1", "not both"),
        ("--units sold --cost -1", "--cost"),
        ("--units sold --cost-range 0 inf", "--cost-range"),
        ("--units sold --cost-range 2 1", "above the highest"),
        ("--units sold --cost 1 --tolerance 10", "such as 0.1"),
        ("--units sold --cost 1 --minimize", "more is better"),
        ("--units absent --cost 1", "absent"),
    ],
)
def test_bad_input(cli, log, flags, cause):
    result = cli("audit", log, FLAGS, flags)
    assert (result.status, cause in result.err) == (2, True), result.err
