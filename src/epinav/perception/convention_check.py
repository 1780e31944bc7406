"""Hold what a user declares of their network against the labels, and name what is wrong."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from epinav.core.dataset import Shots
from epinav.core.errors import InputError
from epinav.core.geometry import Array
from epinav.core.pose_space import CARTESIAN_AXES, PoseSpace
from epinav.models.conventions import FRAMES, NORMALISATIONS, Conventions
from epinav.perception.frozen import FrozenNetwork, ImageInput

_CLEARLY_BETTER, _FAR_BETTER, _GUESSES = 0.8, 0.5, 0.7
_COST_OF_A_CHANGE = 1.05
_QUATERNION_ORDERS = (
    {"qw": "qx", "qx": "qy", "qy": "qz", "qz": "qw"},
    {"qx": "qw", "qy": "qx", "qz": "qy", "qw": "qz"},
)


def completed(declared: Conventions, session: Any, axes: Sequence[str]) -> Conventions:
    """With what was left unsaid taken from the graph, and from the dataset's `axes`."""
    graph = ImageInput(session)
    if graph.size and declared.input_size not in (None, graph.size):
        raise InputError(
            "--input-size is {} {}, but the network takes {} x {}".format(*declared.input_size, *graph.size)
        )
    order = declared.channel_order or ("rgb" if graph.channels == 3 else "grey")
    if (order == "grey") != (graph.channels == 1) or max(map(len, declared.mean_and_sd())) > (graph.channels or 1):
        raise InputError(
            f"the network takes {graph.channels} channels, which --channel-order {order} "
            f"with --normalise {declared.normalise} does not give"
        )
    fields = {"outputs": declared.outputs or tuple(axes), "input_size": graph.size or declared.input_size}
    return Conventions.declared(**vars(declared) | fields | {"channel_order": order})


def check_conventions(network: FrozenNetwork, shots: Shots) -> None:
    """Raise `InputError` if the network fits the labels far better under other conventions, or not at all."""
    judge = _Judge(network, shots)
    declared = best = network.conventions
    # Both sides may be wrong at once, and then only `dependence` shows which input is the right one.
    fed_best = max(_other_inputs(declared), key=judge.dependence)
    for start in dict.fromkeys([min(_other_inputs(declared), key=judge.cost), fed_best]):
        placed = min(_other_outputs(start, "pose", "scene_axes"), key=judge.position_cost)
        turned = (other for each in (start, placed) for other in _other_outputs(each, "camera_axes"))
        found = min(*turned, *_other_outputs(start, "pose"), key=judge.cost)
        best = min(best, *_other_inputs(found), key=judge.cost)
    misfit = judge.misfit(declared)
    if judge.misfit(best) < min(_CLEARLY_BETTER * misfit, _GUESSES):
        changed = [name for name, value in vars(best).items() if value != getattr(declared, name)]
        raise InputError(
            f"the network does not match the labels with {_as_options(declared, changed)}: "
            f"its errors are {misfit / judge.misfit(best):.1f} times smaller with {_as_options(best, changed)}"
        )
    for remedy, improved, needed in judge.corrections(declared):
        if improved < min(needed * misfit, _GUESSES):
            raise InputError(f"the network does not match the labels: {remedy}")
    if misfit > _GUESSES:
        names = ("outputs", "input_size", "channel_order", "normalise", "pose", "camera_axes", "scene_axes")
        raise InputError(
            "the network reads these images little better than a guess, and no other convention helps: "
            f"check that it is for this scene, and check {_as_options(declared, names)}"
        )


