from .money import percent_of

VAT_PERCENT = {"DE": 19, "FR": 20, "IE": 23}


def with_vat(net: int, country: str) -> int:
    if country not in VAT_PERCENT:
        raise ValueError(f"we do not ship to {country}")
    return net + percent_of(net, VAT_PERCENT[country])
