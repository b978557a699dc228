from stockroom.picking import pick_route

from patchgate.oracles import Relation


def same_route(one, other):
    return pick_route(**one) == pick_route(**other)


def shorter_route(fewer, more):
    return len(pick_route(**fewer)) < len(pick_route(**more))


RELATIONS = [
    Relation("order_does_not_matter", same_route, "in-order", "shuffled"),
    Relation("fewer_shelves_fewer_stops", shorter_route, "empty", "in-order"),
]
