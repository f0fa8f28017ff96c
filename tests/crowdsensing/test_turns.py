"""Turn order: in every view, and whoever plays either side, users answer this round's prices."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from numpy.testing import assert_allclose, assert_equal
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper
from support import draw

import gtrl_agents
import gtrl_envs
from gtrl_envs.play.python_policy import PerAgent

ID = "gtrl/Crowdsensing-v0"
BUSY = {"max_cycles": 6, "sample_fraction": 0.6, "cost_redraw": 0.2, "churn": 0.1}
MENU = [-1.0, 0.5, 1.4, 2.3]
ACTION = gtrl_envs.make_game(ID).action_for(MENU)


def respond(obs):
    """Best response in NumPy, for observations with any leading axes."""
    margins = np.rint(100 * (obs[..., :4] - obs[..., 4:8]))
    return np.concatenate([0 * margins[..., :1], margins], axis=-1).argmax(axis=-1)


def post(obs):
    return np.broadcast_to(ACTION, (*obs.shape[:2], 4))


def fixed(env=ID):
    return gtrl_agents.make("fixed", env, control="server", prices=MENU)


def episodes(env, act, n_steps=14):
    obs, _ = env.reset(seed=1)
    steps = []
    for _ in range(n_steps):
        steps.append(env.step(act(obs)))
        obs = env.reset()[0] if steps[-1][3] else steps[-1][0]
    return steps


def test_parallel_takes_two_steps_a_round_and_reads_only_the_movers():
    env = pettingzoo.make("parallel", ID)
    obs, infos = env.reset(seed=0)
    for menu in (MENU, [-2.0, 1.0, 2.0, 2.95]):
        assert_equal(obs["user_3"][:4], 0)
        assert_equal(infos["user_3"]["action_mask"], [1, 0, 0, 0, 0])
        obs, rewards, *_, infos = env.step({"server_0": env.game.action_for(menu)})
        assert set(rewards.values()) == {0.0}
        assert_allclose(obs["user_3"][:4], menu, atol=1e-6)
        assert (obs["user_3"][-1], obs["server_0"][-1]) == (1, 1)
        assert_equal(infos["user_3"]["action_mask"], 1)
        obs, rewards, *_, infos = env.step({a: respond(obs[a]) for a in env.agents[1:]})
        assert infos["server_0"]["total"] > 0
        assert rewards["server_0"] != 0


def test_aec_hides_choices_and_pays_after_the_last_user():
    env = pettingzoo.make("aec", ID, n_users=3)
    env.reset(seed=0)
    env.step(ACTION)
    before = {agent: env.observe(agent) for agent in env.agents}, env.state()
    for user in ("user_0", "user_1", "user_2"):
        assert env.agent_selection == user
        assert_allclose(env.last()[0][:4], MENU, atol=1e-6)
        assert_equal(({agent: env.observe(agent) for agent in env.agents}, env.state()), before)
        assert set(env.rewards.values()) == {0.0}
        env.step(4)
    paid = dict(env.rewards)
    assert all(paid.values())
    assert env.agent_selection == "server_0"
    assert env.last()[1] == paid["server_0"]
    env.step(ACTION)
    assert env.last()[1] == paid["user_0"]


@pytest.mark.parametrize("users", [respond, PerAgent(respond)])
def test_python_users_equal_scripted_ones(users):
    ours, theirs = gym.make(ID, **BUSY), gym.make(ID, opponent=users, **BUSY)
    assert_equal(episodes(ours, lambda _: ACTION), episodes(theirs, lambda _: ACTION))


@pytest.mark.parametrize("control", ["user", "user_3"])
def test_a_python_server_equals_a_scripted_one(control):
    def act(obs):
        assert_allclose(obs.reshape(-1, 10)[:, :4], [MENU] * (obs.size // 10), atol=1e-6)
        return respond(obs.reshape(-1, 10))

    ours, theirs = (gym.make(ID, control=control, opponent=o, **BUSY) for o in (fixed(), post))
    steps = episodes(ours, act)
    assert_equal(steps, episodes(theirs, act))
    assert [step[3] for step in steps[:7]] == [False] * 5 + [True, False]


def test_a_python_server_and_python_teammates_together():
    python = gym.make(ID, control="user_3", opponent={"server": post, "user": respond}, **BUSY)
    scripted = gym.make(ID, control="user_3", opponent=fixed(), **BUSY)
    assert_equal(episodes(python, respond), episodes(scripted, respond))


@pytest.mark.parametrize("mode", list(gym.vector.AutoresetMode))
@pytest.mark.parametrize("server", ["linear_price", post, "optimal"])
def test_vector_autoreset_with_the_server_moving_first(mode, server):
    options = {"control": "user_3", "max_cycles": 3}
    options["opponent"] = gtrl_agents.make(server, ID) if server == "optimal" else server
    native = gym.make_vec(ID, 3, autoreset_mode=mode, **options)
    looped = gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **options)
    assert_equal(native.reset(seed=4), looped.reset(seed=4))
    rng = np.random.default_rng(0)
    for step in range(12):
        actions = draw(native.single_action_space, rng, 3)
        outcome = native.step(actions)
        assert_equal(outcome[:4], looped.step(actions)[:4])
        # Resetting one world early puts the worlds out of step with each other.
        mask = (outcome[3] & (mode == gym.vector.AutoresetMode.DISABLED)) | (np.arange(3) == step)
        if mask.any():
            assert_equal(*[env.reset(options={"reset_mask": mask})[0] for env in (native, looped)])


def test_a_policy_in_python_hears_each_round_once():
    class Listener:
        def __init__(self, act):
            self.act, self.heard, self.n_resets = act, [], 0

        def reset(self):
            self.n_resets += 1

        def update(self, obs, action, reward, next_obs, terminated, truncated):
            self.heard.append((reward.mean(), obs[0, 0, -1], bool(truncated[0])))

    for role, act, phase in (("server", post, 0), ("user", respond, 1)):
        policy = Listener(act)
        env = gym.make(ID, control=role, **BUSY)
        curves = gtrl_agents.train(policy, env, 12, window=1)
        rewards, phases, ends = zip(*policy.heard, strict=True)
        assert_allclose(rewards, curves["reward"][0])
        assert (set(phases), ends, policy.n_resets) == ({phase}, ((False,) * 5 + (True,)) * 2, 2)


WRAPPED = {
    "gymnasium": lambda **kw: gym.Wrapper(gym.make(ID, **kw)),
    "parallel": lambda control, **kw: BaseParallelWrapper(pettingzoo.make("parallel", ID, **kw)),
    "aec": lambda control, **kw: BaseWrapper(pettingzoo.make("aec", ID, **kw)),
}


@pytest.mark.parametrize("api", WRAPPED)
@pytest.mark.parametrize("control", ["server", "user", "user_3"])
def test_wrapped_training_learns_the_same_tables(api, control):
    options = {**BUSY, "control": control, "price_mode": "slide", "n_users": 5}
    agents, curves = [], []
    for env in (gym.make(ID, **options), WRAPPED[api](**options)):
        agents.append(gtrl_agents.make("q_learning", env, control=control, epsilon=0.5))
        curves.append(gtrl_agents.train(agents[-1], env, episodes=7, window=1))
    assert agents[0].tables["q"].any()
    assert_equal(agents[0].tables, agents[1].tables)
    for metric in ("reward", "value", "final_value"):
        assert_allclose(curves[0][metric], curves[1][metric])


@pytest.mark.parametrize("api", ["parallel", "aec"])
def test_both_roles_learn_together_wrapped_or_not(api):
    options = {**BUSY, "price_mode": "slide", "n_users": 5}
    tables = []
    for env in (pettingzoo.make(api, ID, **options), WRAPPED[api](None, **options)):
        both = [gtrl_agents.make("q_learning", env, control=role) for role in ("server", "user")]
        gtrl_agents.train(both, env, 40)
        assert [agent.steps for agent in both] == [40, 40]
        tables.append([agent.tables for agent in both])
        assert all(table["q"].any() for table in tables[-1])
    assert_equal(*tables)


@pytest.mark.parametrize("name", ["spa", "bisection", "linear_price", "optimal"])
def test_a_servers_act_plays_as_it_does_when_seated(name):
    env = gym.make(ID, max_cycles=6)
    agent = gtrl_agents.make(name, env)
    seated = gym.make(ID, control="user", opponent=agent, max_cycles=6)
    seen = [seated.reset(seed=1)[0][:4]]
    seen += [step[0][:4] for step in episodes(seated, lambda o: respond(o.reshape(-1, 10)), 5)]
    steps = episodes(env, agent.act)
    assert_allclose([step[4]["prices"] for step in steps[:6]], seen, atol=1e-6)
    # The next episode starts afresh.
    assert name not in ("spa", "bisection") or steps[6][4]["prices"][3] == steps[0][4]["prices"][3]


@pytest.mark.parametrize("control", ["user", "user_3"])
def test_users_act(control):
    env = gym.make(ID, control=control, max_cycles=6)
    agent = gtrl_agents.make("best_response", env)
    assert_equal(episodes(env, agent.act), episodes(env, lambda o: respond(o.reshape(-1, 10))))


def test_agents_act_in_a_batch_that_exposes_both_roles():
    """Asked in every phase, as a plain loop does, SPA must still slide once a round."""
    batch = gtrl_envs.make_batch(ID, 2, max_cycles=6)
    agents = {"server": gtrl_agents.make("spa", batch)}
    agents["user"] = gtrl_agents.make("best_response", batch)
    obs, _ = batch.reset(seed=0)
    prices = []
    for _ in range(10):
        obs, *_, info = batch.step({role: agents[role].act(obs[role]) for role in agents})
        prices.append(info["server"]["prices"][0, 0, 3])
    assert prices[::2] == [0.0, 0.01, 0.02, 0.03, 0.04]
