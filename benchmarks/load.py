"""A load generator for ``regretless serve``. Each connection asks, tells, and asks again at once.

python load.py '{"ports": [8000], "names": ["a"], "connections": 32, "rows": 1, "seconds": 1}'

With ``rows`` 0 it calls the empty route. Buyers at the price x buy with chance exp(-x / 15).
"""

import asyncio
import json
import math
import random
import sys
import time

import uvloop
from pydantic_core import from_json, to_json


class Caller(asyncio.Protocol):
    def __init__(self, names, rows, until, latencies, rng):
        self.names, self.rows, self.until, self.latencies = names, rows, until, latencies
        self.rng, self.received, self.asking = rng, b"", True
        self.done = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        self.ask()

    def ask(self):
        if time.perf_counter() > self.until:
            self.done.set_result(None)
            self.transport.close()
        elif self.rows:
            self.name, self.asking = self.rng.choice(self.names), True
            self.send(f"POST /tuners/{self.name}/ask", b'{"n":%d}' % self.rows)
        else:
            self.send("GET /health", b"")

    def send(self, route, body):
        length = f"Content-Length: {len(body)}\r\n" if body else ""
        self.sent = time.perf_counter()
        self.transport.write(f"{route} HTTP/1.1\r\nHost: localhost\r\n{length}\r\n".encode() + body)

    def data_received(self, data):
        self.received += data
        head, _, body = self.received.partition(b"\r\n\r\n")
        if not body or len(body) < int(head.partition(b"content-length:")[2].split()[0]):
            return
        self.latencies.append(time.perf_counter() - self.sent)
        self.received = b""
        if not head.startswith(b"HTTP/1.1 200"):
            self.done.set_exception(RuntimeError(body))
        elif self.rows and self.asking:
            outcomes = [
                {"id": d["id"], "value": d["x"] * (self.rng.random() < math.exp(-d["x"] / 15))}
                for d in from_json(body)["decisions"]
            ]
            self.asking = False
            self.send(f"POST /tuners/{self.name}/tell", to_json({"outcomes": outcomes}))
        else:
            self.ask()


async def run(ports, names, connections, rows, seconds):
    loop, latencies, rng = asyncio.get_running_loop(), [], random.Random(0)
    start = time.perf_counter()
    callers = [Caller(names, rows, start + seconds, latencies, rng) for _ in range(connections)]
    for k, caller in enumerate(callers):
        await loop.create_connection(lambda c=caller: c, "127.0.0.1", ports[k % len(ports)])
    await asyncio.gather(*(each.done for each in callers))
    latencies.sort()
    return {
        "requests": len(latencies),
        "rate": len(latencies) / (time.perf_counter() - start),
        "median": latencies[len(latencies) // 2],
        "p99": latencies[len(latencies) * 99 // 100],
    }


if __name__ == "__main__":
    print(json.dumps(uvloop.run(run(**json.loads(sys.argv[1])))))
