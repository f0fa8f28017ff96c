"""Anti-jamming's learners, and regret, which needs to read their tables."""

from gtrl_agents.learners.anti_jamming.learners import LearningJammer, QLearning, Sarsa, SarsaLambda
from gtrl_agents.learners.anti_jamming.minimax_q import MinimaxQ
from gtrl_agents.learners.anti_jamming.regret import frozen_policy, reference

POLICIES = {
    "user": {
        "sarsa": Sarsa,
        "sarsa_lambda": SarsaLambda,
        "q_learning": QLearning,
        "minimax_q": MinimaxQ,
    },
    "jammer": {"q_learning": LearningJammer},
}

__all__ = ["POLICIES", "frozen_policy", "reference"]
