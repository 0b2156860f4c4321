"""Playing games in bulk: collectors, evaluation and the round loop."""
