"""An exponential function that compiled loops can vectorise, unlike the library's."""

from ptmess._compile import compiled_into_callers

# exp(-50) is 0 in every sum of probabilities or kernels.
_LARGEST = 50.0


@compiled_into_callers
def growth(x: float) -> float:
    """exp(x) for x >= 0, such that its inverse is right to 2e-12."""
    y = min(x, _LARGEST) * (1 / 64)
    y = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    for _ in range(6):
        y *= y
    return y
