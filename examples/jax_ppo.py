"""PPO on pursuit, all of it inside one `jit`: python examples/jax_ppo.py [UPDATES]"""

import sys

import jax
import jax.numpy as jnp

import gtrl_envs.jax

WORLDS, HORIZON, MINIBATCHES = 128, 16, 6
GAMMA, LAMBDA, CLIP, STEP_SIZE = 0.99, 0.9, 0.2, 2e-3
REWARD_SCALE = 5.0  # so that the values' error counts beside the policy's gain
Params = dict[str, jax.Array]

env = gtrl_envs.jax.make_env("pursuit", WORLDS, opponent="gap", continuous_actions=True)


def new_params(key: jax.Array) -> Params:
    sizes = [env.observation_space("pursuer").shape[0], 64, 64, 3]
    params = {"log_deviation": jnp.full(2, -0.5)}
    for k, gain in enumerate((1.4, 1.4, 0.01)):
        noise = jax.random.normal(jax.random.fold_in(key, k), sizes[k : k + 2])
        params |= {f"w{k}": gain * noise / sizes[k] ** 0.5, f"b{k}": jnp.zeros(sizes[k + 1])}
    return params


def network(params: Params, obs: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The mean action, and the value."""
    hidden = jax.nn.relu(obs @ params["w0"] + params["b0"])
    out = jax.nn.relu(hidden @ params["w1"] + params["b1"]) @ params["w2"] + params["b2"]
    return out[..., :2], out[..., 2]


def log_chance(params: Params, mean: jax.Array, action: jax.Array) -> jax.Array:
    return jax.scipy.stats.norm.logpdf(action, mean, jnp.exp(params["log_deviation"])).sum(-1)


def loss(params: Params, batch: tuple[jax.Array, ...]) -> jax.Array:
    obs, action, chance_then, advantage, target = batch
    mean, value = network(params, obs)
    ratio = jnp.exp(log_chance(params, mean, action) - chance_then)
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = jnp.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
    return 0.5 * ((value - target) ** 2).mean() - gain.mean()


def update(carry: tuple, key: jax.Array) -> tuple[tuple, jax.Array]:
    params, moments, handle, obs = carry

    def play(carry: tuple, key: jax.Array) -> tuple[tuple, tuple]:
        handle, obs = carry
        mean, value = network(params, obs)
        action = mean + jnp.exp(params["log_deviation"]) * jax.random.normal(key, mean.shape)
        handle, seen, reward, terminated, truncated, info = env.step(handle, {"pursuer": action})
        # A finished world has restarted. A time limit is bootstrapped from its final observation.
        last = jnp.where(truncated[:, None, None], info["final_obs"]["pursuer"], seen["pursuer"])
        future = network(params, last)[1] * ~terminated[:, None]
        surprise = REWARD_SCALE * reward["pursuer"] + GAMMA * future - value
        move = obs, action, log_chance(params, mean, action), value, surprise
        return (handle, seen["pursuer"]), (move, terminated, terminated | truncated)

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
    (handle, obs), (moves, captured, ended) = jax.lax.scan(play, (handle, obs), jnp.stack(keys))
    *columns, value, surprise = moves
    _, advantage = jax.lax.scan(look_back, 0 * surprise[0], (surprise, ended), reverse=True)
    order = jax.random.permutation(shuffle, value.size).reshape(MINIBATCHES, -1)
    columns += [advantage, advantage + value]
    batches = tuple(each.reshape(-1, *each.shape[3:])[order] for each in columns)
    (params, moments), _ = jax.lax.scan(descend, (params, moments), batches)
    return (params, moments, handle, obs), jnp.stack([captured.sum(), ended.sum()])


def train(key: jax.Array, n_updates: int) -> jax.Array:
    """For each update, how many episodes ended in a capture, and how many ended."""
    params, (handle, obs) = new_params(key), env.reset(key)
    carry = params, jax.tree.map(jnp.zeros_like, (params, params)), handle, obs["pursuer"]
    return jax.lax.scan(update, carry, jax.random.split(key, n_updates))[1]


if __name__ == "__main__":
    n_updates = int(sys.argv[1]) if sys.argv[1:] else 800
    counts = jax.jit(train, static_argnums=1)(jax.random.key(0), n_updates)
    for part in jnp.array_split(counts, 4):
        print("captured {} of {}".format(*part.sum(axis=0)))
