"""Answers found by brute force on public data."""

import csv

import pytest


def test_ebay_reserves_by_item(cli, shared_data):
    flags = "--auction auctionid --bid bid --bidder bidder --by item --json"
    groups = cli("tune reserve", shared_data / "auctions/ebay.csv", flags).json["groups"]
    found = {key: (each["rounds"], *each["best_fixed"].values()) for key, each in groups.items()}
    assert found == {
        "Palm Pilot M515 PDA": (343, 175, pytest.approx(76_121.23, abs=0.005)),
        "Xbox game console": (149, 28, pytest.approx(19_269.09, abs=0.005)),
        "Cartier wristwatch": (136, 26, pytest.approx(114_000.88, abs=0.005)),
    }


def test_ebay_without_a_reserve(cli, shared_data):
    flags = "--auction auctionid --bid bid --bidder bidder --by item --high 1e-9 --json"
    groups = cli("tune reserve", shared_data / "auctions/ebay.csv", flags).json["groups"]
    assert groups["Palm Pilot M515 PDA"]["total"] == pytest.approx(72_261.23, abs=0.005)


def test_ipinyou_price(cli, shared_data):
    found = cli("tune price", shared_data / "auctions/ipinyou_2997.txt", "--value 2 --json").json
    assert found["best_fixed"] == {"action": 63, "total": pytest.approx(3_009_762, abs=0.01)}


def test_ipinyou_bids_earn_nearly_the_best_surplus(cli, shared_data):
    log = shared_data / "auctions/ipinyou_2997.txt"
    found = cli("tune bid", log, "--market 2 --value 100 --json").json
    assert found["rounds"] == 156_063
    assert found["best_fixed"] == {"action": 34, "total": pytest.approx(5_411_868, abs=0.01)}
    assert found["total"] > 0.99 * 5_411_868


def test_nfl_threshold(cli, shared_data):
    command = (
        "tune threshold",
        shared_data / "scores/nfl_games.csv",
        "--score elo_prob1 --label result1 --json",
    )
    assert "row 14, column 'result1': '0.5' is not a label" in cli(*command).err
    found = cli(*command, "--skip-bad-rows").json
    assert (found["rounds"], found["skipped_rows"]) == (16_494, 316)
    assert found["best_fixed"] == {"action": pytest.approx(0.52219, abs=5e-6), "total": 5_497}


def greedy(path, rho):
    (count, room), *rows = (line.split() for line in path.read_text().splitlines() if line.strip())
    items = [(float(value), float(weight)) for value, weight in rows[: int(count)]]
    room, packed = float(room), 0.0
    for value, weight in sorted(items, key=lambda item: (-item[0] / item[1] ** rho, item[1])):
        if weight <= room:
            room, packed = room - weight, packed + value
    return packed


def test_each_of_pisingers_files_comes_close_to_its_optimum(cli, shared_data):
    with (shared_data / "knapsack/optima.csv").open() as file:
        optima = {row["instance"]: float(row["optimum"]) for row in csv.DictReader(file)}
    for name, optimum in optima.items():
        path = shared_data / "knapsack" / name
        best = cli("tune knapsack", path, "--json").json["best_fixed"]
        assert best["total"] == pytest.approx(greedy(path, best["action"]))
        assert max(greedy(path, 1), 0.95 * optimum) <= best["total"] + 1e-9 <= optimum + 0.01


def test_pisingers_files_together(cli, shared_data):
    paths = sorted((shared_data / "knapsack").glob("*_*"))
    found = cli("tune knapsack", *paths, "--json").json
    assert found["rounds"] == len(paths)
    typed = float(cli("tune knapsack", *paths).out.split()[2])
    assert sum(greedy(path, typed) for path in paths) == pytest.approx(
        found["recommendation_total"]
    )
