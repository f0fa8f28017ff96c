import copy
import pickle

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError
from scipy import stats

from gtrl_envs.core.compiler import entry, kernel
from gtrl_envs.core.streams import Purpose, Stream, derive_seeds
from gtrl_envs.jit.compiler import signature_of
from gtrl_envs.jit.struct import PerWorld, Struct


class Counter(Struct):
    def __init__(self, n_worlds):
        super().__init__(n_worlds)
        self.total = self.each()
        self.grid = self.each((2, 3), np.int8)
        self.inner = Struct(n_worlds, on=True, gain=PerWorld(np.array([2.0])))
        self.steps = np.array([0.5, 1.0])

    @kernel
    def bump(self):
        self.total += self.steps.sum() * self.inner.gain * self.inner.on
        self.grid[1, 2] += 1


@entry
def bump(counters, w):
    counters[w].bump()


def test_a_kernel_sees_one_world_and_the_common_fields():
    counters = Counter(3)
    bump(counters, 2)
    counters.steps = np.ones(5)
    bump(counters, 1)
    counters.inner.on = False
    bump(counters, 1)
    assert counters.total.tolist() == [0, 10, 3]
    assert counters[1].grid.tolist() == [[0, 0, 0], [0, 0, 2]]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))])
def test_a_copy_has_memory_of_its_own(duplicate):
    counters = Counter(1)
    bump(counters, 0)
    twin = duplicate(counters)
    bump(twin, 0)
    assert (counters.total[0], twin.total[0]) == (3, 6)


def test_a_field_keeps_its_type():
    counters = Counter(1)
    bump(counters, 0)
    with pytest.raises(TypeError, match="steps"):
        counters.steps = np.ones(2, int)


def test_a_kernel_cannot_allocate():
    with pytest.raises((TypingError, RuntimeError), match="NRT"):
        kernel(lambda n: (np.zeros(n) + np.ones(n)).sum())(3)


def test_classes_that_look_alike_share_no_code():
    def define(amount):
        class Twin(Struct):
            @kernel
            def bump(self):
                self.total += amount

        return Twin(1, total=PerWorld(np.zeros(1)))

    twins = define(1), define(2)
    for twin in twins:
        bump(twin, 0)
    assert [twin.total[0] for twin in twins] == [1, 2]


def test_an_oversized_field_is_refused_before_allocation():
    with pytest.raises(ValueError, match="limit is 16 GiB"):
        Struct(10**6).each((10**6, 10**6))


def test_the_stream_is_numpys_sfc64():
    reference, stream = np.random.SFC64(5), Stream(1)
    stream.words = reference.state["state"]["state"]
    assert [stream.uniform() for _ in range(50)] == np.random.Generator(reference).random(
        50
    ).tolist()


def test_normals_are_normal():
    stream = Stream(1)
    stream.seed(0, 0, [0])
    draws = np.array([stream.normal() for _ in range(100_000)])
    assert stats.kstest(draws, "norm").pvalue > 0.01
    assert 12 < np.sum(abs(draws) > 3.66) < 42  # the tail has a method of its own; 25 expected


def test_derived_seeds_do_not_collide():
    seeds = [s for seed in (0, 1) for purpose in Purpose for s in derive_seeds(seed, 500, purpose)]
    assert len(set(seeds)) == len(seeds)


def test_a_kernel_cannot_write_to_what_all_worlds_share():
    class Leaky(Counter):
        @kernel
        def bump(self):
            self.steps[0] += 1

    with pytest.raises(TypingError, match="readonly"):
        bump(Leaky(2), 0)


def test_only_a_kernel_replaces_a_kernel():
    with pytest.raises(TypeError, match="bump replaces a kernel"):
        type("Forgetful", (Counter,), {"bump": lambda self: None})


def test_arrays_that_are_laid_out_differently_share_no_code():
    grid = np.zeros((4, 4))
    arrays = grid, grid.T, grid[::2], grid[0], grid.astype("f"), np.broadcast_to(grid, (4, 4))
    assert signature_of(*arrays) == tuple(map(numba.typeof, arrays))
    assert len(set(signature_of(*arrays))) == len(arrays)
