"""Rule-based policies and exact solvers, one module a game.

A game's registration names the module's `POLICIES` and, if it has an exact optimum, the
`reference` function that scores an evaluation against it.
"""

from gtrl_baselines.reference import Reference, Trial

__all__ = ["Reference", "Trial"]
