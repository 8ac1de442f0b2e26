"""A payoff table as people type it gives the same game, or a message that names the cause."""

import pytest
from tables.test_typed_formats import workbook

import regretless as rl

PAYOFFS = [[[3, 0, -1.5], [5, 1, 2]], [[3, 5, 4], [0, 1, 0.25]]]
ACTIONS = (("Up", "Down"), ("L", "M", "R"))
LIST = "Up,L,3,3\nUp,M,0,5\nDown,L,5,0\nup ,R,-1.5,4\nDown,M,1,1\nDown,R,2,0.25\n"
FIRST, SECOND = ",L,M,R\nUp,3,0,-1.5\nDown,5,1,2\n", ",L,M,R\nUp,3,5,4\nDown,0,1,0.25\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "game.csv").write_bytes(text.encode(encoding))
        return rl.read_payoff_table(tmp_path / "game.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        ',L,M,R\nUp,"3,3","0,5","-1.5,4"\nDown,"5,0","1,1","2,0.25"\n',
        ",L,M,R\r\nUp,(3,3),(0, 5),(-1.5,4)\r\n\r\nDown,(5,0),(1,1),(2,1/4)\r\n,,,\r\n",
        ",L,M,R\nUp,3,3,0,5,-1.5,4\nDown,5,0,1,1,2,0.25\n",
        ",L,,M,,R,\nUp,3,3,0,5,-1.5,4\nDown,5,0,1,1,2,0.25\n",
        ",L,M,R\nUp,3;3,0;5,-1.5;4\nDown,5;0,1;1,2;0.25\n",
        ",L,M,R\nUp,3 3,0 5,-1.5 4\nDown,5 0,1 1,2 0.25\n",
        ";L;M;R\nUp;3,3;0,5;-1.5,4\nDown;5,0;1,1;2,0.25\n",
        "\ufeffsep=;\n;L;M;R\nUp;3/3;0/5;\u22121,5/4\nDown;5/0;1/1;2/0,25\n",
        "\tL\tM\tR\nUp\t3; 3\t0; 5\t-1,5; 4\nDown\t5; 0\t1; 1\t2; 0,25\n",
        "     L      M      R\nUp   3, 3   0, 5   -1.5, 4\nDown 5, 0   1, 1   2, 0.25\n",
        "A game, in dollars\n\n,,L,M,R\n,Up,$3 $3,$0 $5,-$1.5 $4\n,Down,$5 $0,$1 $1,$2 $0.25\n",
        "Row,Column,First,Second\n" + LIST,
        LIST,
        FIRST + SECOND,
        f"Mine\n{FIRST}\nYours\n{SECOND}",
    ],
)
def test_every_spelling_is_the_same_game(read, text):
    game = read(text)
    assert (game.payoffs.tolist(), game.actions) == (PAYOFFS, ACTIONS)


@pytest.mark.parametrize(
    "text",
    [
        "Ann\\Bob;L;R\nUp;1,2;3,4\nDown;5,6;7,8",
        "Title\n,,Bob,\n,,L,R\nAnn,Up,1 2,3 4\n,Down,5 6,7 8",
        "Ann,Bob,a,b\nUp,L,1,2\nUp,R,3,4\nDown,L,5,6\nDown,R,7,8",
    ],
)
def test_players_are_named(read, text):
    game = read(text, "utf-16")
    assert (game.players, game.payoffs[1].tolist()) == (("Ann", "Bob"), [[2, 4], [6, 8]])


@pytest.mark.parametrize(
    ("text", "options", "labels"),
    [
        ("1,2\n3,4", {}, ("1", "2")),
        (",10,20\n10,1,2\n20,3,4", {}, ("10", "20")),
        ("price,10,20\n10,1,2\n20,3,4", {}, ("10", "20")),
        (";a;b\na;1,0;2\nb;6/2;4", {}, ("a", "b")),
        ("a,1,2\nb,3,4", {"header": False}, ("a", "b")),
    ],
)
def test_one_payoff_in_each_cell(read, text, options, labels):
    game = read(text, symmetric=True, **options)
    assert (game.payoffs.tolist(), game.actions[0]) == (
        [[[1, 2], [3, 4]], [[1, 3], [2, 4]]],
        labels,
    )
    assert read(text, zero_sum=True, **options).payoffs[1].tolist() == [[-1, -2], [-3, -4]]


@pytest.mark.parametrize(
    "text", [",10,20\n10,1 2,3 4\n20,5 6,7 8", "10,10,1,2\n10,20,3,4\n20,10,5,6\n20,20,7,8"]
)
def test_numbers_may_name_actions(read, text):
    game = read(text)
    assert (game.actions, game.payoffs[0].tolist()) == ((("10", "20"),) * 2, [[1, 3], [5, 7]])


