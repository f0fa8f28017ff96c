"""What the tests of slice handover share."""

import numpy as np
import pettingzoo

from gtrl_envs.slice_handover.config import SliceHandoverConfig

ID = "gtrl/SliceHandover-v0"


def in_effect(parameters):
    """Drawn parameters, less those that would be refused as having no effect."""
    unused = SliceHandoverConfig(**parameters).unused()
    varied = {
        name: ends for name, ends in (parameters.get("vary") or {}).items() if name not in unused
    }
    kept = {name: value for name, value in parameters.items() if name not in {*unused, *varied}}
    return kept | {"vary": varied}


def started(links, background=None, positions=None, **parameters):
    """A parallel environment at this start, with its first observations and infos."""
    env = pettingzoo.make("parallel", ID, n_users=len(links), **parameters)
    start = {"links": links, "background": background, "positions": positions}
    return env, *env.reset(seed=0, options=start)


def play(env, *actions):
    """Each user's reward and info."""
    _, rewards, _, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
    return list(rewards.values()), list(infos.values())


def rates(config, links, background):
    """The rule of sharing, written out for users on these links. An idle slot has link -1."""
    links = np.asarray(links)
    load = np.bincount(links[links >= 0], minlength=len(background)) + background
    shares = config.capacity / load.clip(min=1)
    if config.shared_core:
        in_core = (load * (config.capacity > 0)).reshape(-1, config.n_slices).sum(axis=0)
        core_shares = config.core_capacity / in_core.clip(min=1)
        shares = np.minimum(shares, np.tile(core_shares, config.n_stations))
    return np.where(links >= 0, shares[links], 0)
