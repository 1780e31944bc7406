import copy

import casadi
import numpy as np
import pytest

from epinav.dynamics.kernel import Kernel, function_of, symbols

AWKWARD = (-2.5, -1.0, -0.0, 0.0, 0.3, 1.0, 7.0, 1e300, np.inf, np.nan)
NAMES = ["sqrt", "fabs", "floor", "sin", "cos", "tan", "asin", "acos", "atan", "tanh", "exp", "log", "sign"]


def test_every_operation_gives_casadis_own_bits():
    a, b = symbols(1, 1)
    terms = casadi.vertcat(
        *(a + b, a - b, a * b, a / b, -a, a * a, 2 * a, 1 / a, a**b, a**2.5, 0.1, a),
        *(a < b, a <= b, casadi.eq(a, b), casadi.ne(a, b), casadi.if_else(a, b, 3)),
        *(getattr(casadi, name)(a) for name in NAMES),
        *(getattr(casadi, name)(a, b) for name in ("atan2", "fmin", "fmax", "hypot")),
    )
    firsts, seconds = (grid.ravel() for grid in np.meshgrid(AWKWARD, AWKWARD))
    interpreted = casadi.Function("interpreted", [a, b], [terms])(firsts[None], seconds[None])
    (compiled,) = Kernel(function_of([a, b], [terms]), len(firsts))(firsts, seconds)
    np.testing.assert_array_equal(compiled, np.array(interpreted).T)


def test_matrices_keep_numpys_order_and_a_rollout_feeds_back():
    state, matrix = symbols(2, (2, 3))
    roll_out = Kernel(function_of([state, matrix], [state + matrix[:, 2], matrix.T]), 3, feed_back=True)
    matrices = np.arange(18.0).reshape(3, 2, 3)
    states, transposed = roll_out(np.ones(2), matrices)
    assert np.array_equal(states, 1 + matrices[:, :, 2].cumsum(0))
    assert np.array_equal(transposed, matrices.swapaxes(1, 2))


def test_what_would_read_the_wrong_memory_is_refused():
    (value,) = symbols(1)
    with pytest.raises(ValueError, match="count"):
        Kernel(function_of([value], [value]), 0)
    with pytest.raises(TypeError, match="copied"):
        copy.deepcopy(Kernel(function_of([value], [value])))
    with pytest.raises(NotImplementedError, match="operation"):
        function_of([value], [casadi.erf(value)])
