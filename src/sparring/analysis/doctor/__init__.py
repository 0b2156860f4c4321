"""Why training failed, and what is wrong with a game before it is trained on."""
