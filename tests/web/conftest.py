"""The page's real server on a free loopback port, and a client that has opened its address."""

import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from hmmgraph.web.serving import PageServer


@pytest.fixture
def serve(collection):
    """Starts a server for `collection`, and gives its `Access`."""

    @contextmanager
    def running(**options):
        server = PageServer(collection, **options)
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server.access
        finally:
            server.stop()
            thread.join()

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(running(**options))


@pytest.fixture
def access(serve):
    return serve()


@pytest.fixture
def client(access):
    origin = f"http://127.0.0.1:{access.port}"
    base = f"{origin}{access.prefix}/api/"
    with httpx.Client(base_url=base, headers={"Origin": origin}, trust_env=False, timeout=60) as client:
        client.get(access.url).raise_for_status()
        yield client
