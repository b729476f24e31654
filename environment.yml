# Python and R for the live comparison. The environment must be activated for rpy2 to find R.
name: ptmess
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base=4.5
  - r-survival
  - r-riskregression
  - r-mstate
  - r-cmprsk
  - rpy2
  - pip:
      - -e .[r]
