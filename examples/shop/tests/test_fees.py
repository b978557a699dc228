from shop.fees import gift_wrap_fee, shipping_fee


def test_small_orders_pay_for_shipping():
    assert shipping_fee(1200) == 495


def test_large_orders_ship_free():
    assert shipping_fee(9000) == 0


def test_gift_wrap_is_capped():
    assert gift_wrap_fee(2) == 300
    assert gift_wrap_fee(9) == 600
