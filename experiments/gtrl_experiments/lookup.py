"""Finds the policy that a command or a sweep names."""

import copy
import importlib
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial, update_wrapper
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gtrl_agents
from gtrl_agents import Curves, deep
from gtrl_envs import Mixture
from gtrl_envs.core.config import Config, Unused
from gtrl_envs.core.game import Game
from gtrl_envs.errors import unknown
from gtrl_envs.play.lineup import place_named, roles_for
from gtrl_envs.play.python_policy import declares
from gtrl_envs.play.strategy import kind_of
from gtrl_experiments.digests import code_digest, file_digest

_ENTRANT = re.compile(r"(?:(\w+)=)?(.+?)(?:@(\d*\.?\d+))?")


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


def reference_digest(reference: str) -> str:
    """Of the module that "module:name" names, wherever the object's own class comes from."""
    import_object(reference)
    return code_digest(reference.rpartition(":")[0])


def copy_of(policy: object, reason: str) -> object:
    try:
        return copy.deepcopy(policy)
    except (TypeError, RuntimeError, copy.Error) as error:
        raise ValueError(f"the policy cannot be copied ({error}), but {reason}") from None


def read_entrant(text: str) -> tuple[str | None, str, float]:
    """The three parts of "[WHO=]POLICY[@WEIGHT]", unless a file has that very name."""
    if Path(text).is_file() or not (parts := _ENTRANT.fullmatch(text)):
        return None, text, 1.0
    return parts[1], parts[2], float(parts[3] or 1)


def role_of(game: Game, control: str | None) -> str:
    return place_named(game, control).role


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
    def of(cls, text: str, game: Game, control: str | None) -> "Named":
        """With no `control`, it plays what it was saved for, or else the game's usual role."""
        return cls(text, game, control or saved_control(text, game) or role_of(game, None))

    @classmethod
    def opponent(cls, text: str, rival: "Named") -> "Named":
        """Read "[WHO=]POLICY[@WEIGHT]". Without WHO, it plays what the lineup would give it."""
        game, (who, text, weight) = rival.game, read_entrant(text)
        if who is None:
            trained = saved_control(text, game)
            built_in = any(kind_of(text, game, role) for role in game.roles)
            stand_in = SimpleNamespace(name=text)  # which suits any role, unless it is given one
            if trained:
                stand_in.role = role_of(game, trained)
            who, *_ = roles_for(
                game, [place_named(game, rival.control)], text if built_in else stand_in
            )
        return cls(text, game, who, weight=weight)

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

    @property
    def needs_training(self) -> bool:
        """Whether it names a learner, unless one that learns as it plays."""
        if self.kind is None or not self.kind.budget:
            return False
        return not getattr(self.kind.parameters(**self.settings), "online", False)

    def warn_if_untaught(self) -> None:
        """Before it plays with no training. It may have loaded what it knows, so it is let in."""
        if self.kind is None and not Path(self.text).is_file():
            found = import_object(self.text)
            found = found.original.policy if isinstance(found, gtrl_agents.PerAgent) else found
            if hasattr(found, "update") and not declares(found, "online"):
                warnings.warn(
                    f"{self.text} has update(), but plays as it is: only a sweep with `steps`, "
                    "or gtrl_agents.train, teaches a learner of your own",
                    stacklevel=1,
                )

    @property
    def accepted(self) -> Collection[str] | None:
        """The names of the policy's parameters; None if it takes any."""
        if (kind := self.kind) is not None:
            return [*kind.Params.parameters(), *kind.Params.aliases]
        if Path(self.text).is_file():  # how it plays may change, but not how it learned
            sampled = deep.is_model(self.text) or hasattr(self._load().params, "deterministic")
            return ["deterministic"] if sampled else []
        found = import_object(self.text)
        if not (inspect.isclass(found) or inspect.isroutine(found)):
            return []
        parameters = inspect.signature(found).parameters
        return None if any(p.kind == p.VAR_KEYWORD for p in parameters.values()) else parameters

    def taking(self, settings: Mapping[str, object]) -> "Named":
        """With those of the settings that it has, and that would have an effect."""
        accepted = self.accepted if settings else None
        own = {k: v for k, v in settings.items() if accepted is None or k in accepted}
        return replace(self, settings=effective(self.kind.parameters, own) if self.kind else own)

    def _load(self) -> gtrl_agents.Agent:
        return gtrl_agents.load(self.text, self.game)

    def describe(self) -> dict[str, Any]:
        """All that decides how the policy behaves. Mistakes in its name or settings raise here."""
        if (kind := self.kind) is not None:
            settings = kind.parameters(**self.settings).describe()
            return {"name": self.text, "settings": settings, "code": code_digest(kind.__module__)}
        saved = Path(self.text).is_file()
        code = file_digest(self.text) if saved else reference_digest(self.text)
        name = Path(self.text).name  # less its folder, which may be moved
        return {"name": name, "settings": dict(self.settings), "code": code}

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
                return deep.load(self.text, self.game, self.control, **self.settings)
            agent = self._load()
            agent.params = agent.params.replace(**self.settings)
            return agent
        found = import_object(self.text)
        if inspect.isclass(found):
            return found(**self.settings)
        # The module's own object would carry what one run did into the next.
        if inspect.isroutine(found) or self.settings:
            return update_wrapper(partial(found, **self.settings), found)
        if hasattr(found, "update") or isinstance(found, gtrl_agents.Agent | deep.Learner):
            return copy_of(found, f"each run needs its own {self.text}, so name its class")
        with suppress(ValueError):  # what is frozen may share a file or a connection
            return copy_of(found, "")
        return copy.copy(found)

    def ready(self, seed: int, opponent: object = None, *, progress: bool = False) -> Any:
        """The policy, trained for its own budget if it is a learner given by name."""
        policy = self.make(seed)
        self.warn_if_untaught()
        if self.needs_training:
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


