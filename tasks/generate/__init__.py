"""Where a batch's candidates come from. `interface.py` says what a generator is."""
