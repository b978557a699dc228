"""Follows test code statement by statement, computing with terms instead of real values.

The result is a `Trace`: each check that the code makes, with the conditions under which it can
fail. This test

    def test_fee():
        for total in (10, 99):
            if is_open():
                assert fee(total) >= 0

leaves two checks, `fee(10) >= 0` and `fee(99) >= 0`, each with the condition `is_open()`. Loops
over known elements are unrolled, both branches of an `if` are followed, and helpers in test code
are followed into. The project's source and libraries are not: a call of those stays a term.

Each module imports only those below it:

    statements      the entry point, `execute`; `if`, loops, `return` and `raise`
    catching        `with` and `try`
    bindings        assignments, imports and definitions
    expressions     `evaluate`, which turns an expression into a term
    calls           what a call does: run a helper, assert, skip or mock
    expecting       blocks that must raise or warn
    functions       functions of test code
    namespaces      classes and instances of test code
    effects         skips, mocks, timeouts and retries
    trace           `Trace`, and `Frame`, which all of them pass around

Python's grammar is recursive: an expression may call a function, whose body holds statements. A
lower module reaches the two entry points through `frame.interpreter`.
"""
