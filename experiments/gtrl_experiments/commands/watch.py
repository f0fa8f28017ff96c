"""`gtrl watch`."""

from argparse import Namespace
from pathlib import Path

from gtrl_envs.files import check_writable, unused_name
from gtrl_experiments.catalogue import literal
from gtrl_experiments.commands.common import game_of, opponent_of, policies_of
from gtrl_experiments.lookup import role_of
from gtrl_experiments.recording import check_recordable, record
from gtrl_experiments.viewer import Playback, has_display, run_window

#: Who plays when no policy is named.
FEATURED = {
    ("pursuit", "pursuer"): "champion",
    ("network_dilemma", "node"): "imitate_best",
    ("slice_handover", "user"): "lazy_saw",
    ("crowdsensing", "server"): "spa",
    ("anti_jamming", "user"): "optimal",
}


#: What is shown when the command has no options at all, where the default game is a dull sight.
SHOWCASES: dict[str, dict[str, object]] = {
    "pursuit": {"policy": "champion", "opponent": ["champion"]},
    "network_dilemma": {
        "parameters": [
            ("network", "moore"),
            ("n_nodes", 10_000),
            ("self_interaction", True),
            ("b", 1.9),
            ("initial_cooperation", 0.9),
        ]
    },
    "slice_handover": {
        "policy": "a3",
        "parameters": [("preset", "city")],
        "settings": [("hysteresis", 6), ("time_to_trigger", 0)],
    },
    "crowdsensing": {"policy": "bayes", "parameters": [("cost_redraw", 0.002)]},
    "anti_jamming": {
        "policy": "sarsa_lambda",
        "opponent": ["drifting_sweep"],
        "parameters": [("n_links", 3), ("channels", 8)],
    },
}


def _as_options(arguments: Namespace) -> str:
    words = [f"--policy {arguments.policy}"] if arguments.policy else []
    words += [f"--opponent {name}" for name in arguments.opponent]
    words += [f"--set {name}={literal(value)}" for name, value in arguments.parameters]
    words += [f"--with {name}={literal(value)}" for name, value in arguments.settings]
    return " ".join(words)


def run(arguments: Namespace) -> None:
    plain = not (_as_options(arguments) or arguments.control or arguments.learn)
    if plain and (showcase := SHOWCASES.get(game_of(arguments).name)):
        vars(arguments).update(showcase)
        print(f"Showing {_as_options(arguments)}", flush=True)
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
