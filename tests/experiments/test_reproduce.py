import importlib

import numpy as np
import pytest

from gtrl_experiments.report import PAPERS
from gtrl_experiments.study import Claim, Scale, exceeds, matches
from gtrl_experiments.sweep import Sweep


@pytest.mark.parametrize("game", PAPERS)
def test_the_full_studies_sweeps_are_accepted(game):
    study = importlib.import_module(f"gtrl_experiments.papers.{game}").STUDY
    assert all(Sweep.of(**keys).cells() for keys in study.sweeps(Scale(quick=False)).values())


def test_tests_are_paired():
    luck = np.random.default_rng(0).normal(0, 100, 20)
    noise = np.resize([0.1, -0.1], 20)
    assert exceeds(luck + 1 + noise, luck)
    assert not exceeds(luck + noise, luck)
    assert matches(luck + noise, luck, 0.1)
    assert not matches(luck + noise, luck, 0.01)


@pytest.mark.parametrize(
    ("holds", "condition", "verdict"),
    [(True, False, "holds"), (False, True, "holds only at night"), (False, False, "does not hold")],
)
def test_verdicts(holds, condition, verdict):
    words = dict.fromkeys(["source", "says", "measured", "test"], "")
    assert Claim(**words, holds=holds, conditions={"at night": condition}).verdict == verdict
