"""Outside environments that are written in JAX, and so are compiled with the learner."""
