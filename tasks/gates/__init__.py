"""The gates, a module or package each."""
