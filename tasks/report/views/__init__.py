"""A report as files for people and for CI. Text from a patch stays text in each of them."""
