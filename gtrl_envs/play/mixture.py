"""An opponent that is drawn anew for each world and episode."""

import math
from collections.abc import Iterator, Sequence
from numbers import Real


class Mixture:
    """One of these policies plays each episode of each world, drawn from that world's seed.

    Members are names, built-in agents, Python policies or further mixtures, all for one role.
    Weights are relative, and equal by default.
    """

    def __init__(self, policies: Sequence[object], weights: Sequence[float] | None = None) -> None:
        if isinstance(policies, str) or not isinstance(policies, Sequence) or not policies:
            raise ValueError(f"a Mixture takes a list of one or more policies, got {policies!r}")
        given = [1.0] * len(policies) if weights is None else list(weights)
        usable = all(isinstance(w, Real) and 0 <= float(w) < math.inf for w in given)
        if len(given) != len(policies) or not usable or not 0 < sum(given) < math.inf:
            raise ValueError(
                f"weights must be {len(policies)} numbers from 0 up, one a policy and not all 0, "
                f"got {weights!r}"
            )
        self.policies = tuple(policies)
        self.weights = tuple(float(weight / sum(given)) for weight in given)

    def __repr__(self) -> str:
        return f"Mixture({list(self.policies)}, weights={list(self.weights)})"


def members(policy: object, weight: float = 1.0) -> Iterator[tuple[object, float]]:
    """The plain policies in a mixture or a list, each with its chance; or the policy itself."""
    mixture = Mixture(policy) if isinstance(policy, list | tuple) else policy
    if isinstance(mixture, Mixture):
        for member, share in zip(mixture.policies, mixture.weights, strict=True):
            yield from members(member, weight * share)
    else:
        yield policy, weight
