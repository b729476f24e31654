# All that the tests, the checks and the docs need, on Linux. CI runs in it.
name: ptmess-dev
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pandoc
  - pip
  - r-base=4.5
  - r-survival
  - r-bit64
  - r-broom
  - r-cmprsk
  - r-epi
  - r-generics
  - r-haven
  - r-kmsurv
  - r-knitr
  - r-lubridate
  - r-mice
  - r-mstate
  - r-reticulate
  - r-riskregression
  - r-rmarkdown
  - r-rms
  - rpy2
  - pip:
      - -e .[r,rsf,test,docs,lint]
