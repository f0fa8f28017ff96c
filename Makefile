PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint test-ecosystem bench docs claims ppo champions reference

demo: .venv/made  ## Watch a pursuit; with no display, record one
	$(BIN)/gtrl watch pursuit --seed 9

test: .venv/has-test
	$(BIN)/pytest -n 2

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Outside libraries, notebooks, installs and a real window. RLlib pins Gymnasium 1.2.2, so its
# environment is also the one with the oldest Numba, and tries the rules and the views on both.
# BenchMARL pins an older TorchRL.
test-ecosystem: .venv/has-ecosystem .venv-oldest/made .venv-benchmarl/made
	$(BIN)/pytest -n 2 tests/ecosystem --ignore tests/ecosystem/test_rllib.py \
		--ignore tests/ecosystem/test_benchmarl.py
	.venv-benchmarl/$(SCRIPTS)/pytest -n 2 tests/ecosystem/test_benchmarl.py \
		tests/ecosystem/test_torchrl.py
	.venv-oldest/$(SCRIPTS)/pytest -n 2 tests/jit tests/views tests/test_trajectories.py \
		tests/agents/test_storage.py tests/ecosystem/test_rllib.py \
		tests/ecosystem/test_libraries.py tests/ecosystem/test_stable_baselines.py

bench: .venv/has-ecosystem  ## Measure beside the peers, and rewrite docs/performance.md's tables
	$(BIN)/python -m benchmarks

docs: .venv/made  ## Rewrite the manual's parameter tables from the code
	$(BIN)/python -m docs.generate

claims: .venv/made  ## Rerun the papers, and rewrite docs/claims.md and the games' results
	$(BIN)/gtrl reproduce --out results
	$(BIN)/python -m docs.generate results

ppo: .venv/has-sb3  ## Train ippo, mappo and PPO on every game, and rewrite its tables
	$(BIN)/python -m benchmarks.ppo

CHAMPIONS := agents/gtrl_agents/learners/pursuit/champions
champions: .venv/has-torch  ## Train pursuit's champions again, in a league
	$(BIN)/gtrl league pursuit --out results/league --rounds 7 --steps 4e6 --episodes 500 \
		--policy som --opponent gap@9 --opponent flee --opponent resist --opponent still --anchor 0.7 \
		--set continuous_actions=true --set n_nearest=2 --set max_cycles=200 --set shaping=0.004 \
		--set 'vary={evader_speed=[1.3,2.1]}' \
		--with width=128 --with rollout=12288 --with n_worlds=256 --with gamma=0.985 \
		--with gae_lambda=0.93 --with learning_rate=0.008 --with half_life=400 --with value_weight=4
	cp results/league/members/pursuer-7.npz $(CHAMPIONS)/pursuer.npz
	cp results/league/members/evader-7.npz $(CHAMPIONS)/evader.npz

.venv/made: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) --editable .
	touch $@

.venv/has-%: .venv/made
	$(BIN)/python $(INSTALL) --editable '.[$*]'
	touch $@

.venv-oldest/made: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/$(SCRIPTS)/python $(INSTALL) --editable '.[ecosystem]' 'ray[rllib]' \
		gymnasium==1.2.2 numba==0.61.2
	touch $@

.venv-benchmarl/made: pyproject.toml
	$(PYTHON) -m venv .venv-benchmarl
	.venv-benchmarl/$(SCRIPTS)/python $(INSTALL) --requirement benchmarks/requirements/benchmarl.txt
	touch $@
