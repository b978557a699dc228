"""Names the field in which two lines differ, and writes a mask for it."""

import re

KEY = re.compile(r"""["']?([A-Za-z_][\w-]*[A-Za-z_]|[A-Za-z_])["']? *[:=] *""")
WORD = re.compile(r"\b([A-Za-z]{2,}) +")
VALUES = (r"[^\s,;]+", r"[^,;\n]+", r".*")


def suggest_mask(one: str, other: str) -> tuple[str, str]:
    """Return the name of the field that differs, or "", and the narrowest mask that hides it."""
    parts_at = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    same = one[: next(parts_at, min(len(one), len(other)))]
    labels = [*KEY.finditer(same)][-1:] + [*WORD.finditer(same)][-1:]
    options = [(m[1], _escape(m[0]) + value) for value in VALUES for m in labels]
    token = re.search(r"\S*$", same)
    start = token.start() if token else 0
    shape = re.sub(r"[0-9A-Fa-f]+", "[0-9A-Fa-f]+", _escape("".join(one[start:].split()[:1])))
    options += [("", f"^{_escape(same[:start])}{value}") for value in (shape, *VALUES)]
    fitting = (
        (name, mask) for name, mask in options if re.sub(mask, "", one) == re.sub(mask, "", other)
    )
    return next(fitting, options[-1])


def _escape(text: str) -> str:
    """A single quote cannot stand in TOML's literal strings, so any character takes its place."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", lambda sign: f"\\{sign[0]}", text).replace("'", ".")
