"""The commands. Their docstrings are the help text, but for the options that they share."""

from cyclopts import App, Parameter

from sparring.cli.commands import (
    catalogue,
    diagnosing,
    evaluating,
    exporting,
    imitating,
    reporting,
    studying,
    training,
    watching,
)

app = App(
    name="sparring",
    help="Train game-playing agents, alone or in teams.",
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
)
app.command(training.train)
app.command(training.resume)
app.command(evaluating.evaluate, name="eval")
app.command(evaluating.tournament)
app.command(imitating.record)
app.command(imitating.clone)
app.command(watching.watch)
app.command(diagnosing.doctor)
app.command(diagnosing.check)
app.command(studying.study)
app.command(studying.sweep)
app.command(reporting.report)
app.command(exporting.export)
app.command(catalogue.catalogue, name="list")
