"""mobile-env's larger scenarios, beside `mobility`'s. The small one is `peers.mobile`."""

from functools import partial

from benchmarks import loops
from benchmarks.timing import Work


def _central(size: str) -> Work:
    import gymnasium

    return loops.gymnasium_steps(gymnasium.make(f"mobile_env:mobile-{size}-central-v0"), 4)


medium = partial(_central, "medium")
large = partial(_central, "large")
