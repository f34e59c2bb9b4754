PYTHON ?= python3
SYSTEM_PYTHON ?= /usr/bin/python3
ENV_DIR ?= .env

# Paths are quoted and never used as targets, so they may contain spaces.
absolute = $(shell $(PYTHON) -c 'import os, sys; print(os.path.abspath(os.path.expanduser(sys.argv[1])))' "$(1)")
RUN = "$(call absolute,$(ENV_DIR))/run"
OTB_DIR = $(call absolute,$(OTB_PYTHON))
OTB_ENV = $(if $(OTB_PYTHON),PYTHONPATH="$(OTB_DIR)" OTB_APPLICATION_PATH="$(OTB_DIR)/applications")
PLUGIN_CODE = __init__.py plugin.py algorithms core

.PHONY: help env demo test test-system lint format bench docs screenshots package install clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

env: ## Install QGIS and the tools from conda-forge into .env/ (or ENV_DIR=); other targets do this as needed
	@$(PYTHON) tools/bootstrap.py "$(ENV_DIR)"

demo: env ## Run the main job on a simulated trial, into demo/
	@$(RUN) python tools/demo.py

test: lint ## Lint, then run the tests (ARGS= goes to pytest)
	$(RUN) pytest tests $(ARGS)

test-system: ## Run the tests on Debian's Python and QGIS (OTB_PYTHON=DIR adds OTB's Python module)
	$(if $(OTB_PYTHON),@$(OTB_ENV) $(SYSTEM_PYTHON) -c 'import otbApplication')
	PATH="$(dir $(SYSTEM_PYTHON)):$$PATH" QT_QPA_PLATFORM="$${QT_QPA_PLATFORM:-offscreen}" $(OTB_ENV) \
		$(SYSTEM_PYTHON) -m pytest tests $(ARGS)

# mypy and import-linter take the package's name from its folder, so they get links in one called swardmap.
# mypy runs as a module because its launcher fails on a path with spaces.
lint: env ## Check style, types, security and import order
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	@rm -rf build/lint/swardmap && mkdir -p build/lint/swardmap
	@ln -s $(addprefix ../../../,$(PLUGIN_CODE) tools) build/lint/swardmap/
	cd build/lint && $(RUN) python -m mypy --config-file ../../pyproject.toml swardmap
	cd build/lint && $(RUN) lint-imports ../../pyproject.toml --no-cache >imports.log \
		|| { cat imports.log; exit 1; }
	$(RUN) bandit --quiet --recursive $(PLUGIN_CODE) resources

format: env ## Sort imports, apply safe fixes and format the code
	$(RUN) ruff check --fix-only .
	$(RUN) ruff format .

bench: env ## Run the benchmarks (ARGS= goes to benchmarks/run.py)
	@$(RUN) python benchmarks/run.py $(ARGS)

docs: env ## Regenerate the reference pages
	@$(RUN) python tools/generate_docs.py

screenshots: env ## Do the tutorial in the desktop, and save its pictures (needs xvfb-run)
	@$(RUN) python tools/screenshots.py

package: ## Write dist/swardmap-VERSION.zip
	@$(PYTHON) tools/package.py

install: ## Put the plugin in your QGIS profile (PROFILE=name for another than the default)
	@$(PYTHON) tools/install.py --profile "$(or $(PROFILE),default)"

clean: ## Delete outputs and caches, but keep the environment
	rm -rf build demo dist __pycache__ .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find algorithms benchmarks core tests tools -name __pycache__ -prune -exec rm -rf {} +
