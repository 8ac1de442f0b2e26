"""``regretless serve`` in a process of its own, for the tests and the benchmarks."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
from typing import Any, NamedTuple
from urllib.parse import quote


class Reply(NamedTuple):
    status: int
    body: Any
    headers: http.client.HTTPMessage


class Client:
    """Each thread keeps one connection to a port on loopback."""

    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self._local, self._connections = threading.local(), []

    def request(self, method, path, body=None, headers=None):
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
            self._connections.append(self._local.connection)
        connection = self._local.connection
        data = json.dumps(body) if isinstance(body, dict | list) else body
        try:
            connection.request(method, path, data, headers or {})
            reply = connection.getresponse()
            text = reply.read().decode()
        except BaseException:
            connection.close()
            raise
        is_json = reply.getheader("content-type") == "application/json"
        return Reply(reply.status, json.loads(text) if is_json else text, reply.headers)

    def ok(self, method, path, body=None):
        reply = self.request(method, path, body)
        assert reply.status in (200, 201), reply
        return reply.body

    def get(self, path):
        return self.ok("GET", path)

    def create(self, name, **settings):
        """On the range from 1 to 50, unless it has another space."""
        space = {} if {"low", "choices"} & settings.keys() else {"low": 1, "high": 50}
        return self.ok("PUT", f"/tuners/{quote(name, safe='')}", space | settings)

    def post(self, name, verb, **body):
        return self.ok("POST", f"/tuners/{quote(name, safe='')}/{verb}", body)

    def ask(self, name, **body):
        return self.post(name, "ask", **body)["decisions"]

    def tell(self, name, *outcomes):
        rows = [
            each if type(each) is dict else {"id": each[0], "value": each[1]} for each in outcomes
        ]
        return self.post(name, "tell", outcomes=rows)

    def metric(self, name):
        lines = self.get("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def close(self):
        for connection in self._connections:
            connection.close()


class Server(Client):
    def __init__(self, store, *flags, **environment):
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        inherited = {k: v for k, v in os.environ.items() if k != "REGRETLESS_TOKEN"}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "regretless", "serve", str(store), "--port", "0", *flags],
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=inherited | environment,
        )
        self.greeting = self.process.stdout.readline()
        assert self.greeting, self.log()
        super().__init__(int(self.greeting.rpartition(":")[2]))

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        with self.process, self._log:
            self.process.kill()
