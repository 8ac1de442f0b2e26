"""Gambit files: what is read, what is refused, and the round trip."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import regretless as rl

HEAD = 'NFG 1 R "Title" { "Row" "Column" }'
PAYOFFS = f"{HEAD} {{ 3 2 }}\n\n1 -1 2 -2 3 -3\n4 -4 0 0 1/2 -6\n"
OUTCOMES = f"""{HEAD}
{{ {{ "a" "b" "c" }} {{ "x" "y" }} }}
"A comment, with {{ braces }}
and two lines"
{{
{{ "first" 1, -1 }} {{ "" 2 -2 }} {{ "" 3,-3 }}
{{ "" 4.0, -4e0, }} {{ "unused" 9, 9 }} {{ "" .5, -12/2 }}
}}
1 2 3
4 0 6
"""
TABLE = [[[1, 4], [2, 0], [3, 0.5]], [[-1, -4], [-2, 0], [-3, -6]]]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("games") / "game.nfg"


@pytest.fixture(scope="module")
def read(path):
    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rl.read_nfg(path)

    return read


@pytest.mark.parametrize("text", [PAYOFFS, OUTCOMES], ids=["payoffs", "outcomes"])
@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text,
        lambda text: text.replace("NFG 1 R", "NFG 1 D"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: re.sub(r"\s*([{}])\s*", r"\1", text).rstrip(),
        lambda text: "\n " + text.replace("\n", "\t\v"),
    ],
)
def test_both_forms_in_every_spelling(read, text, respell):
    game = read(respell(text))
    assert game.payoffs.tolist() == TABLE
    assert (game.title, list(game.players)) == ("Title", ["Row", "Column"])


def test_counts_go_with_outcomes_and_labels_with_payoffs(read):
    game = read(f'{HEAD} {{ 1 2 }} "comment" {{ {{ "" 1 2 }} }} 0 1')
    assert game.payoffs.tolist() == [[[0, 1]], [[0, 2]]]
    game = read(f'{HEAD} {{ {{ "a" }} {{ "x" "y" }} }} 1, 2, 3, 4')
    assert game.payoffs.tolist() == [[[1, 3]], [[2, 4]]]
    assert list(map(list, game.actions)) == [["a"], ["x", "y"]]


def test_the_first_players_strategy_changes_fastest(read):
    cells = [(a, b, c) for c in range(4) for b in range(3) for a in range(2)]
    body = " ".join(f"{a} {b} {c}" for a, b, c in cells)
    game = read(f'NFG 1 R "" {{ "" "" "" }} {{ 2 3 4 }} {body}')
    assert np.array_equal(game.payoffs, np.indices((2, 3, 4)))


def test_numbers_are_rounded_once(read):
    words = f"0.1 1/10 +1E-1 1. -2.5e+3 {10**400}/{3 * 10**400}"
    game = read(f"{HEAD} {{ 3 1 }} {words}")
    assert game.payoffs.T.ravel().tolist() == [0.1, 0.1, 0.1, 1, -2500, 1 / 3]


def test_labels(read):
    text = r'NFG 1 R "A \"café\" game" { "\alpha" } { { "" "" "{ 1, 2 }" } } 1 2 3'
    for encoding in ("utf-8", "cp1252"):
        game = read(text.encode(encoding))
        assert (game.title, game.players[0]) == ('A "café" game', r"\alpha")
        assert list(game.actions[0]) == ["", "", "{ 1, 2 }"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEAD} {{ 2 2 }}\n1 2 3 4\n5 6 7\n\n", "line 3: .*needs 8 payoffs, but the file has 7"),
        (f"{HEAD} {{ 2 2 }}\n1 2 3 4 5 6 7 8\n9", "line 3: .*needs 8 payoffs, but the file has 9"),
        ("", "line 1: expected 'NFG'.*the file ends"),
        ("price,cost\n1,2", "line 1: expected 'NFG'.*found 'price'"),
        ('EFG 2 R "Tree"', "line 1: this is a game tree"),
        ("NFG 2 R", "line 1: expected '1' as the version"),
        ("NFG 1 X", "line 1: expected 'R' or 'D'"),
        ('NFG 1 R\n"Open', "line 2: a quote opens here and is never closed"),
        ('NFG 1 R "" { } { }', "line 1: expected the names of the players"),
        (f"{HEAD}\n{{ 2 }}", "line 2: the players number 2, but strategies are given for 1"),
        (f"{HEAD}\n{{ 2 0 }}", "line 2: a player cannot have 0 strategies"),
        (f"{HEAD}\n{{ 2 1.5 }}", "line 2: a player cannot have 1.5 strategies"),
        (f'{HEAD}\n{{ {{ "a" }}\n{{ }} }}', "line 3: expected the names of the strategies"),
        *(
            (PAYOFFS.replace("1/2", word), f"line 4: '{re.escape(word)}' is not a number")
            for word in ["nan", "inf", "1/0", "1_0", "1..2", "0x1", "1/2/3", "\u0663", "-"]
        ),
        (PAYOFFS.replace("1/2", "1e999"), "line 4: '1e999' is past the limit"),
        (PAYOFFS + "}", "line 5: expected only payoffs"),
        (OUTCOMES.replace("4 0 6", "4 0 7"), "line 10: there is no outcome 7; .* 0 to 6"),
        (OUTCOMES.replace("1 2 3", "1 -2 3"), "line 9: there is no outcome -2"),
        (OUTCOMES.replace("4 0 6", "4 0"), "line 10: .*6 outcome numbers, but the file has 5"),
        (OUTCOMES.replace("9, 9", "9"), "line 7: outcome 5 needs .* so 2, but has 1"),
        (bytes(range(256)), "this is not text"),
    ],
)
def test_a_malformed_file_gets_its_line(read, text, message):
    with pytest.raises(rl.InputError, match=rf"game\.nfg[,:] {message}"):
        read(text)


def test_a_long_file_is_read_whole_and_its_error_is_placed(read):
    lines = [f"{HEAD} {{ 200 200 }}", *(f"{i}.25 -{i}" for i in range(40_000))]
    assert np.array_equal(read("\n".join(lines)).payoffs[0].T.ravel(), np.arange(40_000) + 0.25)
    lines[33_333] = "1 two"
    with pytest.raises(rl.InputError, match="line 33334: 'two'"):
        read("\n".join(lines))


@pytest.mark.parametrize(
    "counts", [["100000"] * 2, ["2"] * 30, ["1"] * 1000, ["1e100"] * 9], ids=len
)
def test_a_huge_game_is_refused_from_its_header(read, counts):
    names = '"" ' * len(counts)
    with pytest.raises(rl.LimitError, match=r"line 2: .*past the limit"):
        read(f'NFG 1 R "" {{ {names} }}\n{{ {" ".join(counts)} }}\n1 2 3')


def test_a_missing_file(tmp_path):
    with pytest.raises(rl.InputError, match="cannot be read"):
        rl.read_nfg(tmp_path / "absent.nfg")


def mutated(rng):
    data = bytearray(rng.choice([PAYOFFS, OUTCOMES]).encode())
    pieces = [*'{}",\\/-.e0 \n\r\0é', "9" * 30, "9" * 5000, "1e400", '""', "{ }", "\ufeff"]
    for _ in range(rng.randint(1, 3)):
        start, source = rng.randrange(len(data)), rng.randrange(len(data))
        choices = [b"", rng.choice(pieces).encode(), rng.randbytes(1), data[source : source + 9]]
        data[start : start + rng.choice([0, 1, 1, 5])] = rng.choice(choices)
    return bytes(data)


def test_a_damaged_file_gives_a_game_or_one_clear_error(read):
    rng, games, errors = random.Random(0), [], []
    for _ in range(600):
        try:
            games.append(read(mutated(rng)))
        except rl.InputError as error:
            errors.append(str(error))
    assert min(len(games), len(errors)) > 50
    assert all(np.isfinite(game.payoffs).all() for game in games)
    for error in errors:
        assert re.fullmatch(r".*game\.nfg(, line \d+: .{10,250}|: this is not text.*)", error)


LABELS = st.text(st.sampled_from('"\\{}, \n\t') | st.characters(exclude_categories=["Cc", "Cs"]))


def test_labels_are_written_as_gambit_can_read_them(path):
    """Gambit 17 reads this text, and refuses or changes each of the labels as it stands."""
    labels = ("C:\\", r"a\\b", r"a\"b", " two  words\n")
    rl.write_nfg(rl.Game([[1, 2, 3, 4]], title=r"\alpha", actions=[labels]), path)
    text = path.read_text()
    assert text.startswith(r'NFG 1 R "\alpha"')
    assert r'{ "C:\_" "a\_\b" "a\_\"b" "two words" }' in text
    assert rl.read_nfg(path).actions == (labels,)
    path.write_text(text.replace("two words", "edited"))
    assert rl.read_nfg(path).actions[0][-1] == "edited"


def test_a_quote_after_backslashes(read):
    assert read(r'NFG 1 R "a\\" b" { "p" } { 1 } 0').title == r"a\" b"  # as Gambit splits it
    assert read(r'NFG 1 R "a\\" { "p" } { 1 } 0').title == "a\\"  # as Gambit writes it


@given(st.data(), st.lists(st.integers(1, 3), min_size=1, max_size=3))
def test_the_round_trip_keeps_every_bit_and_label(path, data, counts):
    payoffs = data.draw(arrays(float, (len(counts), *counts), elements=st.floats(-1e100, 1e100)))
    *actions, players = ([data.draw(LABELS) for _ in range(n)] for n in [*counts, len(counts)])
    game = rl.Game(payoffs, title=data.draw(LABELS), players=players, actions=actions)
    rl.write_nfg(game, path)
    back = rl.read_nfg(path)
    assert back.payoffs.tobytes() == payoffs.tobytes()
    assert (back.title, back.players, back.actions) == (game.title, game.players, game.actions)


def test_what_cannot_be_written_leaves_the_old_file(path):
    path.write_text("old")
    smooth = rl.Game(lambda x, y: (x * y, -x * y), spaces=[rl.Interval(0, 1)] * 2)
    for game, cause in [(smooth, "finite"), (rl.Game(TABLE, title="a\0"), "control")]:
        with pytest.raises(rl.InputError, match=cause):
            rl.write_nfg(game, path)
    assert path.read_text() == "old"
