"""PPO against the reactive jammer, all inside one `jit`: python examples/jax_ppo.py"""

import jax
import jax.numpy as jnp

import gtrl_envs

WORLDS, HORIZON, MINIBATCHES, UPDATES = 128, 16, 4, 100
GAMMA, LAMBDA, CLIP, STEP_SIZE = 0.7, 0.9, 0.2, 3e-3
Params = dict[str, jax.Array]

env = gtrl_envs.jax.make_env("anti_jamming", WORLDS, control="user", max_cycles=500)
RADICES, N_ACTIONS = env.observation_space("user").nvec.tolist(), int(env.action_space("user").n)


def new_params(key: jax.Array) -> Params:
    weights = jax.random.normal(key, (sum(RADICES), 64)) / 2
    return {"hidden": weights, "bias": jnp.zeros(64), "head": jnp.zeros((64, N_ACTIONS + 1))}


def network(params: Params, obs: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each action's log chance, and the value."""
    inputs = jnp.concatenate([jax.nn.one_hot(obs[..., k], n) for k, n in enumerate(RADICES)], -1)
    outputs = jax.nn.relu(inputs @ params["hidden"] + params["bias"]) @ params["head"]
    return jax.nn.log_softmax(outputs[..., :-1]), outputs[..., -1]


def of_action(logs: jax.Array, action: jax.Array) -> jax.Array:
    return jnp.take_along_axis(logs, action[..., None], -1)[..., 0]


def loss(params: Params, batch: tuple[jax.Array, ...]) -> jax.Array:
    obs, action, chance_then, advantage, target = batch
    logs, value = network(params, obs)
    ratio = jnp.exp(of_action(logs, action) - chance_then)
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
    return (
        0.5 * ((value - target) ** 2).mean()
        - gain.mean()
        + 0.01 * (jnp.exp(logs) * logs).sum(-1).mean()
    )


def update(carry: tuple, key: jax.Array) -> tuple[tuple, jax.Array]:
    params, moments, handle, obs = carry

    def play(carry: tuple, key: jax.Array) -> tuple[tuple, tuple]:
        handle, obs = carry
        logs, value = network(params, obs)
        action = jax.random.categorical(key, logs)
        handle, seen, reward, terminated, truncated, info = env.step(handle, {"user": action})
        # A finished world has restarted. A time limit is bootstrapped from its final observation.
        last = jnp.where(truncated[:, None, None], info["final_obs"]["user"], seen["user"])
        future = network(params, last)[1] * ~terminated[:, None]
        surprise = reward["user"] + GAMMA * future - value
        move = obs, action, of_action(logs, action), value, surprise
        return (handle, seen["user"]), (move, reward["user"], terminated | truncated)

    def look_back(later: jax.Array, step: tuple) -> tuple[jax.Array, jax.Array]:
        surprise, ended = step
        advantage = surprise + GAMMA * LAMBDA * later * ~ended[:, None]
        return advantage, advantage

    def descend(carry: tuple, batch: tuple) -> tuple[tuple, None]:
        """Adam, whose moments start from 0 uncorrected, which warms it up."""
        params, (mean, square) = carry
        gradient = jax.grad(loss)(params, batch)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, gradient)
        steps = jax.tree.map(lambda m, s: STEP_SIZE * m / (s**0.5 + 1e-6), mean, square)
        return (jax.tree.map(jnp.subtract, params, steps), (mean, square)), None

    shuffle, *keys = jax.random.split(key, 1 + HORIZON)
    (handle, obs), (moves, rewards, ended) = jax.lax.scan(play, (handle, obs), jnp.stack(keys))
    *columns, value, surprise = moves
    _, advantage = jax.lax.scan(look_back, 0 * surprise[0], (surprise, ended), reverse=True)
    order = jax.random.permutation(shuffle, value.size).reshape(MINIBATCHES, -1)
    columns += [advantage, advantage + value]
    batches = tuple(each.reshape(-1, *each.shape[3:])[order] for each in columns)
    (params, moments), _ = jax.lax.scan(descend, (params, moments), batches)
    return (params, moments, handle, obs), rewards.mean()


@jax.jit
def train(key: jax.Array) -> jax.Array:
    """The mean reward of each update's rollout."""
    params, (handle, obs) = new_params(key), env.reset(key)
    carry = params, jax.tree.map(jnp.zeros_like, (params, params)), handle, obs["user"]
    return jax.lax.scan(update, carry, jax.random.split(key, UPDATES))[1]


if __name__ == "__main__":
    rewards = train(jax.random.key(0))
    print(f"The reward a slot rose from {rewards[0]:.3f} to {rewards[-10:].mean():.3f}")
