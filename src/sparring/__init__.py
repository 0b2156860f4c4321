"""Train game-playing agents, alone or in teams."""
