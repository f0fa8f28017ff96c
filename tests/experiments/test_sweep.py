"""What a sweep file asks for, and which stored runs answer it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sweeping import SMALL, SWEEP, folder, stored, sweep  # noqa: F401  (folder is a fixture)

import gtrl_envs
from gtrl_experiments import overview
from gtrl_experiments.lookup import reference_digest
from gtrl_experiments.results import Results
from gtrl_experiments.runs import Run, forget_files
from gtrl_experiments.store import read_record
from gtrl_experiments.sweep import Sweep


def test_other_settings_are_neither_reused_nor_overwritten():
    sweep(SMALL + '[variants."=1+1"]')
    first, table = stored(), Path("out/results.csv").read_text()
    assert "\n'=1+1," in table
    sweep(SMALL + "set.channels = 5")
    assert first.items() < stored().items()
    assert len(stored()) == 6
    assert [path.read_text() for path in Path("out").glob("earlier/*/results.csv")] == [table]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("stesp = 5", "unknown key 'stesp'; did you mean 'steps'"),
        ("set.chanels = 5", "did you mean 'channels'"),
        ("with.gama = 0.5", "did you mean 'gamma'"),
        ("vary.set.channels = [3, 1]", "channels must be"),
        ("vary.channels = [3]", "unknown table under vary 'channels'"),
        ("vary.set.channels = 3", "channels needs a list"),
        ("variants.a.polcy = 'sarsa'", "did you mean 'policy'"),
        ("opponent = 'reactiv'", "did you mean 'reactive'"),
        ("burn_in = 5", "steps must be more"),
        ("steps = ", "line"),
        ("vary.set.channels = [3, 4]\nvariants.a.set.channels = 5", "sets and varies channels"),
        ("vary.with.gamma = [0.5]\nwith.gamma = 0.6", "sets and varies gamma"),
        ("variants.a.variants.b = {}", "variants of its own"),
        ("with.trace_decay = 0.5", "unless n_steps"),
        ("opponent_seed = 1", "without an opponent"),
        ("opponent_with.gamma = 0.5", "without an opponent"),
        ("opponent = 'sweep'\nopponent_with.gamma = 0.5", "unknown parameter of sweep 'gamma'"),
        ("steps = 0\npoints = 5", "without training"),
    ],
)
def test_a_mistake_is_named_before_any_work(mistake, message, capsys):
    assert sweep(SMALL.replace("random", "sarsa") + mistake + "\n") == 1
    assert message in capsys.readouterr().err
    assert not stored()


def test_a_file_saved_on_windows_reads_the_same():
    Path("windows.toml").write_bytes(b"\xef\xbb\xbf" + SWEEP.replace("\n", "\r\n").encode())
    Path("plain.toml").write_text(SWEEP)
    assert Sweep.read("windows.toml").cells() == Sweep.read("plain.toml").cells()


def test_a_result_of_version_1_still_opens():
    record = read_record(Path(__file__).parents[1] / "data" / "run_v1.json")
    assert (record["run"]["game"], record["run"]["game_version"]) == ("anti_jamming", 0)
    assert record["metrics"]["return"] == pytest.approx(sum(record["episodes"]["return"]) / 2)
    assert record["curves"]["step"][-1] == 100


def test_every_key_reaches_the_runs():
    base = {"game": "anti_jamming", "policy": "sarsa", "opponent": "q_learning", "steps": 99}
    changes = {
        "game": "commons",
        "policy": "random",
        "opponent": [["sweep", "comb"]],
        "control": "user_0",
        "seeds": [7],
        "steps": 98,
        "burn_in": 9,
        "points": 9,
        "episodes": 9,
        "regret": False,
        "set": {"channels": 5},
        "with_": {"gamma": 0.1},
        "opponent_with": {"gamma": 0.1},
        "opponent_seed": 1,
        "seeded": "max_cycles",
        "vary": {"set": {"channels": [3]}},
        "variants": {"a": {"steps": 5}},
        "measure": "measures:raises",
    }
    assert changes.keys() == Sweep.parameters().keys()

    def identity(**keys):
        alone = {"opponent": None} if "game" in keys else {}
        return Sweep.of(**base | {"seeds": [3]} | keys | alone).cells()[0].run.identity()

    for key, value in changes.items():
        assert identity(**{key: value}) != identity(), key


def test_an_edit_to_a_policy_or_to_what_it_imports_is_run_again():
    Path("own_policy.py").write_text(
        "import gtrl_agents, own_helper\n"
        "policy = gtrl_agents.PerAgent(lambda obs: own_helper.ACTION)\n"
    )
    returns = set()
    for action in (0, 11):
        Path("own_helper.py").write_text(f"ACTION = {action}")
        assert sweep(SMALL.replace("random", "own_policy:policy") + "set.max_cycles = 9") == 0
        returns.add(pd.read_csv("out/results.csv")["return"].sum())
    assert len(returns) == 2


def test_pytorch_is_seeded_for_the_run_that_imports_it():
    Path("torchy.py").write_text("import torch\ndef draw(*_): return {'drawn': torch.rand(())}")
    assert sweep(SMALL.replace("3", "[5]") + 'measure = "torchy:draw"') == 0
    here = Run(game="anti_jamming", policy="os:getcwd", seed=5, measure="torchy:draw").execute()
    assert pd.read_csv("out/results.csv").drawn.item() == pytest.approx(here["metrics"]["drawn"])


def test_the_digest_follows_imports_through_a_folder_with_no_init():
    Path("loose").mkdir()
    Path("loose/main.py").write_text("def act(obs):\n    from . import part")
    digests = set()
    for text in ("x = 1", "x = 2"):
        Path("loose/part.py").write_text(text)
        forget_files()
        digests.add(reference_digest("loose.main:act"))
    assert len(digests) == 2


def test_edits_are_kept_and_a_foreign_index_is_refused(capsys):
    sweep(SMALL)
    for edit in ("mine", "mine again"):
        Path("out/results.csv").write_text(edit)
        sweep(SMALL)
    assert sorted(p.read_text() for p in Path("out").glob("earlier/*/*")) == ["mine", "mine again"]
    Path("site").mkdir()
    Path("site/index.json").write_text('{"pages": []}')
    assert sweep(SMALL, "site") == 1
    assert "not a sweep's index" in capsys.readouterr().err
    assert [path.name for path in Path("site").iterdir()] == ["index.json"]


def test_two_entries_of_a_list_span_a_heat_map():
    rows = [
        {"label": "a", "policy": "a", "seed": 0, "payoffs": [1, s, t, 0]}
        for s in (0, -1)
        for t in (1, 2, 3)
    ]
    records = [{"metrics": {"m": sum(row["payoffs"])}, "curves": {}} for row in rows]
    (image,) = overview.draw(Results(rows, records))["m"].axes[0].images
    assert image.get_array().tolist() == [[1, 2], [2, 3], [3, 4]]


def test_a_population_evolves_in_one_unbroken_run():
    keys = {"game": "network_dilemma", "policy": "imitate_fermi", "steps": 2500, "burn_in": 2000}
    unbroken, restarted = (
        Run(**keys, parameters={"b": 1.5} | given).execute()["metrics"]["train_cooperation"]
        for given in ({}, {"max_cycles": 1100})
    )
    assert unbroken == 0 < restarted


def test_a_run_takes_only_the_parameters_that_affect_it():
    keys = {"game": "network_dilemma", "policy": "random", "seeds": [4], "seeded": "graph_seed"}
    lattice, random = Sweep.of(**keys, vary={"set": {"network": ["lattice", "ba"]}}).cells()
    assert ("graph_seed" in lattice.run.parameters, random.run.parameters["graph_seed"]) == (
        False,
        4,
    )
    with pytest.raises(ValueError, match="graph_seed has no effect"):
        Sweep.of(**keys).cells()


def test_an_unbroken_run_is_not_taken_for_one_with_the_default_limit():
    cycles = gtrl_envs.make_game("network_dilemma").max_cycles
    keys = {"game": "network_dilemma", "policy": "sarsa", "steps": 2 * cycles}
    assert Run(**keys).identity() != Run(**keys, parameters={"max_cycles": cycles}).identity()


BANDIT = """
import random

