from program import ask


def same_route(one, other):
    return ask(f"route {one['zones']}") == ask(f"route {other['zones']}")


def shorter_route(fewer, more):
    return len(ask(f"route {fewer['zones']}")) < len(ask(f"route {more['zones']}"))


RELATIONS = [
    ("order_does_not_matter", same_route, "in-order", "shuffled"),
    ("fewer_zones_fewer_stops", shorter_route, "empty", "in-order"),
]
