import pytest

pytest.register_assert_rewrite("harness")

from harness.programs import Lab  # noqa: E402
from harness.remote_write import Sink  # noqa: E402


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()


@pytest.fixture
def sink():
    sink = Sink()
    yield sink
    sink.shutdown()
    sink.server_close()
