import os
import socket
import threading
import time

import numpy as np
import pytest

from regretless._errors import InputError
from regretless._groups import parallel


@pytest.fixture
def shop(write):
    rng = np.random.default_rng(0)
    rows = zip(rng.integers(0, 70, 2100), 50 * rng.beta(2, 3, 2100), strict=True)
    return write("product,value\n" + "\n".join(f"p{key},{value}" for key, value in rows))


@pytest.mark.slow
def test_results_and_states_are_identical_for_any_number_of_workers(cli, shop):
    def two_nights(workers):
        command = "tune price", shop, f"--value value --by product --json --state {workers}.state"
        return [cli(*command, f"--workers {workers}").json for _ in range(2)]

    alone = two_nights(1)
    assert list(alone[0]["groups"]) != sorted(alone[0]["groups"])
    assert str(two_nights(2)) == str(alone)


@pytest.mark.parametrize("workers", [1, 2])
def test_one_bad_group_does_not_sink_the_rest(cli, write, workers):
    log = write("product,value\na,30\nb,2\nc,40\n")
    result = cli("tune price", log, f"--value value --by product --low 5 --workers {workers}")
    assert result.status == 3
    assert "group 'b' was not tuned: the price's range, 5 to 2, is empty" in result.err
    assert [line.split()[0] for line in result.out.splitlines()[2:4]] == ["a", "c"]


class Unsendable:
    """Ends the process that receives it, as a group that exhausts its memory would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_only_the_task_that_kills_its_worker_is_lost():
    results = dict(parallel.spread(abs, [-1, Unsendable(), -3, -4], [0.1] * 4, 2))
    assert isinstance(results.pop(1), parallel.Failure)
    assert results == {0: 1, 2: 3, 3: 4}


def test_small_jobs_stay_in_this_process():
    assert parallel.local_workers([0.01] * 50, None) == 1
    assert parallel.local_workers([100, 0.01], None) == 1
    assert parallel.local_workers([1.0] * 3, 8) == 3


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_results(cli, shop):
    distributed = pytest.importorskip("distributed")
    command = "tune price", shop, "--value value --by product --json"
    expected, killed = cli(*command).json, []
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:

        def kill_a_busy_worker():
            deadline = time.monotonic() + 60
            while not killed and time.monotonic() < deadline:
                time.sleep(0.01)
                for nanny in cluster.workers.values():
                    state = cluster.scheduler.workers.get(nanny.worker_address)
                    if state and state.processing and not killed:
                        os.kill(nanny.pid, 9)
                        killed.append(nanny.pid)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        found = cli(*command, "--scheduler", cluster.scheduler_address).json
        killer.join()
    assert killed
    assert str(found) == str(expected)


def test_a_scheduler_that_is_not_there(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "_CONNECTING", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            list(parallel.spread(abs, [1], [1], address))


def test_too_many_groups_are_refused_at_once(cli, write):
    log = write("id,value\n" + "\n".join(f"r{k},1" for k in range(200_001)))
    result = cli("tune price", log, "--value value --by id")
    assert result.status == 2
    assert "200,001 groups are past the limit" in result.err