def test_workbooks(tmp_path):
    def table(layer):
        return [["", *ACTIONS[1]], *([a, *row] for a, row in zip(ACTIONS[0], layer, strict=True))]

    pairs = [
        [f"{x}, {y}" for x, y in zip(*rows, strict=True)] for rows in zip(*PAYOFFS, strict=True)
    ]
    one = workbook(tmp_path / "one.xlsx", notes=[["Made up"]], game=[["Title"], *table(pairs)])
    two = workbook(tmp_path / "two.xlsx", mine=table(PAYOFFS[0]), yours=table(PAYOFFS[1]))
    for game in rl.read_payoff_table(one, sheet="game"), rl.read_payoff_table(two):
        assert (game.payoffs.tolist(), game.actions) == (PAYOFFS, ACTIONS)
    with pytest.raises(rl.InputError, match="one of the sheets 'notes', 'game'"):
        rl.read_payoff_table(one)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no payoffs were found"),
        (",L,R\nUp,1 2,oops\nDown,5 6,7 8", "row 2: 'oops' is not a pair"),
        (",L,R\nUp,1 2,3 4\nDown,5 6", "row 3: a cell is empty"),
        (",L,R\nUp,1 2,3 4\nDown,5 6,7", "row 3: '7' is not a pair"),
        (",L,R\nUp,oops,3 4\nDown,oops,7 8", "row 2: 'oops' is not a pa"),
        (",L,R\nUp,1 2,oops\nDown,5 6,oops", "row 2: 'oops' is not a pair"),
        (",L,R\nUp,a,b\nDown,5 6,7 8", "row 1: this row looks like part of the table"),
        (",L,R\nUp,1 2,3 4\nDown,a,b", "row 3: 'Down a b' is neither"),
        (",L,R\nUp,1 2,3 4\nMiddle,,\nDown,5 6,7 8", "row 3: 'Middle'"),
        (",L,M,R\nUp,1 2,3 4\nDown,5 6,7 8", "row 1: 3 columns are named"),
        (',L,R\nUp,"1,000; 2",3; 4\nDown,5; 6,7; 8', "row 2: '1,000' is 1000 with --decimal"),
        (",L,R\nUp,1 2,3 4\nDown,5 6,7 1/0", "row 3: '1/0' is not a payoff"),
        (FIRST, "--zero-sum or --symmetric"),
        (FIRST + SECOND.replace("Up", "Top"), "the same rows and the same columns"),
        (LIST + "Up,L,1,1", "row 7: these two actions are in row 1 too"),
        (LIST.replace("Down,M,1,1\n", ""), "no row has the payoffs of 'Down' against 'M'"),
        (LIST.replace("5,0", "5,"), "row 3: a payoff is missing"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(rl.InputError, match=cause):
        read(text)


@pytest.mark.parametrize("flag", ["symmetric", "zero_sum"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (',C,D\nC,"3,3","0,5"\nD,"5,0","1,1"', "'3,3' may be one number or a pair"),
        (',1,2\n1,"3,3","0,5"\n2,"5,0","1,1"', "'3,3' may be one number or a pair"),
        (',C,D\nC,"3, 3","0, 5"\nD,"5, 0","1, 1"', "'3, 3' is a pair of payoffs"),
        (",C,D\nC,3/3,1/5\nD,5/1,2/2", "'3/3' is a pair of payoffs"),
        ("a,b,u,v\n1,1,3,-3\n1,2,0,0\n2,1,5,-5\n2,2,1,-1", "looks like a joint action"),
        ("a,b,u\n1,1,3\n1,2,0\n2,1,5\n2,2,1", "looks like a joint action"),
    ],
)
def test_another_layout_is_not_taken_for_one_payoff_in_each_cell(read, text, cause, flag):
    with pytest.raises(rl.InputError, match=cause):
        read(text, **{flag: True})


@pytest.mark.parametrize(
    ("text", "options"),
    [(";a;b\na;0,5;1,5\nb;2,5;3,5", {"decimal": ","}), (",a,b\na,1/2,3/2\nb,5/2,7/2", {})],
)
def test_single_payoffs_may_all_look_like_pairs(read, text, options):
    assert read(text, zero_sum=True, **options).payoffs[0].tolist() == [[0.5, 1.5], [2.5, 3.5]]


@pytest.mark.parametrize("labels", [("1/2", "1/4"), ("1,5", "2,5"), ("(a) Up", "[b] Down")])
def test_labels_may_look_like_pairs(read, labels):
    game = read(";{0};{1}\n{0};1|2;3|4\n{1};5|6;7|8".format(*labels))
    assert (game.actions, game.payoffs[0].tolist()) == ((labels, labels), [[1, 3], [5, 7]])


@pytest.mark.parametrize("corner", ["", "price", "Ann\\Bob"])
def test_a_table_for_each_player_may_have_numbers_for_labels(read, corner):
    game = read(f"{corner},10,20\n10,1,3\n20,5,7\n\n{corner},10,20\n10,2,4\n20,6,8")
    assert game.payoffs.tolist() == [[[1, 3], [5, 7]], [[2, 4], [6, 8]]]


def test_a_players_name_may_hold_a_slash(read):
    assert read("North A/S\\South A/S,L,R\nUp,1 2,3 4").players == ("North A/S", "South A/S")
