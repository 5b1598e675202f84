# For `snakemake --sdm conda`, or instead of .venv: create it, activate it, then `pip install .`,
# which adds Snakemake. The exact versions that `make` uses are in requirements.lock.
name: tauforest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - jinja2>=3.1
  - jsonschema>=4.20
  - lightgbm>=4.6
  - matplotlib-base>=3.9
  - numba>=0.62
  - numpy>=2.1
  - pandas>=3.0
  - platformdirs>=4
  - pyarrow>=17
  - pyreadstat>=1.3
  - python-calamine>=0.3
  - pyyaml>=6
  - rdata>=1.0
  - scikit-learn>=1.6
  - scipy>=1.14
  - statsmodels>=0.14.5
  - threadpoolctl>=3.5
  - tqdm>=4.66
