import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import commons  # noqa: F401  (registers the sixth game, which then joins every suite)
import variants  # noqa: F401

import gtrl_envs
from gtrl_envs.play import simulation

# Only the test of that wants its large batches compiled a second time, for their exact sizes.
simulation.MANY_WORLDS = 2**62

# A script's background job ignores Ctrl-C, and so would the commands that are tested here.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "gtrl",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("gtrl")
# Hypothesis also tries constants from whichever of our modules are loaded, which would make the
# examples depend on the tests that ran before.
providers._get_local_constants = lambda: providers.Constants()


def pytest_collection_finish():
    """The libraries are loaded by now, and the collector need not search them again and again."""
    gc.freeze()


@pytest.fixture(params=gtrl_envs.games().values(), ids=gtrl_envs.games().keys())
def env_id(request):
    """Every registered game."""
    return request.param
