"""Latent samples to a command, with ONNX Runtime."""

import numpy as np

from epinav.core.geometry import Array
from epinav.core.reactive import LATENTS, LatentSamples, Memory, Mode, Rule, Steering
from epinav.models.runtime import onnx_session
from epinav.reactive.agreement import agreement_of
from epinav.reactive.commit import commit
from epinav.reactive.model import ReactiveModel, policy_file
from epinav.reactive.predictive import mi_mode, predictive_of


class Steerer:
    """Keeps no state: the same samples, memory and rule always give the same answer."""

    def __init__(self, model: ReactiveModel) -> None:
        self.model = model
        # The policies are too small to repay the trip to a GPU.
        sessions = {name: onnx_session(model.read(name), allow_cuda=False) for name in set(map(policy_file, Rule))}
        self._sessions = {rule: sessions[policy_file(rule)] for rule in Rule}
        for rule in Rule:  # compiles before any clock starts
            blank = LatentSamples(0.0, 0, np.zeros((rule.sampling.count, LATENTS), np.float32), model.hash)
            self.steer(blank, self.steer(blank, Memory(), rule).memory, rule)

    def steer(self, latents: LatentSamples, memory: Memory, rule: Rule) -> Steering:
        """Raises `InputError` if the samples are malformed, of another model, or not as many as the rule takes."""
        self.model.require_hash(latents.model_hash)
        latents.check(rule.sampling.count)
        memory.check()
        poses, means, sds = self.predict(latents.values, rule)
        predictive, best = predictive_of(means, sds), agreement_of(poses)
        command, mode = predictive.mean, Mode.FOLLOWING
        if rule is Rule.COMMIT:
            command, mode, memory = commit(latents.stamp_s, poses, means, sds, best, memory)
        elif rule is Rule.MI_MODE:
            command = mi_mode(means, sds)
        return Steering(command, mode, predictive, best.doubt, memory)

    def predict(self, latents: Array, rule: Rule = Rule.COMMIT) -> tuple[Array, Array, Array]:
        """Each sample's gate pose, shape (samples, 4), and each policy's means and sds, (policies, samples, 4)."""
        poses, means, sds = self._sessions[rule].run(None, {"latents": latents.astype(np.float32, copy=False)})
        return poses.astype(float), means, sds
