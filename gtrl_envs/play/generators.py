"""The random generators inside a Python policy, so that each seat can seed them for itself."""

import gc
import random
import sys
from collections import deque
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

#: NumPy's, Python's or PyTorch's. They share no base class.
Generator = Any
#: A policy is searched breadth first, through at most this many objects.
REACH = 10_000


def parts_of(policy: object, *kinds: type) -> list[Any]:
    """The objects of these kinds that a policy holds, directly or not."""
    found, pending, seen = [], deque([policy]), {id(policy)}
    while pending:
        part = pending.popleft()
        if isinstance(part, kinds):
            found.append(part)
        elif not isinstance(part, type | ModuleType | FunctionType):
            held = [each for each in gc.get_referents(part)[:REACH] if id(each) not in seen]
            if len(seen) + len(held) <= REACH:
                seen.update(map(id, held))
                pending += held
    return list({id(part): part for part in found}.values())


def generators_in(policy: object) -> list[Generator]:
    kinds: list[type] = [np.random.Generator, np.random.RandomState, random.Random]
    if torch := sys.modules.get("torch"):
        kinds.append(torch.Generator)
    return [part for part in parts_of(policy, *kinds) if not isinstance(part, random.SystemRandom)]


def get_state(generator: Generator) -> object:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if isinstance(generator, random.Random) else generator.get_state()


def set_state(generator: Generator, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)


def reseed(generator: Generator, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        set_state(generator, type(generator.bit_generator)(seed).state)
    elif isinstance(generator, np.random.RandomState):
        generator.seed(divmod(seed, 2**32))
    else:
        (generator.seed if isinstance(generator, random.Random) else generator.manual_seed)(seed)
