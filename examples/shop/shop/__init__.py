"""Prices, fees and carts for a small web shop. Amounts are whole cents."""
