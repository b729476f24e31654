"""`python -m ptmess` fits the bundled colon data and prints the summary."""

import ptmess

if __name__ == "__main__":
    print(ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", ptmess.datasets.load_colon()).summary())
