def shipping_fee(total: int) -> int:
    if total > 5000:
        return 0
    return 495


def gift_wrap_fee(items: int) -> int:
    """We charge for the first four items only."""
    return min(items, 4) * 150
