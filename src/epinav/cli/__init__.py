"""The `epinav` command. Commands import their libraries when they run, so that `--help` is instant."""

import gc
import sys
from typing import Annotated

import typer

from epinav.cli import (
    campaign,
    collect,
    costmap,
    evaluate,
    fly,
    perceive,
    race,
    replay,
    serve,
    train,
    uncertainty,
    up,
    walk,
)
from epinav.core.errors import EpinavError, PluginError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    race.race,
    fly.fly,
    walk.walk,
    costmap.costmap,
    collect.collect,
    train.train,
    evaluate.evaluate,
    perceive.perceive,
    uncertainty.uncertainty,
    replay.replay,
    serve.serve,
    up.up,
    serve.credentials,
):
    app.command()(command)
app.command(context_settings=campaign.SETTINGS)(campaign.campaign)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Robot navigation that knows where its learned perception is wrong."""
    if version:
        from importlib import metadata

        print(metadata.version("epinav"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
    elif context.invoked_subcommand != "serve":  # a server's garbage may hold whole messages
        gc.set_threshold(50_000)  # the usual 700 spends a tenth of start-up looking through the libraries as they load


def main(arguments: list[str] | None = None) -> int:
    """Exit status 2 is bad input, 1 a failure, and 130 an interruption. Each comes with one line."""
    try:
        return int(app(arguments, prog_name="epinav", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except (EpinavError, PluginError) as error:
        message, status = str(error), 2 if isinstance(error, ValueError) else 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        status = 2 if error.filename else 1
    print("epinav:", *message.split(), file=sys.stderr)
    return status
