# The local cluster runs the default version of Kubernetes, or the one named here: make test KUBERNETES=1.31.4
TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/debug
# The programs as the images have them.
SHIPPED_FLAGS := --profile shipped --config .cargo/static.toml
SHIPPED_BIN = $(TARGET)/$(shell rustc --print host-tuple)/shipped
SCRIPTS := .ci/run $(wildcard hack/*.sh hack/node/*.sh)

# With `real`, pods run, and the two servers are among them. That needs Linux and root.
NODE = simulated
# For a quick look at some of the tests: make e2e PROFILE=dev TESTS=leadership
PROFILE = shipped
TESTS =
IS_DEV = $(filter dev,$(PROFILE))

# Each test runs an operator and mostly waits, so the number of cores is the wrong measure.
export RUST_TEST_THREADS ?= 6

.PHONY: help build demo test e2e simulate corpus chaos soak upgrade bench fixtures picture lint manifests up down install run

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the operator, the webhook and the plugin
	cargo build --workspace --locked

demo: build ## Walk through the product on a local cluster
	@$(BIN)/local-cluster run hack/demo.sh

test: build ## Run the unit tests, and the integration tests on a local cluster
	cargo test --workspace --locked --no-fail-fast

# Only the profile `shipped` is held to the limit on an image's size.
e2e: RUST_TEST_THREADS = 8
e2e: build ## Test the images, installed from deploy/, on a real kubelet; needs Linux and root
	cargo build --workspace --locked $(if $(IS_DEV),,$(SHIPPED_FLAGS)) --bin appstack-operator --bin appstack-webhook
	cargo test --workspace --locked --test e2e --no-run
	$(BIN)/local-cluster --node real --servers $(if $(IS_DEV),$(BIN),$(SHIPPED_BIN)) run \
		cargo test --workspace --frozen --test e2e -- $(TESTS) $(if $(IS_DEV),--skip release_images)

simulate: ## Give the canary's judge 2,000 seeded releases of each kind
	RELEASES=2000 cargo test --workspace --locked --bin appstack-operator checks::simulation -- --nocapture

corpus: build ## Convert and adopt the Deployments of each folder in DIR, and compare with the originals
	$(BIN)/trial corpus "$(or $(DIR),$(error name a folder of projects: make corpus DIR=path))"

chaos: build ## Run every scenario under every fault; ARGS="release --seed 2" narrows or varies it
	$(BIN)/trial chaos $(ARGS)

soak: build ## Run random stories under combined faults; ARGS="--seeds 20" narrows it, NODE=real adds traffic
	$(if $(filter real,$(NODE)),$(BIN)/local-cluster --node real --servers $(BIN) run) $(BIN)/trial soak $(ARGS)

upgrade: build ## Test an upgrade from 0.2.0, built from git history; RELEASED=dir names its operator's folder instead
	released=$(if $(RELEASED),"$(RELEASED)",$$(hack/build-released.sh)) && $(BIN)/trial upgrade "$$released"

# `trial` measures the programs in its own folder.
bench: build ## Measure the programs as they are published; ARGS="start webhook" runs only those parts
	cargo build --workspace --locked $(SHIPPED_FLAGS) $(addprefix --bin ,appstack-operator appstack-webhook kubectl-appstack)
	cp $(BIN)/trial $(SHIPPED_BIN)
	released=$(if $(RELEASED),"$(RELEASED)",$$(hack/build-released.sh release)) && \
		$(SHIPPED_BIN)/trial bench --released "$$released" $(ARGS)

fixtures: build ## Store what this version writes, for later versions to be tested against
	$(BIN)/trial fixtures

picture: build ## Draw the README's picture of `status`, from a run on a local cluster
	$(BIN)/trial picture

lint: ## Check formatting, and run clippy and shellcheck
	cargo fmt --all --check
	cargo clippy --workspace --locked --all-targets -- --deny warnings
	cargo clippy --workspace --locked --test e2e -- --deny warnings
	shellcheck $(SCRIPTS)

manifests: build ## Generate the CRD and what follows from it in deploy/, and docs/commands.md
	cargo build --workspace --locked --example crd --example gitops
	$(BIN)/examples/crd > $(TARGET)/crd.yaml
	mv $(TARGET)/crd.yaml deploy/crd.yaml
	$(BIN)/examples/gitops
	hack/manifests.sh
	$(BIN)/kubectl-appstack __manual > docs/commands.md

up: build ## Leave a local cluster running (NODE=real runs pods); use it with target/cluster/enter COMMAND
	@$(BIN)/local-cluster up --node $(NODE)

# Not after `build`: stopping must work while the code does not compile.
down: ## Stop that cluster
	@test -x $(BIN)/local-cluster || $(MAKE) build
	@$(BIN)/local-cluster down

install: manifests ## Install the CRD in the cluster of your kubeconfig
	kubectl apply --server-side --force-conflicts -f deploy/crd.yaml

# Outside the cluster, a pod's address could be any other machine's.
run: build ## Run the operator here, against the cluster of your kubeconfig
	$(BIN)/appstack-operator --log-format text --direct-checks=false

include $(wildcard make/*.mk)
