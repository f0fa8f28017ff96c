"""Registers each table of a game's `variants.toml` as a game, so that every suite runs on it."""

import tomllib
from pathlib import Path

import gtrl_envs
from gtrl_envs.registry import game_class


def register(game, label, values):
    base, title = game_class(game), f"{game}_{label}".title().replace("_", "")

    class Variant(base):
        class Config(base.Config):
            presets = {}  # noqa: RUF012

            @classmethod
            def of(cls, preset=None, **given):
                return base.Config.of(**values).replace(preset=preset, **given)

    Variant.__qualname__ = Variant.__name__ = title
    globals()[title] = Variant  # where pickle looks for it
    gtrl_envs.register(f"{game}_{label}", f"test/{title}-v0", Variant)


for path in sorted(Path(__file__).parent.glob("*/variants.toml")):
    for label, values in tomllib.loads(path.read_text("utf-8")).items():
        register(path.parent.name, label, values)
