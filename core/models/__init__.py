"""The records that are stored and reported: evidence, reports, calibrations and evals."""