class _Judge:
    """Misfit is the median error over the labels' median spread, so 1 is a guess."""

    def __init__(self, network: FrozenNetwork, shots: Shots) -> None:
        self._network, self._shots, self._space = network, shots, network.domain.space
        self._spread = np.median(np.abs(self._space.residual(shots.poses, np.roll(shots.poses, 1, 0))), 0) / 2**0.5
        self._spread = np.maximum(self._spread, 0.05 * (network.domain.upper - network.domain.lower))
        self._true_m = self._space.decode(shots.poses)[0]
        self._outputs: dict[tuple[object, ...], Array] = {}
        given, names = self._outputs_under(network.conventions), network.conventions.outputs
        if given.shape[1] != len(names):
            raise InputError(
                f"the network gives {given.shape[1]} values, but --outputs names {len(names)}: {','.join(names)}"
            )
        if not np.isfinite(given).all():
            raise InputError(f"the network gives NaN or infinity with --normalise {network.conventions.normalise}")

    def misfit(self, conventions: Conventions) -> float:
        return self._misfit_of(self._space.encode(*self._camera_poses(conventions)))

    def cost(self, conventions: Conventions) -> float:
        return self.misfit(conventions) * self._penalty(conventions)

    def position_cost(self, conventions: Conventions) -> float:
        """The camera's axes have no part in it, so the search need not try them with every other choice."""
        errors_m = (self._camera_poses(conventions)[0] - self._true_m)[:, np.ptp(self._true_m, axis=0) > 0]
        return float(np.median(np.linalg.norm(errors_m, axis=1)) + 1e-9) * self._penalty(conventions)

    def dependence(self, conventions: Conventions) -> float:
        """How much of the labels' variance a linear function of the outputs explains."""
        given, poses = np.nan_to_num(self._outputs_under(conventions)), self._shots.poses / self._spread
        given, poses = given - given.mean(0), poses - poses.mean(0)
        return float(np.square(given @ np.linalg.lstsq(given, poses, rcond=None)[0]).sum())

    def corrections(self, conventions: Conventions) -> Iterator[tuple[str, float, float]]:
        """Remedies that take numbers, the misfit with each, and the share of the old misfit that would prove it."""
        from scipy.stats import theilslopes  # slow to import, and only a user's own network comes this way

        space, (positions_m, rotations) = self._space, self._camera_poses(conventions)
        true_m, true_rotations = space.decode(self._shots.poses)
        if len(space.cartesian_axes) == len(CARTESIAN_AXES) == space.size:
            turn = Rotation.from_matrix(rotations.swapaxes(1, 2) @ true_rotations).mean()
            shift_m = np.median(np.einsum("nji,nj->ni", rotations, true_m - positions_m), axis=0)
            moved = space.encode(positions_m + rotations @ shift_m, rotations @ turn.as_matrix())
            angles_deg = np.degrees(PoseSpace(CARTESIAN_AXES[3:]).encode(shift_m, turn.as_matrix()))
            mount = ",".join([*(f"{value:.2f}" for value in shift_m), *(f"{value:.0f}" for value in angles_deg)])
            remedy = f"the labels' camera is mounted at about {mount} on its pose; check --pose and --camera-mount"
            yield remedy, self._misfit_of(moved), _CLEARLY_BETTER
        lines = {
            axis: theilslopes(true_m[:, i], positions_m[:, i], method="joint")
            for i, axis in _varying(positions_m, true_m)
        }
        for axis, line in lines.items():
            positions_m[:, "xyz".index(axis)] = line.slope * positions_m[:, "xyz".index(axis)] + line.intercept
        fits = ", ".join(
            f"{axis} = {line.slope:.4g} * its {axis} {line.intercept:+.8g}" for axis, line in lines.items()
        )
        remedy = f"they have about {fits}; check --output-scale and --output-offset"
        yield remedy, self._misfit_of(space.encode(positions_m, rotations)), _FAR_BETTER

    def _misfit_of(self, poses: Array) -> float:
        errors = np.abs(self._space.residual(poses, self._shots.poses))
        return float(np.nan_to_num(np.mean(np.median(errors, axis=0) / self._spread), nan=math.inf)) + 1e-9

    def _penalty(self, conventions: Conventions) -> float:
        changes = [value != getattr(self._network.conventions, name) for name, value in vars(conventions).items()]
        return _COST_OF_A_CHANGE ** sum(changes)

    def _camera_poses(self, conventions: Conventions) -> tuple[Array, Array]:
        return conventions.camera_pose(self._outputs_under(conventions), self._network.domain.camera)

    def _outputs_under(self, conventions: Conventions) -> Array:
        key, network = (conventions.channel_order, conventions.normalise), self._network
        if key not in self._outputs:
            self._outputs[key] = FrozenNetwork(network.session, conventions, network.domain).outputs(self._shots.frames)
        return self._outputs[key]


def _varying(first_m: Array, second_m: Array) -> list[tuple[int, str]]:
    return [(i, axis) for i, axis in enumerate("xyz") if np.ptp(first_m[:, i]) > 0 and np.ptp(second_m[:, i]) > 0]


def _other_inputs(conventions: Conventions) -> Iterator[Conventions]:
    orders = ["grey"] if conventions.channel_order == "grey" else ["rgb", "bgr"]
    normalisations = [name for name in NORMALISATIONS if name != "imagenet" or len(orders) > 1]
    for order, normalise in itertools.product(orders, dict.fromkeys([conventions.normalise, *normalisations])):
        yield conventions.model_copy(update={"channel_order": order, "normalise": normalise})


def _other_outputs(conventions: Conventions, *varied: str) -> Iterator[Conventions]:
    """Each likely naming of the outputs, with every choice for the `varied` fields."""
    renamings: list[Callable[[str], str]] = [
        str,
        *(lambda name, order=order: order.get(name, name) for order in _QUATERNION_ORDERS),
        lambda name: name + "_deg" if name in CARTESIAN_AXES[3:] else name.removesuffix("_deg"),
        lambda name: {"roll": "yaw", "yaw": "roll", "roll_deg": "yaw_deg", "yaw_deg": "roll_deg"}.get(name, name),
        lambda name: name.replace("sin_", "?").replace("cos_", "sin_").replace("?", "cos_"),
        lambda name: f"r{name[2]}{name[1]}" if name[1:].isdigit() else name,
    ]
    holder = "body" if "body" in conventions.pose else "camera"
    choices: dict[str, Iterable[object]] = {
        "outputs": list({tuple(map(rename, conventions.outputs)): None for rename in renamings}),
        "pose": [f"{holder}-in-scene", f"scene-in-{holder}"],
        "camera_axes": FRAMES if set(conventions.outputs) - {*"xyz_"} else [conventions.camera_axes],
        "scene_axes": FRAMES,
    }
    names = ("outputs", *varied)
    for values in itertools.product(*map(choices.__getitem__, names)):
        yield conventions.model_copy(update=dict(zip(names, values, strict=True)))


def _as_options(conventions: Conventions, names: Sequence[str]) -> str:
    values = {name: getattr(conventions, name) for name in names if getattr(conventions, name) is not None}
    texts = {
        name: value if isinstance(value, str) else (" " if name == "input_size" else ",").join(map(str, value))
        for name, value in values.items()
    }
    return " ".join(f"--{name.replace('_', '-')} {text}" for name, text in texts.items())
