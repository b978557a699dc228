"""The baseline: what is known of one base in one environment, computed once and shared."""
