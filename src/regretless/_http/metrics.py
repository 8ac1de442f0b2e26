"""What ``/metrics`` shows. No label holds a tuner's name, as there may be very many."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from regretless._live.serving.scheduler import Scheduler

_SECONDS = 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10
_COUNTERS = {
    "decisions": "Decisions returned.",
    "outcomes": "Outcomes accepted by tell.",
    "commits": "Shared commits.",
    "clashes": "Turns that were run again, as another process had written to their tuner.",
    "locked_turns": "Turns with a commit of their own, as their tuner is shared.",
    "loads": "Tuners looked up in the store.",
}


class Metrics(Collector):
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler, self._registry = scheduler, CollectorRegistry()
        self.rows: Counter[str] = Counter()
        self._seconds = Histogram(
            "regretless_request_seconds",
            "From a request's headers to its reply.",
            ["route", "status"],
            registry=self._registry,
            buckets=_SECONDS,
        )
        self._labelled: dict[tuple[str, int], Histogram] = {}
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def observe(self, route: str, status: int, seconds: float) -> None:
        if (route, status) not in self._labelled:
            self._labelled[route, status] = self._seconds.labels(route, status)
        self._labelled[route, status].observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        scheduler = self._scheduler
        counts = scheduler.counts + self.rows
        for name, meaning in _COUNTERS.items():
            yield CounterMetricFamily(f"regretless_{name}", meaning, counts[name])
        for name, meaning, value in (
            ("loaded_tuners", "Tuners in memory.", len(scheduler.slots)),
            ("loaded_bytes", "Their estimated size, which --memory bounds.", scheduler.size),
            ("waiting_rows", "The weight of the calls that are not answered.", scheduler.weight),
        ):
            yield GaugeMetricFamily(f"regretless_{name}", meaning, value)
