"""Stream Isaac Lab's Go2 on rough terrain to epinav's sim bridge, and let `epinav walk --sim isaac://` drive it.

Run it with Isaac Lab's Python, version 2 or 3. docs/isaac.md has the steps.
"""

import argparse
import copy
import time
from contextlib import closing

import isaaclab.app

IS_LAB_3 = hasattr(isaaclab.app, "launch_simulation")
TASK = "Isaac-Velocity-Rough-UnitreeGo2" if IS_LAB_3 else "Isaac-Velocity-Rough-Unitree-Go2-v0"


def configure(args):
    import isaaclab_tasks  # noqa: F401 (it registers the tasks)
    from isaaclab.sensors import CameraCfg
    from isaaclab.sim import PinholeCameraCfg
    from isaaclab_tasks.utils import parse_env_cfg

    cfg = parse_env_cfg(TASK, device=args.device or "cuda:0", num_envs=args.envs)
    cfg.episode_length_s = 20.0 if args.wander else 3600.0
    cfg.events.push_robot = None
    cfg.commands.base_velocity.rel_standing_envs = 0.0 if args.wander else 1.0

    # The policy keeps the scanner that it was trained with. The planner gets one that sees 4.5 m ahead.
    scanner = cfg.scene.map_scanner = copy.deepcopy(cfg.scene.height_scanner)
    scanner.pattern_cfg.size, scanner.pattern_cfg.resolution = (6.0, 4.0), 0.05
    scanner.offset.pos, scanner.update_period = (1.5, 0.0, 20.0), 0.1
    if args.camera:
        cfg.scene.camera = CameraCfg(
            prim_path="{ENV_REGEX_NS}/Robot/base/front_camera",
            offset=CameraCfg.OffsetCfg(pos=(0.33, 0.0, 0.05), convention="world"),
            spawn=PinholeCameraCfg(),
            data_types=["rgb", "distance_to_image_plane"],
            width=640,
            height=480,
        )
    return cfg


def run(cfg, args):
    import gymnasium
    import torch

    from epinav.client import IsaacLabPublisher

    sensors = {"scanner": "map_scanner", "camera": "camera" if args.camera else None}
    with (
        closing(gymnasium.make(TASK, cfg=cfg)) as env,
        IsaacLabPublisher(env, args.bridge, args.credentials, **sensors) as publisher,
        torch.inference_mode(),
    ):
        policy = torch.jit.load(args.policy, map_location=env.unwrapped.device).eval()
        observations, _ = env.reset()
        while True:
            due_s = time.monotonic() + env.unwrapped.step_dt
            observations, *_ = env.step(policy(observations["policy"]))
            publisher.step()
            if not args.wander:  # a walk is planned on the wall clock
                time.sleep(max(due_s - time.monotonic(), 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", required=True, help="The exported/policy.pt that RSL-RL's play script writes.")
    parser.add_argument("--bridge", default="127.0.0.1:7455")
    parser.add_argument("--credentials", help="For a bridge behind TLS.")
    parser.add_argument("--envs", type=int, default=1)
    parser.add_argument("--camera", action="store_true", help="Also stream colour and depth.")
    parser.add_argument("--wander", action="store_true", help="Follow random commands, for epinav collect.")
    if IS_LAB_3:
        isaaclab.app.add_launcher_args(parser)
        args = parser.parse_args()
        with isaaclab.app.launch_simulation(cfg := configure(args), args):
            run(cfg, args)
    else:
        isaaclab.app.AppLauncher.add_app_launcher_args(parser)
        args = parser.parse_args()
        args.enable_cameras = args.camera
        with closing(isaaclab.app.AppLauncher(args).app):  # Isaac Lab 2 can be imported only once this runs
            run(configure(args), args)


if __name__ == "__main__":
    main()
