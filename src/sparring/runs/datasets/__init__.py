"""Recorded games: the array layout, the kinds of file that hold it, and writing it."""
