"""A callback of your own: print each round, and stop once training episodes last 100 steps.

sparring train gym:CartPole-v1 --set run.callback=examples/extending/callback.py:long_enough
"""


def long_enough(report):
    """A true result ends the training. The run is then tested and saved as usual."""
    lengths = report.episodes.length
    print(
        f"round {report.rounds}: {len(lengths)} episodes, entropy {report.metrics['entropy']:.2f}"
    )
    return len(lengths) > 0 and lengths.mean() >= 100
