import pytest
from shop.tax import with_vat


def test_germany():
    assert with_vat(1000, "DE") == 1190


def test_ireland():
    assert with_vat(2000, "IE") == 2460


def test_unknown_country():
    with pytest.raises(ValueError, match="do not ship"):
        with_vat(300, "XX")
