"""What a job does around its candidates' gates: generating, keeping track, repairing, ranking."""
