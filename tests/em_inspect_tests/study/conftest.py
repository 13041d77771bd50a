import pytest

from em_inspect.study.pool import preload
from tests.support.studies import Replies


@pytest.fixture(scope="session")
def workers():
    """Start the process that workers are forked from, so that all tests import torch only once."""
    preload(torch=True)


@pytest.fixture
def replies(workers, loopback):
    loopback.reply = Replies()
    return loopback.reply


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
