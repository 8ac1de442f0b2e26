"""Shared commits, clashes, queues and memory, without HTTP."""

import asyncio
import random
import threading
from contextlib import closing

import pytest

import regretless as rl
from regretless._decisions.refusals import Overloaded, TooManyTuners, TunerOverloaded
from regretless._decisions.settings import TunerSettings
from regretless._live.engine import Engine
from regretless._live.serving import scheduler
from regretless._live.serving.service import Service
from regretless._storage.stores import read_log

SPACE = rl.Interval(1, 9)


@pytest.fixture(autouse=True)
def _no_wait_for_the_disk(monkeypatch):
    monkeypatch.setattr("regretless._storage.sqlite._SYNCHRONOUS", "OFF")


def run(store, scenario, names="a", memory=1e9, **settings):
    async def main():
        with closing(Service(store, memory)) as service:
            for name in names:
                await service.create(name, TunerSettings(SPACE, seed=0, **settings))
            await asyncio.wait_for(scenario(service), 200)
            assert service.scheduler.weight == 0

    asyncio.run(main())


def ask(service, name="a"):
    return service.call(name, lambda tuner: tuner.ask(), 1)


def tell(service, id, value, name="a"):
    return service.call(name, lambda tuner: tuner.tell(id, value), 1)


def test_calls_that_wait_together_share_a_commit_and_are_on_disk_when_answered(store, monkeypatch):
    monkeypatch.setattr(scheduler, "_HELD_UP", 60)
    monkeypatch.setattr(scheduler, "_LONGEST", 60)

    async def scenario(service):
        asked = await asyncio.gather(*(ask(service, name) for name in "abc" * 10))
        assert asked[::3] == rl.Tuner(SPACE, seed=0).ask_many(10)
        assert service.scheduler.counts["commits"] == 1
        assert [rl.Tuner.open(store, name).n_open for name in "abc"] == [10] * 3

    run(store, scenario, "abc")


def test_a_call_that_fails_leaves_nothing_and_spoils_no_other(store):
    def half_done(error):
        def work(tuner):
            tuner.ask()
            raise error

        return work

    async def scenario(service):
        calls = [ask(service), tell(service, 5, 1.0)]
        calls += [service.call("a", half_done(each), 1) for each in (KeyError, rl.InputError)]
        first, *errors, last = await asyncio.gather(*calls, ask(service), return_exceptions=True)
        assert list(map(type, errors)) == [rl.InputError, KeyError, rl.InputError]
        assert [first, last] == rl.Tuner(SPACE, seed=0).ask_many(2)

    run(store, scenario)


@pytest.mark.parametrize("deadline", [{}, {"deadline_asks": 9, "default_outcome": 0}])
def test_a_tuner_shared_with_another_process_acts_as_one(store, monkeypatch, deadline):
    """Calls go at random to the service or to the other, and some tuners are dropped between."""
    monkeypatch.setattr("regretless._live.serving.turns._WARY", 2)
    monkeypatch.setattr("regretless._storage.staging._RECENT", 4)
    monkeypatch.setattr(type(rl.Tuner(SPACE)._engine.policy), "snapshot_every", 16)

    async def scenario(service):
        rng, waiting, twin = random.Random(0), [], rl.Tuner(SPACE, seed=0, **deadline)
        other = rl.Tuner.open(store, "a")

        async def both(*works):
            expected = [work(twin) for work in works]
            if rng.random() < 0.2:
                assert [work(other) for work in works] == expected
            else:
                assert await asyncio.gather(*(service.call("a", w, 1) for w in works)) == expected
            return expected

        for round in range(50):
            waiting += (await both(lambda tuner: tuner.ask_many(3)))[0]
            told = [waiting.pop(rng.randrange(len(waiting))) for _ in range(2)]
            await both(
                *(lambda tuner, d=d: tuner.tell(d.id, d.x % 3) for d in told * 2),
                lambda tuner, d=told[0]: tuner.correct(d.id, 1.0),
                lambda tuner: (tuner.n_told, tuner.n_open),
            )
            if round % 10 == 0:
                await ask(service, "b")
            if round == 25 and not deadline:
                assert other.prune(keep=10).removed
        assert service.scheduler.counts["clashes"] > 0
        assert service.scheduler.counts["loads"] > 5

    run(store, scenario, "ab", memory=1, **deadline)


def test_a_slow_tuner_holds_up_no_other_and_its_queue_is_bounded(store, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_WAITING_FOR_ONE", 200)
    monkeypatch.setattr(scheduler, "MAX_WAITING", 300)
    begun, release = threading.Event(), threading.Event()

    def refit(tuner):
        tuner.ask()
        begun.set()
        release.wait(100)

    async def scenario(service):
        before, slow = ask(service, "b"), service.call("a", refit, 1)
        await asyncio.to_thread(begun.wait)
        queued = [ask(service) for _ in range(4)]
        with pytest.raises(TunerOverloaded):
            ask(service)
        await tell(service, (await before).id, 1.0, "b")
        with pytest.raises(Overloaded):
            service.call("b", print, 101)
        assert (await service.aside("b", lambda tuner: tuner.n_told), slow.done()) == (1, False)
        release.set()
        assert [each.id for each in await asyncio.gather(*queued)] == [1, 2, 3, 4]

    run(store, scenario, "ab")


def test_a_report_holds_up_no_call_of_its_own_tuner(store):
    begun, release = threading.Event(), threading.Event()

    def report(tuner):
        with tuner._reading():
            begun.set()
            return release.wait(100)

    async def scenario(service):
        slow = asyncio.ensure_future(service.aside("a", report))
        await asyncio.to_thread(begun.wait)
        await ask(service)
        release.set()
        assert await slow

    run(store, scenario)


def test_tuners_are_dropped_and_loaded_again_within_the_memory(tmp_path):
    store, names = tmp_path / "s.db", [str(k) for k in range(60)]

    async def scenario(service):
        for id in range(2):
            asked = await asyncio.gather(*(ask(service, name) for name in names))
            await asyncio.gather(*(tell(service, id, 1.0, name) for name in names))
            assert {each.id for each in asked} == {id}
            assert 1 < len(service.scheduler.slots) < 30
            assert service.scheduler.size <= 1e6
        with pytest.raises(rl.StoreError, match="no tuner named"):
            await ask(service, "absent")
        assert "absent" not in service.scheduler.slots

    run(store, scenario, names, memory=1e6)
    assert read_log(store, "7").values.tolist() == [1, 1]


def test_a_tuner_that_is_loaded_again_and_again_replays_little(tmp_path, monkeypatch):
    replayed, apply = [], Engine.apply
    monkeypatch.setattr(Engine, "apply", lambda *given: replayed.append(apply(*given)))

    async def scenario(service):
        for _ in range(40):
            asked = await ask(service)
            await ask(service, "b")
            await tell(service, asked.id, asked.x)
        assert service.scheduler.counts["loads"] >= 80
        assert len(replayed) < 8 * service.scheduler.counts["loads"]

    run(tmp_path / "s.db", scenario, "ab", memory=1)


def test_the_number_of_tuners_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("regretless._live.serving.service.MAX_SERVED_TUNERS", 2)

    async def scenario(service):
        assert not (await service.create("a", TunerSettings(SPACE)))[1]
        with pytest.raises(TooManyTuners):
            await service.create("c", TunerSettings(SPACE))

    run(tmp_path / "s.db", scenario, "ab")
