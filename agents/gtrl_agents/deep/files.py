"""Reads models' files. They hold pickles, so load only those you trust."""

import importlib
import json
import pickle
import zipfile
from pathlib import Path
from typing import Any

from gtrl_agents.deep.learners import ALGORITHMS, library
from gtrl_agents.deep.model import FilePath, Model
from gtrl_agents.deep.normalizing import (
    Normalizer,
    is_normalized,
    normalizer_beside,
    stored_normalizer,
)
from gtrl_agents.environment import AnyEnv, Environment
from gtrl_agents.origin import Origin
from gtrl_envs.core.game import Game
from gtrl_envs.errors import missing_extra
from gtrl_envs.play.lineup import place_named

#: The algorithm that can play a file, by a word in the module of its policy's class.
READERS = {
    "dqn": "DQN",
    "sac": "SAC",
    "td3": "TD3",
    "recurrent": "RecurrentPPO",
    "maskable": "MaskablePPO",
    "qrdqn": "QRDQN",
    "tqc": "TQC",
    "crossq": "CrossQ",
    "ars": "ARS",
}


def is_model(path: FilePath) -> bool:
    """Whether the file is one that Stable-Baselines3 saved."""
    return zipfile.is_zipfile(path) and zipfile.Path(path, "policy.pth").exists()


def _description(path: FilePath) -> dict[str, Any]:
    try:
        return dict(json.loads(zipfile.Path(path, "data").read_text()))
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise ValueError(f"{path} is not a saved model, or is damaged ({error})") from None


def saved_control(path: FilePath, game: Game) -> str | None:
    """Whom a model was trained to play, if it was saved by `Model.save`."""
    seat = _description(path).get("gtrl_seat", {"game": game.name, "control": None})
    if seat["game"] != game.name:
        raise ValueError(f"{path} holds a model for {seat['game']}, not for {game.name}")
    return seat["control"] and str(seat["control"])


def load(
    path: FilePath,
    env: AnyEnv,
    control: str | None = None,
    *,
    deterministic: bool = False,
    normalize: Normalizer | FilePath = None,
) -> Model:
    """Read a model. One that `Ppo` or `Dqn` saved comes back as such, and can `learn` further.

    normalize: a `VecNormalize`, or its file. By default the model's own is looked for beside it.
    """
    library()
    game, description = Environment.of(env).game, _description(path)
    trained = saved_control(path, game)
    control = control or trained
    if trained and place_named(game, trained).role != place_named(game, control).role:
        raise ValueError(f"{path} was trained to play {trained}, not {control}")
    package, *words = description["policy_class"]["__module__"].split(".")
    name = next((READERS[word] for word in words if word in READERS), "PPO")
    try:
        reader = importlib.import_module(package) if package == "sb3_contrib" else library()
    except ImportError as error:
        raise missing_extra(f"{path}, from sb3-contrib,", "sb3") from error
    with Path(path).open("rb") as file:
        model = getattr(reader, name).load(file, device="cpu")
    if not all(weights.isfinite().all() for weights in model.policy.parameters()):
        raise ValueError(f"{path} is damaged: its weights hold NaN or infinity")
    if isinstance(normalize, str | Path):
        normalize = pickle.loads(Path(normalize).read_bytes())
    elif normalize is None and not stored_normalizer(model) and is_normalized(model):
        normalize = normalizer_beside(Path(path), model)
    seat = description.get("gtrl_seat", {})
    policy = Model(None, env, control, deterministic=deterministic)
    if learner := seat.get("learner"):
        settings = learner["parameters"] | {"deterministic": deterministic}
        policy = ALGORITHMS[learner["name"]](env, control, learner["seed"], **settings)
        policy.steps = learner["steps"]
    policy.trained_in = Origin(**seat["trained_in"]) if seat.get("trained_in") else None
    policy.adopt(model, normalize)
    return policy
