"""The neural learners' parameters, and the values that suit each game."""

from collections.abc import Mapping

from gtrl_envs.core.config import Config, flag, real, whole

#: Unless `n_worlds` says otherwise, each world plays this many rounds between updates. A memory
#: is trained within those rounds, so it gets twice as many.
HORIZON = 8


class NeuralParams(Config):
    gamma: float = real(0.99, "[0, 1]", "Discount γ.")
    gae_lambda: float = real(0.9, "[0, 1]", "λ of the advantage estimate.")
    learning_rate: float = real(0.01, "(0, 1]", "The first step size.")
    half_life: int = whole(300, 1, 10**12, "After n updates the step size is 1/(1 + n/this) of it.")
    rollout: int = whole(6144, 2, 2**24, "Samples, each one agent's move, between updates.")
    n_worlds: int | None = whole(
        None,
        1,
        2**16,
        f"Worlds to train in: by default a batch's own, or enough for {HORIZON} rounds a rollout "
        f"(if recurrent, {2 * HORIZON}, and never more worlds than that allows).",
    )
    minibatch: int = whole(2048, 1, 2**24, "Samples in a step of the optimiser.")
    epochs: int = whole(1, 1, 100, "Passes over each rollout.")
    clip: float = real(0.2, "(0, inf)", "How far from 1 a ratio of probabilities still pays.")
    entropy: float = real(0.005, "[0, 10]", "Weight of the entropy bonus.")
    value_weight: float = real(0.5, "(0, 100]", "Weight of the value's squared error.")
    width: int = whole(64, 16, 1024, "Units in each of the two hidden layers; a multiple of 16.")
    recurrent: bool = flag(False, "The second layer is gated, and remembers within an episode.")
    agent_index: bool = flag(False, "Each agent also sees which it is.")
    deterministic: bool = flag(False, "Once frozen, play the likeliest action and do not sample.")

    def check(self) -> None:
        if self.width % 16:
            raise ValueError(f"width must be a multiple of 16, got {self.width}")


#: For each game, the rounds to train for, and where its settings differ from those above.
GAMES: Mapping[str, tuple[int, Mapping[str, object]]] = {
    "pursuit": (
        2_000_000,
        {"gamma": 0.997, "learning_rate": 0.02, "half_life": 100, "value_weight": 2.0},
    ),
    "network_dilemma": (100_000, {"gamma": 0.9}),
    "slice_handover": (2_000_000, {"gamma": 0.5, "agent_index": True}),
    "crowdsensing": (500_000, {"gamma": 0.5}),
    "anti_jamming": (1_000_000, {"gamma": 0.7, "rollout": 2048, "minibatch": 1024}),
}
