"""What the commands' signatures share."""

from typing import Annotated, Any

from cyclopts import Parameter

Settings = Annotated[list[str] | None, Parameter(json_list=False)]
PlaySettings = Annotated[
    Settings, Parameter(help="One game, reward or eval setting, as KEY=VALUE. Repeat it for more.")
]
Json = Annotated[bool, Parameter(help="Print the result as one JSON object.")]
Sample = Annotated[bool | None, Parameter(help="Sample actions rather than take the likeliest.")]
Against = Annotated[str | None, Parameter(help="The player of the other side.")]


def passed(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that a command was given, for the function of the same name."""
    return {
        name: value for name, value in arguments.items() if name != "json" and value is not None
    }
