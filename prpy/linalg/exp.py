"""An exponential that vectorises inside kernels, where `math.exp` is a scalar call."""

import math

import numpy as np

from prpy.linalg.jit import kernel

_LOG2_E = 1 / math.log(2)
_LN2_HIGH = round(math.log(2) * 2**32) / 2**32  # few bits, so that n times this is exact
_LN2_LOW = -4.2009150726810846e-11  # log 2 less the high part
_TAYLOR = tuple(1 / math.factorial(n) for n in range(12, -1, -1))


@kernel(inline=True)
def exp(x: float) -> float:
    """e**x for x <= 709, to a relative error of 4e-16; 0 below -708.

    With x = n log 2 + r, e**r comes from its series and 2**n is written straight into a float's exponent bits.
    """
    clipped = max(x, -708.0)
    n = np.floor(clipped * _LOG2_E + 0.5)
    r = clipped - n * _LN2_HIGH - n * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * r + coefficient
    power = np.int64((np.int64(np.int32(n)) + 1023) << 52).view(np.float64)
    return series * power if x >= -708.0 else 0.0
