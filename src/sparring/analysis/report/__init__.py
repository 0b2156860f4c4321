"""A report on a folder of runs. It reads their configs and metrics, and opens no game."""
