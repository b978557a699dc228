"""Symbolic values, called terms, and the claims that assertions make about them.

A term is an expression in which each variable has been replaced by what it stands for. After
`total = 2 * 5`, the expression `shop.fee(total)` is this term:

    Term("call", parts=[Term("own", "fee"), Term("constant", "10")])

A claim relates two terms: `assert 5 == fee(total)` is `Claim("==", <fee(10)>, <5>)`.

`terms` defines terms. `folding`, `text`, `paths` and `logic` simplify them, so that different
spellings become equal. `claims` reads `assert` statements, `forms` reads calls such as
`assertEqual`, and `wording` turns a term back into text. Nothing here looks at a syntax tree.
"""
