# The development environment. `make env` installs it into .env/, and again whenever this file changes.
name: swardmap
channels:
  - conda-forge
dependencies:
  - qgis=3.44
  # Needed by the plugin
  - jinja2
  - matplotlib-base
  - numba
  - scikit-learn
  - scipy
  # Optional for the plugin
  - distributed
  - pytorch-cpu
  - torchvision
  # Tests, and the reference implementations they compare with
  - hypothesis
  - pytest
  - setuptools
  - pytest-xdist
  - scikit-image
  - shapely
  - statsmodels
  # Lint, pinned because new releases add findings
  - bandit
  - mypy=1.20
  - ruff=0.16
  - pip
  - pip:
      - import-linter==2.18.*
