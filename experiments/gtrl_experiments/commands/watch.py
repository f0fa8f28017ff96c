"""`gtrl watch`."""

from argparse import Namespace
from pathlib import Path

from gtrl_envs.files import check_writable, unused_name
from gtrl_experiments.commands.common import game_of, opponent_of, policies_of
from gtrl_experiments.lookup import role_of
from gtrl_experiments.recording import check_recordable, record
from gtrl_experiments.viewer import Playback, has_display, run_window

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
    if game.name == "foreign":
        raise ValueError("only our own games can be watched here; train and evaluate take any")
    role = role_of(game, arguments.control)
    text = arguments.policy or FEATURED.get((game.name, role), game.roles[role].opponent)
    (named,) = policies_of(arguments, game, [text])
    path = None
    if arguments.record is not None or not has_display():
        path = Path(arguments.record) if arguments.record else unused_name(Path(f"{game.name}.gif"))
        check_recordable(path)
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
