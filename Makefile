PYTHON ?= python3
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
# Python writes the bytecode of the few modules that get used. Pip would take longer over them all.
INSTALL := -m pip install --quiet --no-compile --constraint constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-ecosystem bench docs claims ppo champions reference

demo: .venv/made  ## Watch the champions; with no display, record one
	$(BIN)/gtrl watch pursuit --seed 1

test: .venv/has-test
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Outside libraries, notebooks, the papers, installs and a real window.
# RLlib pins Gymnasium 1.2.2, so its environment is also the one with the oldest Numba, and tries the
# rules and the views on both. BenchMARL pins an older TorchRL.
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

champions: .venv/has-torch  ## Train pursuit's champions again, in a league
	$(BIN)/gtrl league pursuit --out results/league --rounds 6 --steps 6e6 --episodes 500 \
		--policy som@2 --policy searcher --policy game \
		--opponent gap@18 --opponent flee --opponent resist --opponent still --anchor 0.85 \
		--set continuous_actions=true --set n_nearest=2 --set max_cycles=150 --set shaping=0.004 \
		--set 'vary={evader_speed=[1.3,2.3]}' \
		--with width=192 --with rollout=12288 --with n_worlds=256 --with gamma=0.985 \
		--with gae_lambda=0.93 --with learning_rate=0.008 --with half_life=250 --with value_weight=4
	$(BIN)/python -m benchmarks.champions results/league/members/*-6.npz

BENCHMARK := benchmark --out results/reference
reference: .venv/has-sb3 .venv-benchmarl/made  ## Rerun the benchmark's reference results
	$(BIN)/gtrl $(BENCHMARK)/all $(patsubst %,--policy %,ippo mappo ppo paper rule)
	$(BIN)/gtrl $(BENCHMARK)/blind --policy benchmarks.blind:train
	.venv-benchmarl/$(SCRIPTS)/gtrl $(BENCHMARK)/qmix handover-team-v0 jamming-links-v0 \
		--policy examples.benchmarl_qmix:train
	$(BIN)/python -m benchmarks.reference results/reference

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
