from shop.money import format_price, percent_of


def test_format_price():
    assert format_price(1250) == "€12.50"
    assert format_price(123456, "USD") == "$1,234.56"


def test_refunds_have_a_sign():
    assert format_price(-5, "GBP") == "-£0.05"


def test_percent_of():
    assert percent_of(1000, 19) == 190
    assert percent_of(250, 19) == 48
