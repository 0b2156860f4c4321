"""Many runs: grids and sweeps, on this machine or on a Ray cluster."""