def effective(build: Callable[..., Config], values: Mapping[str, object]) -> dict[str, object]:
    """The values, less those that the others leave with no effect."""
    try:
        unused = build(**values).unused()
    except Unused as error:
        return effective(build, {k: v for k, v in values.items() if k != error.args[0]})
    return {name: value for name, value in values.items() if name not in unused}


def refusal(name: str, settings: Mapping[str, object], policies: Sequence[Named]) -> ValueError:
    """Why none of these policies takes a setting."""
    for policy in policies:
        if policy.kind and name in (policy.accepted or ()):
            params = policy.kind.parameters(**policy.taking(settings).settings)
            return Unused(f"{policy.text}'s {name}", params.unused().get(name, "here"))
    if all(Path(policy.text).is_file() for policy in policies):
        return ValueError(f"{policies[0].text} keeps the parameters that it was saved with")
    texts = " or ".join(dict.fromkeys(policy.text for policy in policies))
    return unknown(f"parameter of {texts}", name, [k for p in policies for k in p.accepted or ()])


def learn(policy: object, game: Game, steps: int | None = None, **options: Any) -> Curves | None:
    """Train by Stable-Baselines3's loop or by ours, whichever the policy needs."""
    if isinstance(policy, deep.Learner):
        own = {k: options[k] for k in ("window", "progress", "tensorboard") if k in options}
        return policy.learn(steps, options.get("opponent"), **own)
    if isinstance(policy, deep.Model):
        raise ValueError("only a model that ppo or dqn saved can be trained further here")
    return gtrl_agents.train(policy, game, steps, **options)


def saved_control(text: str, game: Game) -> str | None:
    """Whom a saved agent or model was trained to play; None for anything else."""
    if not Path(text).is_file():
        return None
    if deep.is_model(text):
        return deep.saved_control(text, game)
    agent = gtrl_agents.load(text, game)
    return agent.control or agent.role
