"""The tracker's problem, solved by do-mpc: the same model, horizon, weights and limits."""

import warnings

import casadi
import numpy as np

from epinav.core.geometry import Array
from epinav.core.vehicle import Vehicle
from epinav.onboard import tracker


class DoMpcTracker:
    """Warm-started IPOPT on an expanded graph, stopped at a loose tolerance: do-mpc's quickest that we found."""

    def __init__(self, vehicle: Vehicle) -> None:
        with warnings.catch_warnings(action="ignore"):  # about optional parts that are not installed
            import do_mpc

        model = do_mpc.model.Model("discrete", "SX")
        state, control = model.set_variable("_x", "state", 10), model.set_variable("_u", "control", 4)
        wanted, nominal, push = (model.set_variable("_tvp", *named) for named in (("s", 10), ("c", 4), ("push", 3)))
        model.set_rhs("state", tracker.model_step(state, control, vehicle.drag_per_s, push, tracker.STEP_S))
        model.setup()
        self._mpc = mpc = do_mpc.controller.MPC(model)
        mpc.settings.n_horizon, mpc.settings.t_step = tracker.HORIZON, tracker.STEP_S
        mpc.settings.store_lagr_multiplier, mpc.settings.store_solver_stats = False, []
        mpc.settings.supress_ipopt_output()
        warm = {"warm_start_init_point": "yes", "mu_init": 1e-4, "tol": 1e-2}
        mpc.settings.nlpsol_opts |= {f"ipopt.{name}": value for name, value in warm.items()}
        state_cost = casadi.dot(casadi.DM(tracker.STATE_WEIGHTS), (state - wanted) ** 2)
        control_cost = casadi.dot(casadi.DM(tracker.CONTROL_WEIGHTS), (control - nominal) ** 2)
        mpc.set_objective(mterm=state_cost, lterm=state_cost + control_cost)
        mpc.set_rterm(control=0)
        mpc.bounds["lower", "_u", "control"], mpc.bounds["upper", "_u", "control"] = tracker.control_bounds(vehicle)
        self._references = mpc.get_tvp_template()
        mpc.set_tvp_fun(lambda _: self._references)
        mpc.setup()
        mpc.x0 = np.eye(10)[6]
        mpc.set_initial_guess()

    def solve(self, state: Array, reference_states: Array, reference_controls: Array, push_mps2: Array) -> Array:
        """The first control."""
        table = np.empty((tracker.HORIZON + 1, 17))
        table[0, :10], table[1:, :10] = state, reference_states
        table[:-1, 10:14], table[-1, 10:14], table[:, 14:] = reference_controls, 0, push_mps2
        self._references.master = casadi.DM(table.ravel())
        return np.asarray(self._mpc.make_step(state).T)
