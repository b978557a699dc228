"""How often a failure or a difference must come back before the patch is blamed for it."""

# What fails at one rate on both sides passes the base's first run and three reruns, and fails all
# four of the candidate's, at most one time in 256.
FIRST_ROUNDS = 3
# Seven failures in twenty against none in twenty has p < 0.005 by Fisher's exact test.
SERIES_ROUNDS = 20
FAILURES_TO_BLAME = 7
