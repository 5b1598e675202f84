name: tauforest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
