"""What the tests share: small environments, the list of learners, and ways to look at runs."""
