"""The TorchRL bridge, in every game. It runs on the latest TorchRL, and on BenchMARL's."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_equal
from torchrl.envs import check_env_specs

import gtrl_envs


@pytest.mark.parametrize("infos", [False, True])
def test_its_own_checks(env_id, infos):
    check_env_specs(gtrl_envs.torchrl.make_env(env_id, 3, infos=infos, max_cycles=2), seed=0)


def test_a_rollout_follows_the_batch_view(env_id):
    options = {"max_cycles": 30, "growth": 0.05} if "Commons" in env_id else {"max_cycles": 4}
    env = gtrl_envs.torchrl.make_env(env_id, 3, infos=True, **options)
    env.set_seed(5)
    rollout, batch = (
        env.rollout(20, break_when_any_done=False),
        gtrl_envs.make_batch(env_id, 3, **options),
    )
    obs, info = batch.reset(seed=5)
    for now in rollout.unbind(1):
        assert_equal(now["state"].numpy(), batch.state())
        for role in batch.roles:
            assert_equal(now[role, "observation"].numpy(), obs[role])
            for key, rows in info[role].items():
                assert_equal(
                    now[(role, key) if key == "action_mask" else (role, "info", key)].numpy(), rows
                )
        obs, reward, terminated, truncated, info = batch.step(
            {r: now[r, "action"].numpy() for r in batch.roles}
        )
        after, over = now["next"], terminated | truncated
        assert_equal(
            torch.cat([after["terminated"], after["truncated"]], 1).numpy().T,
            [terminated, truncated],
        )
        for role in batch.roles:
            assert_allclose(after[role, "reward"][..., 0], reward[role], rtol=1e-6)
            assert_equal(after[role, "observation"].numpy()[over], info["final_obs"][role][over])
    assert np.any(rollout["next", "done"].numpy())


def test_a_seed_is_taken_and_a_partial_step_refused():
    env = gtrl_envs.torchrl.make_env("pursuit", 2)
    first, now = env.reset(seed=1), env.reset(seed=1)
    assert torch.equal(first["state"], now["state"])
    now["_step"] = torch.tensor([True, False])
    with pytest.raises(ValueError, match="step together"):
        env.rand_step(now)
