from .labels import normalize_sku

PRICES = {"BOLT-M6": 12, "NUT-M6": 5}
BULK = 100


def quote(sku: str, quantity: int) -> int:
    """In cents, with a tenth off from 100 pieces."""
    total = PRICES[normalize_sku(sku)] * quantity
    return total - total // 10 if quantity >= BULK else total
