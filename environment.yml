# Python and R for the live comparison, on Linux and macOS. It must be activated for rpy2 to find R.
# r-riskregression, which only validate(times=) needs, is left out: conda-forge has none for Apple silicon.
name: ptmess
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - r-base=4.5
  - r-survival
  - rpy2
  - pip:
      - -e .[r]
