"""Varies the types and the classes that a test hands to the project.

They are the input of a serialiser, a form or a validator, as much as the values are.
"""

import ast
import copy
from collections.abc import Iterator
from functools import partial
from itertools import islice

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.variants.code import (
    Function,
    SourceFile,
    Unit,
    list_names,
    parse_expression,
    parse_statement,
    substitute,
    write,
)
from patchgate.tasks.analysis.variants.edits import Edit, drop_keywords, vary_literals

MAX_ANNOTATIONS = 4
MAX_CLASSES = 2
IN_QUOTES = 0.3
"""Few changes care whether an annotation is a text, so that edit has a low weight."""
LOOSER_TYPES = (
    *("{typing}Any", "{typing}Optional[{}]", "{typing}Union[{}, bytes]"),
    "{typing}Annotated[{}, 'note']",
)
LISTS_OF_A_TYPE = ("{typing}Tuple[{}, ...]", "{typing}Sequence[{}]")
HOLDS_ITEMS = ("list", "tuple", "set", "frozenset", "sequence", "deque")


def loosen_annotations(unit: Unit) -> Iterator[Series[Edit]]:
    """Where the test gives the project a type, try looser ones and other containers."""
    nodes = (node for statement in unit.node.body for node in ast.walk(statement))
    annotated = (node for node in nodes if isinstance(node, ast.AnnAssign | ast.arg))
    for position, holder in enumerate(islice(annotated, MAX_ANNOTATIONS), 1):
        if (whole := holder.annotation) is None:
            continue
        rewrite = partial(_rewrite_type, unit, holder)
        parts: list[ast.expr] = [whole]
        if isinstance(whole, ast.Subscript):
            [item, *_] = getattr(whole.slice, "elts", None) or [whole.slice]
            parts = [item, whole] if isinstance(whole.slice, ast.Name) else parts
            if write(whole.value).rpartition(".")[2].lower() in HOLDS_ITEMS:
                yield Series(1 / position, [rewrite(whole, form, item) for form in LISTS_OF_A_TYPE])
        looser = [rewrite(part, form, part) for form in LOOSER_TYPES for part in parts]
        yield Series(1 / position, looser)
        postponed = _rewrite_type(unit, holder, whole, "{}", ast.Constant(write(whole)))
        yield Series(IN_QUOTES / position, [postponed._replace(is_look_alike=True)])


def _rewrite_type(unit: Unit, holder: ast.AST, old: ast.expr, form: str, inner: ast.expr) -> Edit:
    shown = parse_expression(form.format(write(inner), typing=""))
    run = parse_expression(form.format(write(inner), typing="__import__('typing')."))
    return Edit(write(substitute(holder, {old: shown})), unit, {old: run})


def vary_classes(test: Unit, file: SourceFile, hints: Hints) -> Iterator[Series[Edit]]:
    """Have the test define an edited copy of each class that it takes from the top of its file."""
    classes = (node for node in file.tree.body if isinstance(node, ast.ClassDef))
    used = (node for node in classes if node.name in test.names and node.name not in test.classes)
    for declared in islice(used, MAX_CLASSES):
        yield Series(1, [_define_in_test(test, file, declared, _inherit(test, declared))])
        # The edits are listed for a function that holds nothing but the class's fields.
        holder = copy.copy(test.node)
        holder.body = [one for one in declared.body if not isinstance(one, Function)]
        holder.decorator_list = declared.decorator_list
        fields = Unit(test.path, test.classes, holder)
        dropped = Series(1, drop_keywords(fields))
        for series in (*vary_literals(fields, hints), *loosen_annotations(fields), dropped):
            yield series.convert(partial(_define_in_test, test, file, declared))


def inherit_local_classes(test: Unit) -> Series[Edit]:
    classes = (node for node in test.node.body if isinstance(node, ast.ClassDef))
    edits = ((one, _inherit(test, one)) for one in islice(classes, MAX_CLASSES))
    return Series(1, [edit._replace(shown=f"{edit.shown} in {one.name}") for one, edit in edits])


def _inherit(test: Unit, declared: ast.ClassDef) -> Edit:
    """Put an empty subclass in its place. Code that reads only a class's own body misses it all."""
    heir = parse_statement(f"class {declared.name}({declared.name}): pass")
    return Edit("every member inherited", test, {declared: [declared, heir]})


def _define_in_test(test: Unit, file: SourceFile, declared: ast.ClassDef, edit: Edit) -> Edit:
    """The instances that the file makes, and that the test uses, are made again too."""
    instances = [
        substitute(statement, {})
        for statement in file.tree.body
        if isinstance(statement, ast.Assign) and declared.name in list_names(statement.value)
        if list_names(statement.targets[0]) <= test.names
    ]
    first = test.node.body[0]
    edited = substitute(ast.Module([declared], []), edit.replacements).body
    body: list[ast.AST] = [*edited, *instances, first]
    shown = f"{edit.shown} in {declared.name}"
    return Edit(shown, test, {first: body}, is_look_alike=edit.is_look_alike)
