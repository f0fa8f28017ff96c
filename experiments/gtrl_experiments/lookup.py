"""Finds the policy that a command or a sweep names."""

import hashlib
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gtrl_agents
from gtrl_agents import deep
from gtrl_envs import Mixture
from gtrl_envs.core.config import Config
from gtrl_envs.core.game import Game
from gtrl_envs.errors import unknown
from gtrl_envs.jit.cache import is_ours, note_source
from gtrl_envs.play.lineup import agents_of, roles_for
from gtrl_envs.play.strategy import kind_of

_OPPONENT = re.compile(r"(?:(\w+)=)?(.+?)(?:@(\d*\.?\d+))?")


def import_object(reference: str) -> Any:
    """What "module:name" refers to. The current folder is searched too, after all else."""
    module, _, name = reference.rpartition(":")
    if module.endswith(".py") or "/" in module:
        raise ValueError(f"name a module that can be imported, as in {Path(module).stem}:{name}")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    source = importlib.import_module(module)
    if not hasattr(source, name):
        raise unknown(f"name in {module}", name, [n for n in vars(source) if n[0] != "_"])
    return getattr(source, name)


def code_digest(thing: Any) -> str:
    """Changes with a function's or class's file and, if it is ours, with what that imports."""
    module = getattr(thing, "__module__", type(thing).__module__)
    file = getattr(sys.modules[module], "__file__", None)
    return note_source(module) if is_ours(module) or not file else _file_digest(file)


def _file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]


def role_of(game: Game, control: str | None) -> str:
    (role,) = agents_of(game, control)
    return role


@dataclass(frozen=True)
class Named:
    """A policy for one role: a name, a saved agent, a Stable-Baselines3 model or "module:name"."""

    text: str
    game: Game
    #: A role, or one agent.
    control: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: Its weight in a mixture of opponents.
    weight: float = 1.0

    @classmethod
    def opponent(cls, text: str, rival: "Named", settings: Mapping[str, object]) -> "Named":
        """Read "[WHO=]POLICY[@WEIGHT]". Without WHO, it plays what the lineup would give it."""
        game, who, weight = rival.game, None, None
        if not Path(text).is_file() and (parts := _OPPONENT.fullmatch(text)):
            who, text, weight = parts.groups()
        if who is None:
            trained = saved_control(text, game)
            built_in = any(kind_of(text, game, role) for role in game.roles)
            stand_in = SimpleNamespace(name=text)  # which suits any role, unless it is given one
            if trained:
                stand_in.role = role_of(game, trained)
            who, *_ = roles_for(
                game, agents_of(game, rival.control), text if built_in else stand_in
            )
        return cls(text, game, who, settings, float(weight or 1))

    @property
    def role(self) -> str:
        return role_of(self.game, self.control)

    @property
    def kind(self) -> Any:
        """The built-in player or the Stable-Baselines3 algorithm of this name, if it is a name."""
        known = {**gtrl_agents.policies(self.game, self.role), **deep.ALGORITHMS}
        if self.text in known or Path(self.text).is_file() or ":" in self.text:
            return known.get(self.text)
        if Path(self.text).suffix:
            raise ValueError(f"there is no file {self.text}")
        for role in self.game.roles:
            if self.text in gtrl_agents.policies(self.game, role):
                raise ValueError(f"{self.text} plays the {role}; set control to {role}")
        raise unknown(f"policy for the {self.role}", self.text, known)

    def takes(self, name: str) -> bool:
        """Whether this is one of the policy's parameters."""
        if (kind := self.kind) is None:
            if Path(self.text).is_file():
                return False
            accepted = inspect.signature(import_object(self.text)).parameters
            return name in accepted or any(p.kind == p.VAR_KEYWORD for p in accepted.values())
        params: type[Config] = kind.Params
        return name in params.parameters() or name in params.aliases

    def taking(self, settings: Mapping[str, object]) -> "Named":
        """With those of the settings that it has."""
        return replace(self, settings={k: v for k, v in settings.items() if self.takes(k)})

    def describe(self) -> dict[str, Any]:
        """All that decides how the policy behaves. Mistakes in its name or settings raise here."""
        if (kind := self.kind) is not None:
            settings = kind.parameters(**self.settings).describe()
            return {"name": self.text, "settings": settings, "code": code_digest(kind)}
        saved = Path(self.text).is_file()
        if saved and self.settings:
            raise ValueError(f"{self.text} keeps the settings that it was saved with")
        code = _file_digest(self.text) if saved else code_digest(import_object(self.text))
        return {"name": self.text, "settings": dict(self.settings), "code": code}

    def make(self, seed: int) -> Any:
        """The policy. A learner given by name is still untrained."""
        kind = self.kind
        self.describe()
        if kind in deep.ALGORITHMS.values():
            return kind(self.game, self.control, seed, **self.settings)
        if kind is not None:
            return gtrl_agents.make(
                self.text, self.game, seed, control=self.control, **self.settings
            )
        if Path(self.text).is_file():
            if deep.is_model(self.text):
                return deep.load(self.text, self.game, self.control)
            return gtrl_agents.load(self.text, self.game)
        found = import_object(self.text)
        if inspect.isclass(found):
            return found(**self.settings)
        return partial(found, **self.settings) if self.settings else found

    def ready(self, seed: int, opponent: object = None, *, progress: bool = False) -> Any:
        """The policy, trained for its own budget if it is a learner given by name."""
        policy = self.make(seed)
        if self.kind is not None and self.kind.budget and not getattr(policy, "online", False):
            learn(policy, self.game, opponent=opponent, progress=progress)
        return policy


def opponents(named: Sequence[Named], ready: Callable[[Named], object]) -> dict[str, object] | None:
    """The argument `opponent`. Several policies for the same agents form a mixture."""
    chosen: dict[str, object] = {}
    for who in dict.fromkeys(each.control for each in named):
        members = [each for each in named if each.control == who]
        mixture = Mixture(list(map(ready, members)), [each.weight for each in members])
        chosen[who] = mixture if len(members) > 1 else mixture.policies[0]
    return chosen or None


def learn(policy: Any, game: Game, steps: int | None = None, **options: Any) -> Any:
    """Train by Stable-Baselines3's loop or by ours, whichever the policy needs."""
    if isinstance(policy, deep.Model):
        if not isinstance(policy, deep.Learner):
            raise ValueError("a saved model can be watched and evaluated, but not trained further")
        return policy.learn(steps, options.get("opponent"), progress=options.get("progress", False))
    return gtrl_agents.train(policy, game, steps, **options)


def saved_control(text: str, game: Game) -> str | None:
    """Whom a saved agent or model was trained to play; None for anything else."""
    if not Path(text).is_file():
        return None
    if deep.is_model(text):
        return deep.saved_control(text, game)
    agent = gtrl_agents.load(text, game)
    return agent.control or agent.role
