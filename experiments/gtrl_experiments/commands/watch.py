"""`gtrl watch`."""

import itertools
from argparse import Namespace
from pathlib import Path

from gtrl_envs.files import check_writable
from gtrl_experiments.commands.common import game_of, opponent_of, policies_of
from gtrl_experiments.lookup import role_of
from gtrl_experiments.viewer import Playback, has_display, record, run_window

#: Who plays when no policy is named.
FEATURED = {
    ("pursuit", "pursuer"): "game_q_tuned",
    ("network_dilemma", "node"): "imitate_best",
    ("slice_handover", "user"): "lazy_saw",
    ("crowdsensing", "server"): "spa",
    ("anti_jamming", "user"): "optimal",
}


def run(arguments: Namespace) -> None:
    game = game_of(arguments)
    role = role_of(game, arguments.control)
    text = arguments.policy or FEATURED.get((game.name, role), game.roles[role].opponent)
    (named,) = policies_of(arguments, game, [text])
    path = None
    if arguments.record is not None or not has_display():
        path = Path(arguments.record) if arguments.record else _unused(game.name)
        if path.suffix.lower() != ".gif":
            raise ValueError(f"--record writes a GIF, so the file must end in .gif, got {path}")
        check_writable(path)
    opponent = opponent_of(arguments, named)
    if arguments.learn:
        policy = named.make(arguments.seed)
        if not (getattr(policy, "learns", False) or hasattr(policy, "update")):
            raise ValueError(
                f"--learn needs a policy that learns step by step, and {text} does not"
            )
    else:
        policy = named.ready(arguments.seed, opponent, progress=True)
    show = Playback(
        game, policy, arguments.control, opponent, arguments.seed, learning=arguments.learn
    )
    show.stop_after(arguments.episodes, arguments.steps)
    if path is None:
        run_window(show)
    else:
        record(show, path)
        reason = "There is no display, so the" if arguments.record is None else "The"
        print(f"{reason} animation is in {path.resolve()}")


def _unused(stem: str) -> Path:
    """A file name that replaces nothing."""
    names = (Path(f"{stem}{f'-{k}' * (k > 1)}.gif") for k in itertools.count(1))
    return next(name for name in names if not name.exists())
