"""Inputs that a model proposes, for a person to review. Only plain JSON is taken from its reply."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.project.probes import read_catalogs
from patchgate.core.user_files.mistakes import find_nearest
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.entries import parse_invariants
from patchgate.tasks.gates.invariants.registered import load_base_registry
from patchgate.tasks.generate.context import format_fenced
from patchgate.tasks.services.chat import ask

MAX_FUNCTIONS = 8
MAX_INPUTS = 12
MAX_SOURCE_LENGTH = 8000
MAX_INPUT_LENGTH = 2000
OPENING = (
    f"Propose up to {MAX_INPUTS} varied inputs for this Python function, edge cases among them."
)
FOR_PROBES = 'Answer with JSON only: {"inputs": [{"PARAMETER": VALUE, ...}, ...]}.'
FOR_SAMPLES = (
    'Answer with JSON only: {"inputs": [VALUE, ...]}, each a value for its first argument.'
)


class Proposals(NamedTuple):
    document: dict[str, list[Any]]
    notes: list[str]
    tokens: int


def propose(context: GateContext, model: str, functions: Sequence[str]) -> Proposals:
    document: dict[str, list[Any]] = {"probes": [], "samples": []}
    notes, tokens = [], 0
    subjects = [(symbol, None) for symbol in _choose_functions(context, functions)]
    for symbol, entry in subjects + ([] if functions else list(_list_registered(context))):
        lines = context.base.tree.text(symbol.path).split("\n")[symbol.line - 1 : symbol.end]
        source = format_fenced(symbol.path, "\n".join(lines)[:MAX_SOURCE_LENGTH])
        question = f"{source}\n\n{OPENING} {FOR_SAMPLES if entry else FOR_PROBES}"
        reply = ask(model, [{"role": "user", "content": question}])
        tokens += (reply.input_tokens or 0) + (reply.output_tokens or 0)
        offered = [] if reply.flaw else _parse_inputs(reply.text)
        kept = offered if entry else _keep_fitting(context, symbol, offered)
        said = (
            reply.flaw.cause if reply.flaw else f"{len(kept)} of {len(offered)} inputs are usable"
        )
        notes.append(f"{entry or symbol.key}: {said}")
        if kept and entry:
            document["samples"].append({"name": entry, "samples": kept})
        elif kept:
            probes = [
                {"id": f"{symbol.name}-proposed-{number}", "params": params}
                for number, params in enumerate(kept, 1)
            ]
            catalog = {"module": symbol.module, "function": symbol.name, "probes": probes}
            document["probes"].append(catalog)
    if not any(document.values()):
        cause = (
            f"Nothing usable was proposed. {'; '.join(notes) or 'No public function was found.'}"
        )
        raise CannotJudge("no-proposals", cause, "Try another model, or another --function.")
    return Proposals(document, notes, tokens)


def _choose_functions(context: GateContext, named: Sequence[str]) -> list[Symbol]:
    """Choose the named functions, else those that have probes, else the longest public ones."""
    project, path = get_base_project(context), context.settings.files.probes
    functions = {s.key: s for s in project.symbols() if s.kind == "function" and not s.owner}
    public = {":".join(name): s for s in functions.values() if (name := project.public_name(s))}
    known = functions | public
    for name in named:
        if name not in known:
            match = find_nearest(name, known)
            remedy = f"Did you mean {match}?" if match else "Write it as module:function."
            raise UsageError("unknown-function", f"The base has no function {name}.", remedy)
    catalogs = read_catalogs(path, context.oracles[path].data) if path in context.oracles else []
    chosen = [known[key] for key in named or [c.key for c in catalogs] if key in known]
    return chosen or sorted(public.values(), key=lambda s: s.line - s.end)[:MAX_FUNCTIONS]


def _list_registered(context: GateContext) -> Iterator[tuple[Symbol, str]]:
    if context.settings.files.invariants in context.oracles:
        for entry in parse_invariants(load_base_registry(context)).values():
            if symbol := get_base_project(context).find(next(iter(entry.functions), "")):
                yield symbol, entry.name


def _parse_inputs(reply: str) -> list[Any]:
    """Return the inputs in the first JSON that holds any, since models wrap theirs in prose."""
    for start in re.finditer(r"[\[{]", reply[:20_000]):
        try:
            found = json.JSONDecoder().raw_decode(reply, start.start())[0]
            listed = found.get("inputs") if isinstance(found, dict) else found
            if isinstance(listed, list) and listed:
                texts = dict.fromkeys(json.dumps(one, allow_nan=False) for one in listed)
                return [json.loads(text) for text in texts if len(text) <= MAX_INPUT_LENGTH][
                    :MAX_INPUTS
                ]
        except (ValueError, RecursionError):
            continue
    return []


def _keep_fitting(context: GateContext, symbol: Symbol, offered: list[Any]) -> list[dict[str, Any]]:
    """Keep the inputs whose keys fit the function's parameters."""
    sources = {symbol.path: context.base.tree[symbol.path].data}
    tree = parse_sources(context.base.read, sources)[symbol.path]
    found: list[Any] = [n for n in ast.walk(tree or ast.Pass()) if hasattr(n, "decorator_list")]
    given = min(
        (node for node in found if node.name == symbol.name and hasattr(node, "args")),
        key=lambda node: abs(symbol.end - node.body[-1].lineno),
    ).args
    positional = [parameter.arg for parameter in (*given.posonlyargs, *given.args)]
    named = {p.arg: default for p, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)}
    needed = {*positional[: len(positional) - len(given.defaults)]}
    needed |= {name for name, default in named.items() if default is None}
    return [
        params
        for params in offered
        if isinstance(params, dict) and needed <= params.keys()
        if given.kwarg or params.keys() <= {*positional, *named}
    ]
