"""Reads `SKU,QUANTITY` lines, and prints a quote for each."""

import sys
import time

from .quotes import quote

if __name__ == "__main__":
    for line in sys.stdin:
        sku, _, quantity = line.strip().partition(",")
        try:
            print(f"{sku}: {quote(sku, int(quantity))}")
        except (KeyError, ValueError):
            print(f"{sku}: no quote")
    print(f"printed at {time.time()}")
