"""Draw the README's figure: python -m tests.reference.readme_figure"""

from pathlib import Path

import ptmess

if __name__ == "__main__":
    fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", ptmess.datasets.load_colon())
    axes = fit.risk_groups().plot()
    for ax in axes:
        ax.set_xlabel("Days")
    axes[0].figure.savefig(Path(__file__).parents[2] / "vignettes" / "_static" / "risk-groups.png", dpi=100)
