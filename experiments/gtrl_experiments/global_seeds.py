"""Seeds the global generators, on which users' code and outside libraries may draw."""

import random
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from gtrl_experiments.lookup import import_object

_in_use = threading.Lock()


def seed_globals(seed: int, texts: Iterable[str] = ()) -> None:
    """Those of `texts` that read "module:name" are imported on the way.

    One may draw as it is imported, and one may bring PyTorch. So the seeding is before and after.
    """
    for text in texts:
        if ":" in text and not Path(text).is_file():
            seed_globals(seed)
            import_object(text)
    (word,) = np.random.SeedSequence(seed).generate_state(1).tolist()
    random.seed(word)
    np.random.seed(word)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(word)


@contextmanager
def sole_use(seed: int, texts: Iterable[str]) -> Iterator[None]:
    """One run at a time, as a cluster's worker may have several threads."""
    with _in_use:
        seed_globals(0, texts)  # a worker imports a module once, whichever run comes first
        seed_globals(seed)
        yield


@contextmanager
def borrowed(seed: int) -> Iterator[None]:
    """Seeded for a while, after which they go on from where they were."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
        seed_globals(seed)
        yield
