"""Draw the README's figure: python -m tests.reference.readme_figure"""

from pathlib import Path

import matplotlib.pyplot as plt

import ptmess

VISITS = {
    "At diagnosis": {},
    "Event-free at 2 years": {"landmark": 730, "history": {}},
    "At 2 years, after a relapse": {"landmark": 730, "history": {"recur": 600}},
}

if __name__ == "__main__":
    colon = ptmess.datasets.load_colon()
    fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", colon)
    figure, axes = plt.subplots(1, len(VISITS), figsize=(11, 3.2), sharey=True, layout="constrained")
    legends = []
    for ax, (title, known) in zip(axes, VISITS.items(), strict=True):
        fit.curves(colon[:1], type="state", **known).plot(ax=ax)
        ax.set_title(title, fontsize="medium", fontweight="bold")
        ax.set(xlabel="Days", xlim=(0, 2557))
        ax.label_outer()
        legends.append(ax.get_legend())
        legends[-1].remove()
    # A panel leaves out the states that cannot be reached, so only the first has them all.
    labels = [text.get_text() for text in legends[0].get_texts()]
    figure.legend(legends[0].legend_handles, labels, loc="outside right center", frameon=False)
    figure.savefig(Path(__file__).parents[2] / "vignettes" / "_static" / "patient-course.png", dpi=100)