class Bandit:
    action = 0

    def act(self, obs):
        return self.action

    def update(self, obs, action, reward, *rest):
        self.action = (self.action + 1 + int(reward.item() > 0)) % 11

learner = Bandit()
constant = lambda obs: 3

class Diarist:
    def __init__(self):
        self.seen = []

    def act(self, obs):
        self.seen.append(obs)
        return len(self.seen) % 11

diarist = Diarist()
"""


@pytest.mark.parametrize("name", ["learner", "constant", "diarist"])
def test_no_run_inherits_from_the_last(name):
    Path("bandit.py").write_text(BANDIT)
    run = Run(game="anti_jamming", policy=f"bandit:{name}", steps=50)
    assert run.execute() == run.execute()


def test_a_learner_that_gets_no_steps_is_named():
    Path("bandit.py").write_text(BANDIT)
    with pytest.warns(UserWarning, match="bandit:Bandit has update"):
        Sweep.of(game="anti_jamming", policy="bandit:Bandit").cells()


def test_seed_moves_every_variant_and_repeated_levels_count_once():
    variants = {"few": {}, "more": {"seeds": 2}}
    vary = {"with": {"alpha": [1, 0.5, 1.0]}}
    sweep = Sweep.of(
        game="anti_jamming", policy=["sarsa"] * 2, seeds=1, variants=variants, vary=vary
    )
    assert [cell.run.seed - 10**6 for cell in sweep.shifted(1).cells()] == [0, 0, 0, 1, 0, 1]
    arrays = {"set": {"payoffs": list(np.array([[1, 0, 2, 0], [1, 0, 3, 0], [1, 0, 2, 0]]))}}
    assert len(Sweep.of(game="network_dilemma", policy="sarsa", seeds=1, vary=arrays).cells()) == 2


def test_a_curve_has_one_colour_in_all_panels():
    rows = [
        {"label": label, "policy": "sarsa", "alpha": alpha, "seed": 0}
        for label, alphas in (("low", range(1, 6)), ("high", range(5, 10)))
        for alpha in alphas
    ]
    records = [{"metrics": {}, "curves": {"step": [1, 2], "reward": [0, 1]}}] * len(rows)
    figure = overview.draw(Results(rows, records))["curve_reward"]
    lines = [line for axes in figure.axes for line in axes.lines]
    looks = {(line.get_label(), line.get_color(), line.get_linestyle()) for line in lines}
    assert len(looks) == len({look[1:] for look in looks}) == 9
