def encode_label(fields: list[str]) -> str:
    return "|".join(field.replace("%", "%25").replace("|", "%7C") for field in fields)


def decode_label(label: str) -> list[str]:
    return [field.replace("%7C", "|").replace("%25", "%") for field in label.split("|")]


def normalize_sku(sku: str) -> str:
    return "-".join(sku.upper().split())
