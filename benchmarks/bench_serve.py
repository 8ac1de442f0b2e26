"""`regretless serve` with its defaults, under a load generator in another process. Each of
32 connections asks, tells and asks again at once, and every reply follows a commit that reached the
disk. The peer for single calls is `/health` on the same server, which does no work; for batches, it
is `Tuner` in memory with the same batches. They take turns of a second, and a figure is the median
of seven ratios. A round is an ask and its tell. "Core" is the processor time that it took.

PostgreSQL runs on loopback with its defaults, and shares the machine; its rows need `POSTGRES_BIN`.
Optuna has one caller, and its random sampler, so that only its storage is timed. It keeps more
about each trial, and is made for slow experiments."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from harness import Row, seconds

import regretless as rl

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import databases
from servers import Server

NAMES = [f"t{k}" for k in range(20)]
TURNS, BATCH, MANY = 7, 100, 10_000


def processor_seconds(processes):
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def load(servers, names, rows, seconds=1.0, connections=32, database=None):
    """Also the microseconds that a round took of the servers' cores, and of the database's."""

    def used():
        ours = processor_seconds(psutil.Process(each.process.pid) for each in servers)
        theirs = processor_seconds([database, *database.children()] if database else [])
        return np.array([ours, theirs])

    ports, before = [each.port for each in servers], used()
    plan = {"ports": ports, "names": names, "connections": connections, "rows": rows}
    command = [sys.executable, Path(__file__).with_name("load.py")]
    found = json.loads(subprocess.check_output([*command, json.dumps(plan | {"seconds": seconds})]))
    rounds = found["requests"] * max(rows, 1) / 2
    found["core"], found["database"] = 1e6 * (used() - before) / rounds
    return found | {"rounds": found["rate"] * rows / 2}


def median(turns):
    return {key: float(np.median([each[key] for each in turns])) for key in turns[0]}


def described(found, single):
    speed = f"{found['rate']:,.0f} calls" if single else f"{found['rounds']:,.0f} rounds"
    waits = f"median {1e3 * found['median']:.1f} ms, 99th percentile {1e3 * found['p99']:.0f} ms"
    cores = f"{found['core']:.0f} µs of core a round"
    cores += f", and {found['database']:.0f} of the database's" * bool(found["database"])
    return f"{speed} a second; {waits}; {cores}"


def rounds_a_second(tuner, rng, batches, size):
    def work():
        for chances in rng.random((batches, size)):
            asked = tuner.ask_many(size)
            xs = np.array([each.x for each in asked])
            tuner.tell_many([each.id for each in asked], xs * (chances < np.exp(-xs / 15)))

    return batches * size / seconds(work, 1)


def speeds(server, kind, database=None):
    rng, in_memory = np.random.default_rng(0), rl.Tuner(rl.Interval(1, 50), seed=0)
    rounds_a_second(in_memory, rng, 40, BATCH)
    for name in NAMES:  # past their first rounds, which all refit
        server.create(name, seed=0)
        for _ in range(2):
            asked = server.ask(name, n=1000)
            sold = rng.random(1000) < np.exp([-each["x"] / 15 for each in asked])
            server.tell(name, *((d["id"], d["x"] * s) for d, s in zip(asked, sold, strict=True)))
    cases = {
        "single calls, one tuner": (NAMES[:1], 1),
        f"single calls, {len(NAMES)} tuners": (NAMES, 1),
        f"batches of {BATCH}, one tuner": (NAMES[:1], BATCH),
    }
    turns = {case: [] for case in cases}
    for _ in range(TURNS):
        empty = load([server], [], 0)["rate"]
        for case, (names, rows) in cases.items():
            found = load([server], names, rows, database=database)
            peer = empty if rows == 1 else rounds_a_second(in_memory, rng, 150, BATCH)
            ratio = found["rate" if rows == 1 else "rounds"] / peer
            turns[case].append(found | {"peer": peer, "ratio": ratio})
    for case, (_, rows) in cases.items():
        found, single = median(turns[case]), rows == 1
        yield Row(
            f"{kind}, {case}: times as fast as {'an empty route' if single else 'memory'}",
            found["ratio"],
            at_least=None if database else 0.3 if single else 0.2,
            detail=f"{described(found, single)}. The peer: {found['peer']:,.0f} a second",
        )


def beside_refits(server):
    """Another tuner, with 40 features, is taught one old log after another."""
    features, rng, stop = [f"f{k}" for k in range(40)], np.random.default_rng(0), threading.Event()
    server.create("heavy", features=features, seed=0)
    contexts = [dict(zip(features, row, strict=True)) for row in rng.random((300, 40)).tolist()]

    def teach():
        old = {"xs": rng.uniform(1, 50, 300).tolist(), "values": rng.random(300).tolist()}
        return seconds(lambda: server.post("heavy", "warm", contexts=contexts, **old), 1)

    teach()
    alone = load([server], NAMES[:1], 1, 2, connections=1)
    with ThreadPoolExecutor(1) as pool:
        refits = pool.submit(lambda: [teach() for _ in iter(stop.is_set, True)])
        beside = load([server], NAMES[:1], 1, 3, connections=1)
        stop.set()
    yield Row(
        "SQLite, one caller, while another tuner refits without pause: 99th percentile, ms",
        1e3 * beside["p99"],
        detail=f"median {1e3 * beside['median']:.1f} ms; a refit takes "
        f"{1e3 * np.median(refits.result()):.0f} ms. With no refits: median "
        f"{1e3 * alone['median']:.1f} ms, 99th percentile {1e3 * alone['p99']:.1f} ms",
    )


def many_tuners(store):
    with Server(store, "--memory", "100") as server, ThreadPoolExecutor(8) as pool:

        def use(number):
            server.create(name := f"m{number}")
            server.tell(name, (server.ask(name)[0]["id"], 1.0))

        process = psutil.Process(server.process.pid)
        sizes = [process.memory_info().rss / 1e6]
        for half in np.array_split(range(MANY), 2):
            list(pool.map(use, half))
            sizes.append(process.memory_info().rss / 1e6)
        yield Row(
            f"{MANY:,} tuners, each made, asked and told, with `--memory 100`: megabytes in use",
            sizes[2],
            detail=f"{sizes[0]:.0f} with none and {sizes[1]:.0f} with half; "
            f"{server.metric('regretless_loaded_tuners'):,.0f} stay loaded",
        )


def on_postgres(postgres):
    import optuna

    store = postgres.new_store()
    database = psutil.Process(postgres.pid)
    with Server(store) as server, Server(store) as second:
        yield from speeds(server, "PostgreSQL", database)
        tables = " + ".join(
            f"pg_total_relation_size('rl_{name}')" for name in ("events", "ask_index", "arrays")
        )
        [(size,)] = postgres.execute(f"SELECT {tables}", store)
        rounds = server.metric("regretless_decisions_total")
        yield Row("PostgreSQL: bytes that a round adds to the tables", size / rounds)

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        url = postgres.url.replace("postgresql:", "postgresql+psycopg:")
        study = optuna.create_study(storage=url, sampler=optuna.samplers.RandomSampler(0))
        space = {"x": optuna.distributions.FloatDistribution(1, 50)}
        tuner, rng = rl.Tuner.open(store, NAMES[1]), np.random.default_rng(0)
        turns = [
            {
                "peer": 30
                / seconds(lambda: [study.tell(study.ask(space), 0) for _ in range(30)], 1),
                "python": rounds_a_second(tuner, rng, 150, 1),
                "http": load([server], NAMES[2:3], 1, connections=1)["rounds"],
            }
            for _ in range(TURNS)
        ]
        found = median(turns)
        for key, name in {"http": "over HTTP", "python": "`Tuner` in Python"}.items():
            yield Row(
                f"PostgreSQL, one caller, {name}: times as fast as Optuna",
                float(np.median([each[key] / each["peer"] for each in turns])),
                detail=f"{found[key]:,.0f} against {found['peer']:,.0f} rounds a second",
            )

        load([second], NAMES[3:4], 1, 0.2)
        turns = [
            [load(each, [name], 1, database=database) for each, name in cases]
            for cases in [(([server], NAMES[4]), ([server, second], NAMES[3]))] * TURNS
        ]
        yield Row(
            "PostgreSQL, one tuner through two servers: times as fast as through one",
            float(np.median([two["rate"] / one["rate"] for one, two in turns])),
            detail=described(median([two for _, two in turns]), True),
        )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder, "few.db")) as server:
            yield from speeds(server, "SQLite")
            yield from beside_refits(server)
        yield from many_tuners(Path(folder, "many.db"))
    if os.environ.get("POSTGRES_BIN"):
        with databases.running() as postgres:
            yield from on_postgres(postgres)
