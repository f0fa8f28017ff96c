"""The learners of pursuit."""

from gtrl_agents.learners.pursuit.champion import Champion
from gtrl_agents.learners.pursuit.game_q import GameQ, GameQTuned
from gtrl_agents.learners.pursuit.q_learners import LearningEvader, SharedQ
from gtrl_agents.learners.pursuit.route_q import RouteQ
from gtrl_agents.learners.pursuit.som_q import SomQ

POLICIES = {
    "pursuer": {
        "game_q": GameQ,
        "game_q_tuned": GameQTuned,
        "route_q": RouteQ,
        "som_q": SomQ,
        "shared_q": SharedQ,
        "champion": Champion,
    },
    "evader": {"q_learning": LearningEvader, "champion": Champion},
}
