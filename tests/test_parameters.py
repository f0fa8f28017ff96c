"""Every parameter of every game changes how it plays, or is refused by name."""

import pettingzoo
import pytest
from commons import Commons
from support import rollout

import gtrl_envs
from gtrl_envs.core.config import Config, describe

#: A second value for the parameters that `other_value` cannot work out.
OTHER = {
    "pursuit": {
        "top_speed": 3,
        "escape_length": 100,
        "speed_weights": (2, 0, 1, 0),
        "capture": "touch",
        "weights": (1, 0, 0),
        "frame": "world",
        "sensor_range": 100,
        "n_nearest": 1,
        "assignment": "nearest",
        "energy": 50,
        "task_rewards": [5],
        "preferences": [[1], [2], [3]],
        "vary": {"evader_speed": (0, 1)},
    },
    "network_dilemma": {
        "payoffs": (3, 0, 5, 1),
        "public_goods": 4,
        "theta": 0.9,
        "network": "ring",
        "columns": (1, 0),
        "n_nodes": 25,
        "n_cooperators": 3,
        "vary": {"b": (1.5, 2)},
    },
    "slice_handover": {
        "radio": 1,
        "core": 1,
        "coverage": [[0, 2]] * 4,
        "reward_mode": "own",
        "speed": 10,
        "stations": [[0, 0], [90, 0], [0, 90]],
        "demand": 1,
        "delay": [1, 2],
        "delay_limit": 1,
        "vary": {"handover_cost": (2, 3)},
    },
    "crowdsensing": {
        "target": 1,
        "sample_fraction": 0.5,
        "poll_size": 3,
        "cost_distribution": "gaussian",
        "price_mode": "linear",
        "vary": {"fake_gain": (1, 2)},
    },
    "anti_jamming": {
        "gains": [1, 2, 3, 4],
        "powers_dbm": [1, 2],
        "n_beams": 2,
        "jammer_powers_dbm": [1],
        "observation": "own",
        "max_cycles": 7,
        "vary": {"hop_cost": (1, 2)},
    },
}
#: Who has to play, or what else has to hold, for a parameter to show in a short episode.
SCENES = {
    "capture": {"control": "evader", "opponent": "som"},
    "background_noise": {"control": "node_0"},
    "until_fixation": {"control": "node_0", "opponent": "always_defect", "n_cooperators": 0},
}
ROUNDS = 150


def other_value(game, name, parameter):
    if name in OTHER[game]:
        return OTHER[game][name]
    if name == "max_cycles":
        return 7
    if isinstance(parameter.default, bool):
        return not parameter.default
    return parameter.default + (1 if isinstance(parameter.default, int) else 0.25)


def play(game, **parameters):
    env = pettingzoo.make("parallel", gtrl_envs.games()[game], **parameters)
    return describe([env.reset(seed=0), *rollout(env, 0, ROUNDS), env.state()])


@pytest.mark.parametrize("game", OTHER)
def test_each_parameter_changes_the_game_or_is_refused(game):
    usual, idle = play(game), []
    assert play(game) == usual
    for name, parameter in gtrl_envs.make_game(game).config.parameters().items():
        value, scene = other_value(game, name, parameter), SCENES.get(name, {})
        try:
            changed = play(game, **scene, **{name: value})
        except ValueError as error:
            assert f"{name} has no effect" in str(error)
        else:
            idle += [name] * (changed == (play(game, **scene) if scene else usual))
    assert not idle


def test_a_default_cannot_undo_a_preset_unseen():
    with pytest.raises(ValueError, match="sample_fraction has no effect"):
        gtrl_envs.make_game("crowdsensing", preset="paper", sample_fraction=1.0)
    varied = gtrl_envs.make_game("network_dilemma", vary={"b": (1.5, 2)})
    with pytest.raises(ValueError, match="b has no effect while it varies"):
        gtrl_envs.make_game(varied, b=varied.config.b)
    hard = gtrl_envs.make_game("pursuit", preset="hard")
    assert gtrl_envs.make_game(hard, preset="default").config == hard.Config()


def test_a_new_games_slips_are_named():
    with pytest.raises(TypeError, match="declare bias with real"):
        type("Plain", (Config,), {"__annotations__": {"bias": float}, "bias": 0.5})
    with pytest.raises(TypeError, match="must declare `max_cycles"):
        Commons(Config())
