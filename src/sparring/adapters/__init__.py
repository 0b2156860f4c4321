"""Outside environments as games, and games as outside environments."""
