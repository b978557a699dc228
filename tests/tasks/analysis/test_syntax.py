import ast
import json

from patchgate.containers.guest import syntax
from patchgate.tasks.analysis.syntax import parse_sources


def read(request):
    return json.loads(json.dumps(syntax.parse(request.sources)))


def test_a_tree_survives_the_trip_with_every_kind_of_constant():
    source = (
        "from .. import a\nglobal b\n"
        "x = {**y, 1: (1e999, 2j, b'\\xff', '\\udc80', ..., None, True, f'{z!r:>3}')}\n"
    )

    tree = parse_sources(read, {"a.py": source.encode()})["a.py"]

    assert ast.dump(tree) == ast.dump(ast.parse(source))
    assert [node.lineno for node in tree.body] == [1, 2, 3]


def test_encodings_are_pythons_own_and_a_broken_file_is_none():
    trees = parse_sources(
        read,
        {
            "bom": "\ufeff'é'\r\n".encode(),
            "cookie": "# coding: latin-1\n'é'".encode("latin-1"),
            "broken": b"def (",
            "binary": b"\x00\xff",
        },
    )

    assert [tree and ast.unparse(tree.body[0].value) for tree in trees.values()] == [
        "'é'",
        "'é'",
        None,
        None,
    ]


def test_nesting_deeper_than_json_allows_is_rebuilt():
    tree = parse_sources(read, {"a.py": b"+".join([b"x"] * 1500)})["a.py"]

    assert sum(isinstance(node, ast.BinOp) for node in ast.walk(tree)) == 1499


def test_a_node_newer_than_the_host_keeps_its_children():
    flat = [
        ["Module", 0, {"body": [1], "type_ignores": []}],
        ["FromTheFuture", 1, {"value": 2}],
        ["Name", 1, {"id": "inner"}],
    ]

    tree = parse_sources(lambda *_, **__: [flat], {"a.py": b""})["a.py"]

    assert [type(node).__name__ for node in ast.walk(tree)] == ["Module", "FromTheFuture", "Name"]
