"""What `race`, `fly` and `walk` share. Each declares only the options that decide its run, in a function that makes
its setup. From that function come both the command and a campaign's reading of the same options.
"""

import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from epinav.cli.common import JsonOption, OverwriteOption, print_run, progress, stop_on_signal
from epinav.cli.remote import LEVEL, CredentialsOption, RemoteOption, ServiceOption, quiet_grpc
from epinav.core.errors import EpinavError, InputError, UnavailableError
from epinav.formats.output_folder import dated_folder, require_free, writing_to

if TYPE_CHECKING:
    from epinav.core.track import Track
    from epinav.runs.services import Services

Value = TypeVar("Value")
MakeSetup = Callable[..., Any]
"""Takes `Sources`, and then options."""


@dataclass(frozen=True)
class Sources:
    """Where a setup's inputs come from."""

    services: "Services | None" = None
    _read: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, read: Callable[..., Value], *arguments: Hashable) -> Value:
        """A campaign's runs share one reading of each file."""
        if (read, arguments) not in self._read:
            self._read[read, arguments] = read(*arguments)
        value: Value = self._read[read, arguments]
        return value

    def level_track(self, sim: str) -> "Track":
        from epinav.core.sim_address import BUILTIN, AirSimAddress

        if sim == BUILTIN:
            raise InputError(
                f"--track {LEVEL} needs --sim airsim://HOST:PORT; for a file of that name, write ./{LEVEL}"
            )
        address = AirSimAddress.parse(sim)
        if self.services is None:
            from epinav.sim.airsim.level import level_track

            return level_track(address)
        from epinav.client.sim_bridge import LevelClient

        with _advising(), LevelClient(*self.services.of("sim_bridge"), address.timeout) as bridge:
            return bridge.track(sim)


def run_command(
    kind: str, make_setup: MakeSetup, remark: Callable[[Any, Any], None] = lambda *_: None
) -> Callable[..., None]:
    """The command for one run. `remark` is given the setup and the summary."""

    def command(
        remote: RemoteOption = False,
        service: ServiceOption = None,
        credentials: CredentialsOption = None,
        out: Annotated[
            Path | None, typer.Option(metavar="DIR", help=f"The run folder. [default: runs/{kind}-DATE-TIME]")
        ] = None,
        overwrite: OverwriteOption = False,
        as_json: JsonOption = False,
        **options: object,
    ) -> None:
        if out is not None:
            require_free(out, overwrite)
        services = _services(remote, service, credentials)
        setup = make_setup(Sources(services), **options)
        from epinav.reports.running import ready

        with progress() as show, ExitStack() as stack:
            show("Warming up; the first run compiles for up to a minute", 0)
            with _advising():
                run_into = stack.enter_context(ready(setup, services))
            out = out or dated_folder(Path("runs"), kind)
            with stop_on_signal() as stop, writing_to(out, overwrite) as folder:
                summary = run_into(folder, stop, show)
        remark(setup, summary)
        print_run(summary, out, as_json, summary.was_judged)

    command.__name__, command.__doc__ = kind, make_setup.__doc__
    return _declaring(command, [*_parameters(make_setup)[1:], *_parameters(command)[:-1]])


def setup_parser(make_setup: MakeSetup, sources: Sources) -> Any:
    """A parser of the same options, whose `main` returns the setup."""
    app = typer.Typer(add_completion=False)
    parse = _declaring(lambda **options: make_setup(sources, **options), _parameters(make_setup)[1:])
    app.command("setup", add_help_option=False)(parse)
    return typer.main.get_command(app)


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _declaring(function: Callable[..., Value], options: Sequence[inspect.Parameter]) -> Callable[..., Value]:
    """Typer finds a command's options in its signature and its annotations."""
    function.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    function.__annotations__ = {option.name: option.annotation for option in options}
    return function


def _services(remote: bool, addresses: list[str] | None, credentials: Path | None) -> "Services | None":
    if (addresses or credentials) and not remote:
        raise InputError("--service and --credentials go with --remote")
    quiet_grpc()
    if not remote:
        return None
    from epinav.runs.services import Services

    return Services.parse(addresses or [], credentials)


@contextmanager
def _advising() -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        advice = "Start the services with epinav up, or make services"
        if "AirSim at" in str(error):
            advice = "Start AirSim, or its stand-in with epinav serve airsim"
        elif "has connected" in str(error) or "has sent nothing" in str(error):
            advice = "Start the simulator's publisher"
        raise EpinavError(f"{error}. {advice}") from None
