"""What is stored and how it is read: configs, run folders, checkpoints and policy files."""
