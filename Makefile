# Every target sets up what it needs in .venv, without root.

BIN := .venv/bin
READY := .venv/.installed
AWS_CLI := .venv/aws/bin/aws
# Integration tests mostly wait for the control plane, so more of them run at once than there are cores.
TEST_WORKERS ?= 8
SAMPLE ?= 1
FUZZ_SECONDS ?= 600
PYTEST := $(BIN)/pytest -q
SLOW := packaging or scenario or sweep or fault or upgrade or fuzz or peer or pod or service or docs
UNIT := --no-processes -m "not (integration or $(SLOW))"

.PHONY: control-plane-fits dist demo test unit coverage rotation docs packaging scenarios sweep foreign faults watch-cache upgrade peers services live live-cleanup pods image fuzz lint format bench lock clean

demo: control-plane-fits $(READY) ## Watch one object become a network in emulated AWS, heal, and go
	@$(BIN)/sailplane demo

test: control-plane-fits $(READY) ## Unit and integration tests
	$(PYTEST) -n $(TEST_WORKERS) --dist worksteal -m "not ($(SLOW))"

unit: $(READY) ## Only the tests that need no process
	$(PYTEST) $(UNIT)

coverage: $(READY) ## The unit tests' branch coverage of the deciding code; it fails under 85%
	$(BIN)/python -m coverage run -m pytest -q $(UNIT)
	$(BIN)/python -m coverage json -q -o coverage.json
	@$(BIN)/python -m tests.support.branch_coverage coverage.json

rotation: $(READY) ## This commit's part of the services, faults and sweep; ONLY="a b" names other groups
	@$(BIN)/python -m tests.support.rotation $(ONLY)

docs: $(AWS_CLI) ## Follow the manual's pages; SAMPLE=n takes the walkthroughs and one other page in n, ONLY=name picks pages
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -n 2 -m docs -k "$(ONLY)"

packaging: $(READY) ## Check the release's files, and run the demo from a wheel and from git; SAMPLE=2 takes a part
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -n 2 -m packaging

scenarios: $(READY) ## Upstream's end-to-end scenarios; SAMPLE=n takes one in n
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -n $(TEST_WORKERS) --dist worksteal -m scenario

sweep: $(READY) ## Every cloud's CRDs and examples; SAMPLE=n takes one in n, ONLY=name picks tests, such as gcp
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -s -m sweep -k "$(ONLY)"

foreign: $(READY) ## Each kind leaves a stranger's resource alone; SAMPLE=n takes one example in n, ONLY=gcp one cloud
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -s -m sweep -k "$(ONLY)" tests/sweeps/test_foreign.py

faults: $(READY) ## Seeded runs under faults, and kills at chosen moments; SAMPLE=n takes one run in n, ONLY=gcp one cloud
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -m fault -k "$(ONLY)"

watch-cache: export SAILPLANE_WATCH_CACHE = 1
watch-cache: $(READY) ## Integration tests, scenarios and seeded runs with the API server's watch cache; SAMPLE=n takes one in n
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -n $(TEST_WORKERS) --dist worksteal --sample-integration \
		-m "scenario or (integration and not ($(SLOW)))"
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -m fault tests/faults/test_runs.py::test_no_invariant_breaks

upgrade: $(READY) ## Run the release, then the working tree on what it stored; it needs git's history
	$(PYTEST) -rsfE -m upgrade

peers: $(READY) ## Comparisons with the programs in SAILPLANE_PEER_BIN
	SAILPLANE_SAMPLE=$(SAMPLE) $(PYTEST) -s -rs -m peer

services: $(READY) ## Tests against Vault, PostgreSQL, Kafka and Helm, which are downloaded
	$(PYTEST) -n 3 -m service -k "$(ONLY)"

live: $(READY) ## The cheap core kinds in the real account of PROFILE=name; it asks first. REGION=name is optional
	@exec $(BIN)/python -m scripts.live --profile="$(PROFILE)" --region="$(REGION)" $(LIVE_FLAGS)

live-cleanup: $(READY) ## Delete what a killed `make live` has left
	@exec $(BIN)/python -m scripts.live --cleanup $(LIVE_FLAGS)

dist: $(READY) ## The wheel, the image and the chart in dist/release, with checksums; it takes IMAGE_FLAGS too
	$(BIN)/python -m scripts.build_release $(IMAGE_FLAGS)

image: $(READY) ## dist/image.tar, for this machine's processor; IMAGE_FLAGS=--plugins bakes the plugins in
	$(BIN)/python -m scripts.build_image $(IMAGE_FLAGS)

pods: image ## The chart and packages on a cluster with a node; it needs root
	scripts/with-node.sh $(PYTEST) -rs -m pod -k "$(ONLY)"

fuzz: $(READY) ## Random input for each parser, for FUZZ_SECONDS each
	SAILPLANE_FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTEST) -n auto -m fuzz

lint: $(READY) ## ruff, mypy and the layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: $(READY) ## The figures in docs/performance.md
	$(BIN)/python -m benchmarks $(BENCH)

lock: $(READY) ## Pin the dependencies again after a change to pyproject.toml
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate -o requirements.txt
	echo awscli | $(BIN)/uv pip compile -q - --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate -o tests/docs/requirements.txt

clean:
	rm -rf .venv dist .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache .coverage coverage.json

control-plane-fits:
	@scripts/setup-venv.sh --check-control-plane

# Pages of the manual call AWS's command line. It has an environment of its own, since it would hold our libraries back.
$(AWS_CLI): tests/docs/requirements.txt | $(READY)
	@$(BIN)/uv venv -q --clear --python $(BIN)/python .venv/aws
	@$(BIN)/uv pip sync -q --compile-bytecode --python .venv/aws/bin/python --require-hashes $<

$(READY): requirements.txt pyproject.toml
	@scripts/setup-venv.sh
	@touch $@
