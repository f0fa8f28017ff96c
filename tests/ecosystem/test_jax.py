import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import draw

import gtrl_envs


def test_a_scan_under_jit_follows_the_batch_view(env_id):
    env, batch = (
        make(env_id, 3, max_cycles=4) for make in (gtrl_envs.jax.make_env, gtrl_envs.make_batch)
    )
    rng = np.random.default_rng(0)
    actions = {r: draw(batch.action_space(r), rng, 10, 3, batch.n_agents(r)) for r in batch.roles}

    def step(handle, moves):
        handle, *outcome = env.step(handle, moves)
        return handle, tuple(outcome)

    @jax.jit
    def play(seed):
        handle, obs = env.reset(seed)
        return obs, jax.lax.scan(step, handle, actions)[1]

    first = batch.reset(seed=5)[0]
    steps = [batch.step({role: each[t] for role, each in actions.items()}) for t in range(10)]
    expected = first, jax.tree.map(lambda *leaves: np.stack(leaves), *steps)
    for _ in range(2):
        jax.tree.map(lambda a, b: assert_allclose(a, b, rtol=1e-6, atol=1e-30), play(5), expected)


def test_misuse_is_named():
    env, stay = (
        gtrl_envs.jax.make_env("anti_jamming", 2, control="user"),
        {"user": np.zeros((2, 1), int)},
    )
    handle, _ = env.reset(jax.random.key(0))
    with pytest.raises(ValueError, match="must have shape"):
        env.step(handle, {"user": np.zeros(3)})
    with pytest.raises(ValueError, match=r"shape \(4, 3\), got \(3, 4\)"):
        gtrl_envs.jax.make_env("pursuit", 4).step(handle, {"pursuer": np.zeros((3, 4))})
    code = "import gtrl_envs; e = gtrl_envs.jax.make_env('anti_jamming', control='user')"
    twice = "; h, _ = e.reset(0); [print(e.step(h, {'user': 0})[0]) for _ in range(2)]"
    assert env.step(handle, stay)[0] != handle
    # A callback that fails spoils JAX's later ones, so this gets a process of its own.
    said = subprocess.run([sys.executable, "-c", code + twice], capture_output=True, text=True)
    assert "this handle is spent" in said.stderr


def test_the_example_nears_the_optimum():
    example = Path(__file__).parents[2] / "examples" / "jax_ppo.py"
    reached = subprocess.check_output([sys.executable, example], text=True).split()[-1]
    assert float(reached) > 0.46  # of 0.481
