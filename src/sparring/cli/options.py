"""What the commands' signatures share."""

from typing import Annotated, Any

from cyclopts import Parameter

Settings = Annotated[list[str] | None, Parameter(json_list=False)]


def passed(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that a command was given, for the function of the same name."""
    return {
        name: value for name, value in arguments.items() if name != "json" and value is not None
    }
