"""The learners of pursuit."""

from gtrl_agents.learners.pursuit.game_q import GameQ, GameQTuned
from gtrl_agents.learners.pursuit.q_learners import LearningEvader, SharedQ

POLICIES = {
    "pursuer": {"game_q": GameQ, "game_q_tuned": GameQTuned, "shared_q": SharedQ},
    "evader": {"q_learning": LearningEvader},
}
