SYMBOLS = {"EUR": "€", "GBP": "£", "USD": "$"}


def format_price(cents: int, currency: str = "EUR") -> str:
    sign = "-" if cents < 0 else ""
    whole, fraction = divmod(abs(cents), 100)
    return f"{sign}{SYMBOLS[currency]}{whole:,}.{fraction:02d}"


def percent_of(cents: int, percent: int) -> int:
    """Half a cent is rounded up, as on our invoices."""
    return (cents * percent + 50) // 100
