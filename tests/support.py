"""Helpers for driving any game through any view."""

import numpy as np

from gtrl_envs.core.game import bounds


def draw(space, rng, *leading):
    """Uniform values of a space, from the test's own generator."""
    low, high = bounds(space)
    size = (*leading, len(low))
    if space.dtype.kind == "f":
        values = rng.uniform(low, high, size)
    else:
        values = rng.integers(low, high + 1, size)
    return values.astype(space.dtype).reshape((*leading, *space.shape))[()]


def draw_all(env, rng):
    """An action for each agent of a parallel environment."""
    return {agent: draw(env.action_space(agent), rng) for agent in env.agents}


def rollout(env, seed, steps):
    """What a parallel environment returns under seeded actions. It resets only when it must."""
    rng = np.random.default_rng(seed)
    return [env.step(draw_all(env, rng)) if env.agents else env.reset() for _ in range(steps)]


def arrays_in(value):
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield value
    elif isinstance(value, dict | tuple | list | np.ndarray):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def check_episode(env, seed, steps):
    """Play a parallel environment, checking that all it returns is in its space and finite."""
    env.reset(seed=seed)
    for observations, *rest in rollout(env, seed, steps):
        for agent, observation in observations.items():
            assert observation in env.observation_space(agent), (agent, observation)
        numbers = [value for info in rest[-1].values() for value in info.values()]
        numbers += list(rest[0].values()) if len(rest) > 1 else []
        assert all(np.isfinite(number).all() for number in numbers)
    assert env.state() in env.state_space
