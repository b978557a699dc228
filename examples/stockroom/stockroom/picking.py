def pick_route(shelves: list[str]) -> list[str]:
    """Each shelf once, in the order of the aisles."""
    return sorted(dict.fromkeys(shelves))
