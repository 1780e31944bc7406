"""Run `epinav` in this process."""

from epinav.cli import main


def run(capsys, *arguments):
    """What a command that must succeed prints."""
    status = main([str(argument) for argument in arguments])
    printed = capsys.readouterr()
    assert status == 0, printed.err
    return printed.out


def refusal(capsys, *arguments):
    """The one line with which a command refuses its input."""
    assert main([str(argument) for argument in arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line
