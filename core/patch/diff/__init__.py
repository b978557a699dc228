"""Reads patch files as they really arrive, repairs them where needed, and lets git apply them.

Start at `reader.py`. The other files, in the order in which a patch meets them:

    envelope.py    undoes what happened to the whole file: UTF-16, CRLF, mail encodings
    parser.py      finds each file's section among the prose (with hunks.py and names.py)
    sizes.py       refuses a patch that would unpack to too much
    git_apply.py   runs `git apply` in a scratch index
    repair.py      rewrites a patch that git refused (with placement.py)
    changes.py     checks the paths of the result
"""

from patchgate.core.patch.diff.changes import patch_from_changes
from patchgate.core.patch.diff.reader import read_patch

__all__ = ["patch_from_changes", "read_patch"]
