# For `snakemake --sdm conda`, or instead of .venv: create it, activate it, then
# `pip install ".[workflow]"`, which adds Snakemake. The exact versions that `make` uses are in
# requirements.lock.
name: tauforest
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - cattrs>=24.1
  - charset-normalizer>=3.3
  - filelock>=3.15.1
  - jinja2>=3.1.5
  - joblib>=1.4
  - jsonschema>=4.20
  - lightgbm>=4.6
  - matplotlib-base>=3.9.3
  - narwhals>=2.0
  - numba>=0.62,<0.69
  - numpy>=2.1
  - pandas>=3.0
  - platformdirs>=4
  - pyarrow>=17
  - pydantic>=2.11
  - pyreadstat>=1.3
  - pyyaml>=6
  - rdata>=1.1,<1.2
  - scikit-learn>=1.6
  - scipy>=1.14.1
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip:  # conda-forge's release is too old
      - python-calamine>=0.12
