"""Any edit of a saved agent either loads and runs, or is refused by the file's name."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gtrl_envs
from gtrl_agents import evaluate, load, make, save, train

GAME = gtrl_envs.make_game("anti_jamming", max_cycles=40)
AGENTS = {
    "dense": ("sarsa_lambda", {}),
    "sparse": ("sarsa_lambda", {"table": "sparse"}),
    "neural": ("mappo", {"rollout": 32, "width": 16}),
}
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    7,
    10**30,
    0.5,
    "",
    "x",
    "jammer",
    "sarsa",
    [],
    [1, 2],
    {},
    {"a": 1},
]
ARRAY_EDITS = {
    "drop": lambda a, n: None,
    "shorten": lambda a, n: a[..., :-1],
    "lengthen": lambda a, n: np.concatenate([a, a], axis=n % a.ndim),
    "empty": lambda a, n: a[:0],
    "flatten": lambda a, n: a.ravel(),
    "scalar": lambda a, n: np.array(n),
    "retype": lambda a, n: a.astype([np.float32, np.int8, np.float64, bool][n % 4]),
    "text": lambda a, n: a.astype(str),
    "nan": lambda a, n: a * np.nan,
    "fill": lambda a, n: np.full_like(a, np.array([-5, 1, 3, 2**31 - 1][n % 4]).astype(a.dtype)),
    "reverse": lambda a, n: np.flip(a),
}


@pytest.fixture(scope="module", params=AGENTS)
def saved(request, tmp_path_factory):
    name, parameters = AGENTS[request.param]
    agent, path = make(name, GAME, **parameters), tmp_path_factory.mktemp("agents") / "edited.npz"
    train(agent, GAME, 150)
    save(agent, path)
    with np.load(path) as archive:
        return path, dict(archive)


def check(path, contents):
    np.savez(path, **{name: rows for name, rows in contents.items() if rows is not None})
    try:
        agent = load(path, GAME)
    except ValueError as error:
        assert path.name in str(error)
        return False
    assert np.isfinite(evaluate(agent, GAME, 1, regret=False)["return"]).all()
    try:
        assert np.isfinite(train(agent, GAME, 20)["reward"]).all()
    except ValueError as error:  # a critic of another size may be that of another team's size
        assert "critic is for a state of another size" in str(error)
    return True


def test_the_unedited_file_passes(saved):
    assert check(*saved)


@settings(max_examples=120)
@given(st.data(), st.sampled_from(VALUES))
def test_an_edited_header(saved, data, value):
    path, contents = saved
    header = json.loads(str(contents["header"]))
    part = data.draw(st.sampled_from([header, header["parameters"], header["shape"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = value
    check(path, contents | {"header": json.dumps(header)})


@settings(max_examples=200)
@given(st.data(), st.sampled_from(list(ARRAY_EDITS)), st.integers(0, 11), st.booleans())
def test_an_edited_array(saved, data, edit, n, keep_episode):
    path, contents = saved
    if not keep_episode:  # so that only the arrays' own checks stand guard
        header = json.loads(str(contents["header"])) | {"match": None}
        contents = {k: a for k, a in contents.items() if "memory/" in k} | {
            "header": json.dumps(header)
        }
    name = data.draw(st.sampled_from(sorted(contents.keys() - {"header"})))
    loaded = check(path, contents | {name: ARRAY_EDITS[edit](contents[name], n)})
    assert not (loaded and edit in ("drop", "nan", "text"))


def test_a_file_names_the_game_that_it_was_trained_in(saved):
    path, contents = saved
    check(path, contents)
    other = gtrl_envs.make_game(GAME, hop_cost=0.5)
    assert "hop_cost=0.02 (here 0.5)" in repr(evaluate(load(path), other, 2, regret=False))
    assert not evaluate(load(path), GAME, 2, regret=False).notes
