"""Nothing acknowledged is lost: real servers under load, and what befalls them."""

import http.client
import itertools
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from servers import Server

import regretless as rl
from regretless._storage.stores import read_log

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="signals and limits of a process"),
]
NAMES = "a", "b"


class Load:
    """Callers that ask with a key, tell, and repeat each request until it is acknowledged."""

    def __init__(self, server):
        self.server, self.stopping, self.refusals = server, threading.Event(), set()
        self.asked, self.told, self._keys = {}, {}, itertools.count()
        for name in NAMES:
            server.create(name)

    @contextmanager
    def running(self):
        self._rounds = [0] * 6
        with ThreadPoolExecutor(6) as pool:
            self._callers = [pool.submit(self._call, *each) for each in enumerate(NAMES * 3)]
            try:
                self.progress()
                yield
            finally:
                self.stopping.set()
            for each in self._callers:
                each.result()

    def progress(self):
        """Wait until every caller has made some more rounds."""
        goals = [count + 5 for count in self._rounds]
        self.until(lambda: all(map(int.__ge__, self._rounds, goals)))

    def until(self, condition):
        limit = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < limit
            assert not any(each.done() and each.result() for each in self._callers)
            time.sleep(0.005)

    def check(self, store, exactly):
        """With retries, the store holds what was acknowledged and at most what was under way."""
        for name in NAMES:
            log = read_log(store, name)
            kept = dict(zip(log.ids.tolist(), log.values.tolist(), strict=True))
            drawn = dict(zip(kept, zip(log.xs[:, 0], log.propensities, strict=True), strict=True))
            for (owner, id), value in self.told.items():
                assert owner != name or (kept[id], drawn[id]) == (value, self.asked[name, id])
            asked = sum(owner == name for owner, _ in self.asked)
            assert 0 <= len(kept) + log.n_open - asked <= (0 if exactly else 3)

    def _call(self, caller, name):
        while reply := self._retried(name, "ask", {"key": str(next(self._keys))}):
            [decision] = reply["decisions"]
            id = decision["id"]
            assert (name, id) not in self.asked
            self.asked[name, id] = decision["x"], decision["propensity"]
            if self._retried(name, "tell", {"outcomes": [{"id": id, "value": id % 3}]}):
                self.told[name, id] = id % 3
                self._rounds[caller] += 1

    def _retried(self, name, verb, body):
        while not self.stopping.is_set():
            try:
                reply = self.server.request("POST", f"/tuners/{name}/{verb}", body)
                if reply.status == 200:
                    return reply.body
                assert (reply.status, reply.headers["retry-after"]) == (503, "1"), reply
                self.refusals.add(reply.body["error"])
            except (OSError, http.client.HTTPException):
                pass
            time.sleep(0.05)
        return None


def test_kill_9_and_then_sigterm(store):
    with Server(store) as first, Server(store) as second:
        load = Load(first)
        with load.running():
            first.process.kill()
            load.server = second
            load.progress()
            second.process.terminate()
            assert second.process.wait(60) == 0
        assert "Traceback" not in second.log()
    load.check(store, exactly=True)  # so the drain answered every request that it had begun


def test_a_full_disk_and_then_ctrl_c(tmp_path):
    import resource

    store, limit = tmp_path / "s.db", resource.RLIMIT_FSIZE
    with Server(store) as server:
        load, usual = Load(server), resource.prlimit(server.process.pid, limit)
        with load.running():
            resource.prlimit(server.process.pid, limit, (4096, usual[1]))
            load.until(lambda: load.refusals)
            resource.prlimit(server.process.pid, limit, usual)
            load.progress()
            server.process.send_signal(signal.SIGINT)
            assert server.process.wait(60) == 0
        assert "cannot use" in server.log()
    assert [each.name for each in tmp_path.iterdir()] == ["s.db"]
    load.check(store, exactly=True)


def test_a_crash_of_the_database(postgres):
    with Server(store := postgres.new_store()) as server:
        load = Load(server)
        with load.running():
            postgres.control("stop")
            try:
                load.until(lambda: load.refusals and server.request("GET", "/health").status == 503)
            finally:
                postgres.control("resume")
            load.progress()
            load.until(lambda: server.request("GET", "/health").status == 200)
        shown = [server.greeting, server.log(), *load.refusals]
        shown += map(server.get, ("/", "/?tuner=a", "/metrics"))
        assert postgres.password not in "".join(shown)
    load.check(store, exactly=False)


def test_two_servers_share_ids_propensities_and_a_budget(postgres):
    store = postgres.new_store()
    with Server(store) as first, Server(store) as second:
        first.create("bids", budget=200, seed=0)
        second.create("plain", seed=0)

        def caller(number):
            (mine, other), spent = [(first, second), (second, first)][number % 2], []
            for _ in range(40):
                [bid], [asked] = mine.ask("bids", value=60), mine.ask("plain")
                other.tell("plain", (asked["id"], asked["x"] % 7))
                other.tell("bids", {"id": bid["id"], "won": bid["x"] is not None})
                spent.append((bid["id"], bid["x"] or 0))
            return spent

        with ThreadPoolExecutor(6) as pool:
            bids = [each for some in pool.map(caller, range(6)) for each in some]
        assert sum(each.metric("regretless_locked_turns") for each in (first, second)) > 0
        assert len(dict(bids)) == 240
        assert 199 <= first.get("/tuners/bids")["spent"] == pytest.approx(sum(dict(bids).values()))
        assert sum(dict(bids).values()) <= 200

    # One tuner, given the calls in the order in which they were kept, draws the very same.
    twin = rl.Tuner(rl.Interval(1, 50), seed=0)
    with rl.Tuner.open(store, "plain") as stored, stored._reading():
        for event in stored._engine.storage.events():
            if hasattr(event, "propensity"):
                assert twin.ask() == rl.Decision(event.id, event.action[0], event.propensity)
            else:
                twin.tell(event.id, event.value)
    assert twin.n_told == 240
