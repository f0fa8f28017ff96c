"""Rule-based policies and exact solvers, one module a game.

A game's module lists its policies in `POLICIES`, by role and name. If the game has an exact
optimum, the module's `reference` function scores an evaluation against it.
"""

from gtrl_baselines.catalogue import Reference, Trial, policies

__all__ = ["Reference", "Trial", "policies"]
