"""The first stage: the base, the patches and the options go into the store as a job."""
