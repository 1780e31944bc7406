"""Flight with no map: fly, its Python entry points, and the RPCs that encode and steer."""

from functools import partial

from benchmarks.performance.case import SEED, Case, Command, address

GATES = {"3 gates": 3, "30 gates": 30}
FRAMES = {"10 frames": 10, "100 frames": 100}
_FLOWN = ("perception", "planner", "sim_bridge")


def fly_command(*options, remote=False):
    def arguments(gates):
        services = ["--remote", *(f"--service={name}={address(name)}" for name in _FLOWN)] if remote else []
        return ["fly", "--gates", gates, "--seed", SEED, *services, *options]

    return Command(arguments)


def write_frames(count, folder):
    """The first frames of a flight, and their latent samples."""
    import numpy as np

    ticks = []
    trial(4)([lambda tick, *_: ticks.append(tick)])
    decisions = [tick.decision for tick in ticks if tick.decision][:count]
    np.save(folder / "frames.npy", [each.frame.pixels for each in decisions])
    np.save(folder / "latents.npy", [each.latents.values for each in decisions])
    (folder / "model.hash").write_text(decisions[0].latents.model_hash)


def model():
    from epinav.reactive.model import ReactiveModel

    return ReactiveModel()


def trial(gates, rule="commit"):
    from epinav.core.reactive import Rule
    from epinav.runs.fly import fly
    from epinav.runs.fly_setup import FlySetup, local_fly_parts
    from epinav.sim.circle_track import circle_track

    setup = FlySetup(circle_track(1, SEED), model(), Rule(rule), SEED, gates)
    return lambda observers=(): fly(setup, local_fly_parts(setup), observers)


def encode(_, remote=False):
    import numpy as np

    from epinav.core.reactive import Sampling
    from epinav.core.sensors import Frame

    if remote:
        from epinav.client import EncoderClient

        encoder = EncoderClient(address("perception"))
    else:
        from epinav.reactive.encoding import LatentEncoder

        encoder = LatentEncoder(model())
    frames = [Frame(number / 30, number, pixels) for number, pixels in enumerate(np.load("frames.npy"))]
    return lambda: [encoder.encode(frame, Sampling()) for frame in frames]


def plain_passes(_):
    import numpy as np

    from epinav.core.reactive import SAMPLES
    from epinav.reactive.draws import draw
    from epinav.reactive.encoding import LatentEncoder

    encoder, draws = LatentEncoder(model()), draw(SAMPLES, 1, True, np.random.default_rng(SEED))
    batches = np.repeat(np.load("frames.npy")[:, None], SAMPLES, 1)
    return lambda: [encoder.sample(copies, draws) for copies in batches]


def steer(_, rule="commit", remote=False):
    from pathlib import Path

    import numpy as np

    from epinav.core.reactive import LatentSamples, Memory, Rule

    if remote:
        from epinav.client import SteeringClient

        steerer = SteeringClient(address("planner"))
    else:
        from epinav.reactive.steering import Steerer

        steerer = Steerer(model())
    model_hash, chosen = Path("model.hash").read_text(), Rule(rule)
    samples = [LatentSamples(n / 30, n, values, model_hash) for n, values in enumerate(np.load("latents.npy"))]

    def steer_all():
        memory = Memory()
        for latents in samples:
            memory = steerer.steer(latents, memory, chosen).memory

    return steer_all


CASES = [
    Case("`epinav fly`", GATES, fly_command(), {"the published `mi-mode`": fly_command("--rule", "mi-mode")}),
    Case("`epinav fly --remote`", GATES, fly_command(remote=True), {"in process": fly_command()}, needs=_FLOWN),
    Case("`fly`", GATES, trial, {"the published `mi-mode`": partial(trial, rule="mi-mode")}),
    Case("`LatentEncoder.encode`", FRAMES, encode, {"32 plain passes, batched": plain_passes}, write_frames),
    Case("`Steerer.steer`", FRAMES, steer, {"the published `mi-mode`": partial(steer, rule="mi-mode")}, write_frames),
    Case("`Encode` RPC", FRAMES, partial(encode, remote=True), {"in process": encode}, write_frames, ["perception"]),
    Case("`Steer` RPC", FRAMES, partial(steer, remote=True), {"in process": steer}, write_frames, ["planner"]),
]
