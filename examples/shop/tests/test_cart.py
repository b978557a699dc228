import pytest
from shop.cart import Cart


def test_adding_a_product_twice_adds_up():
    cart = Cart()
    cart.add("mug")
    cart.add("mug", 2)
    cart.add("sticker")
    assert cart.subtotal() == 4000


def test_total_includes_shipping_and_vat():
    cart = Cart()
    cart.add("mug")
    assert cart.total("FR") == 2094


@pytest.mark.parametrize(("product", "quantity"), [("piano", 1), ("mug", 0)])
def test_bad_orders_are_refused(product, quantity):
    with pytest.raises(ValueError):
        Cart().add(product, quantity)
