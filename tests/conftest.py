import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import HealthCheck, settings

from benchmarks._data import data_folder
from benchmarks._nonlinear_data import SOURCES, real_windows

# No deadline: the first example of a test may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Workers inherit one thread each, since idle OpenMP threads spin on the others' cores."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """Return a function from a data set's name to its folder, which skips where it is absent."""

    def find(name):
        try:
            return data_folder(name)
        except FileNotFoundError as error:
            pytest.skip(str(error))

    return find


@pytest.fixture(scope="session", params=["ecg", "eda"])
def real_window(request, real_data):
    """Return 1,500 samples of a real recording."""
    real_data(SOURCES[request.param])
    return real_windows(request.param, 1500, 3)[1]


@pytest.fixture
def serve(monkeypatch):
    """Return a function that serves a folder, and gives its URL and the list of requests."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers, requests = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    def start(folder):
        servers.append(server := HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
