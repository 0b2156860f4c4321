"""The commands. Their docstrings are the help text."""

from cyclopts import App, Parameter

from sparring.cli.commands import catalogue, evaluating, imitating, training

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
app.command("sparring.cli.commands.watching:watch", name="watch")
app.command("sparring.cli.commands.diagnosing:doctor", name="doctor")
app.command("sparring.cli.commands.diagnosing:check", name="check")
app.command("sparring.cli.commands.studying:study", name="study")
app.command("sparring.cli.commands.studying:sweep", name="sweep")
app.command("sparring.cli.commands.reporting:report", name="report")
app.command("sparring.cli.commands.exporting:export", name="export")
app.command(catalogue.catalogue, name="list")
