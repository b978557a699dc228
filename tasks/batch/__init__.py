"""The steps of a job that has several candidates."""
