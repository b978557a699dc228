"""Loads one oracle and answers one request about it."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import traceback
import warnings
from typing import Any

from ...protocol.oracles import OracleQuestion, OracleReply
from .. import django_setup
from ..replay.feedback import Feedback
from ..replay.loading import Loader
from .invariants import Invariants
from .loading import OracleMistake, load_oracle
from .relations import check_relations


def main(folder: str) -> None:
    with open(os.path.join(folder, "request")) as file:
        root, question = json.load(file)
    warnings.simplefilter("ignore")
    sys.argv[1:] = []
    tempfile.tempdir = tempfile.mkdtemp(dir=folder)
    os.chdir(root)
    reply = json.dumps(_answer(root, question))
    with open(os.path.join(folder, "reply"), "w") as file:
        file.write(reply)
    os._exit(0)


def _answer(root: str, question: OracleQuestion) -> OracleReply:
    path = question["path"]
    feedback, loader = Feedback(), Loader(root, dict(question.get("traced", {})))
    django_setup.set_up()
    try:
        module = path and load_oracle(root, path)
    except BaseException as error:
        return {"unloadable": _describe_failure(error, os.path.join(root, path or ""), root)}
    try:
        if "catalogs" in question:
            answer = check_relations(module, question)
        else:
            answer = Invariants(root, question, feedback).check(module)
    except OracleMistake as mistake:
        return {"mistake": mistake.args}
    loaded = {name: loader.proof(name) for name in question["modules"].values()}
    return {**answer, "tracepoints": loader.tracepoints, "loaded": loaded}


def _describe_failure(error: BaseException, place: str, root: str) -> dict[str, Any]:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == place]
    if isinstance(error, SyntaxError) and error.filename == place:
        lines.append(error.lineno)
    text = f"{type(error).__name__}: {error}".replace(f"{root}/", "")
    return {"line": lines[-1] if lines else None, "error": text[:400]}


if __name__ == "__main__":
    main(sys.argv[1])
