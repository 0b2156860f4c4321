"""The `sparring` command: argument parsing and display, over `api`."""

import time

STARTED = time.monotonic()


def main(arguments: list[str] | None = None) -> None:
    """A user's mistake exits 2 with one message, and an interrupted command exits 130."""
    import cyclopts

    from sparring.cli.commands import app
    from sparring.cli.display import complain
    from sparring.core.errors import SparringError

    try:
        app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
    except (SparringError, cyclopts.CycloptsError) as error:
        complain(f"Error: {error}")
        raise SystemExit(2) from None
    except KeyboardInterrupt as interruption:
        complain(str(interruption) or "Stopped.")
        raise SystemExit(130) from None
