"""Keeps a model with the statistics of the `VecNormalize` that it was trained under."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from gtrl_agents.deep.sampling import Algorithm

#: The library's `VecNormalize`.
Normalizer = Any


def is_normalized(model: Algorithm) -> bool:
    """Whether its observations in training may not have been the environment's own."""
    raw, seen, space = model._last_original_obs, model._last_obs, model.observation_space
    if not isinstance(raw, np.ndarray) or not isinstance(space, spaces.Box):
        return False
    # An off-policy learner fills `raw` with no `VecNormalize` too, but from the step before.
    if hasattr(model, "replay_buffer") and np.all((space.low <= seen) & (seen <= space.high)):
        return False
    return not np.array_equal(raw, seen)


def store_normalizer(model: Algorithm, normalize: Normalizer) -> None:
    """As bytes, which the library can save as often as it likes."""
    if normalize is not None and normalize.venv is None:  # pickling it again would look for these
        normalize.class_attributes = normalize.returns = None
    model.gtrl_normalizer = model._n_updates, pickle.dumps(normalize)


def stored_normalizer(model: Algorithm) -> Normalizer:
    """None if training has gone on since, and so has moved the statistics."""
    n_updates, stored = getattr(model, "gtrl_normalizer", (0, None))
    normalize = stored and pickle.loads(stored)
    return None if normalize and normalize.norm_obs and n_updates != model._n_updates else normalize


def normalizer_beside(path: Path, model: Algorithm) -> Normalizer:
    """Of those saved near a model: its checkpoint's own, or one that explains what it last saw."""
    twin = re.sub(r"(_\d+_steps)$", r"_vecnormalize\1", path.stem)
    for folder in (path.parent, path.with_suffix("")):
        for file in sorted(folder.glob("*[nN]orm*.pkl"), key=lambda file: file.stem != twin):
            found = pickle.loads(file.read_bytes())
            if getattr(found, "observation_space", None) != model.observation_space:
                continue
            seen, raw = model._last_obs, found.old_obs
            if file.stem == twin or (
                np.shape(raw) == seen.shape
                and np.allclose(found.normalize_obs(raw), seen, atol=0.02)
            ):
                return found
    return None
