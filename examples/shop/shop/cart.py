from .fees import shipping_fee
from .tax import with_vat

PRICES = {"mug": 1250, "poster": 1999, "sticker": 250}


class Cart:
    def __init__(self) -> None:
        self.quantities: dict[str, int] = {}

    def add(self, product: str, quantity: int = 1) -> None:
        if product not in PRICES:
            raise ValueError(f"no such product: {product}")
        if quantity < 1:
            raise ValueError("quantity must be at least 1")
        if product in self.quantities:
            self.quantities[product] = self.quantities[product] + quantity
        else:
            self.quantities[product] = quantity

    def subtotal(self) -> int:
        total = 0
        for product in self.quantities:
            total += PRICES[product] * self.quantities[product]
        return total

    def total(self, country: str) -> int:
        subtotal = self.subtotal()
        return with_vat(subtotal + shipping_fee(subtotal), country)
