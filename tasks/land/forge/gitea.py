"""Gitea's REST API, which writes contents but not modes."""

import base64
from urllib.parse import quote

from patchgate.core.patch.tree import compute_blob_id
from patchgate.tasks.land.forge.interface import FileEdit, ForgeChange, Pull, unwritable_error
from patchgate.tasks.land.forge.rest import Rest


class Gitea(Rest):
    def require_writable(self, change: ForgeChange) -> None:
        for path, (old, new) in change.edits.items():
            if new and (new.mode == "link" or new.mode != (old.mode if old else "file")):
                raise unwritable_error(
                    "Gitea's API", f"write a link or set a mode, as {path} needs"
                )
            if not (old and new) and any(other.startswith(f"{path}/") for other in change.edits):
                raise unwritable_error(
                    "Gitea's API", f"swap the file {path} and a folder of that name"
                )
        self.get("")

    def pull(self, branch: str, into: str) -> Pull | None:
        found = self.get(f"pulls/{quote(into, safe='')}/{quote(branch)}", absent=(404,))
        return found and Pull.read(found)

    def create_branch(self, branch: str, change: ForgeChange) -> None:
        self.send("POST", "branches", new_branch_name=branch, old_ref_name=change.base)

    def commit(self, branch: str, change: ForgeChange, message: str) -> None:
        files = [_describe_operation(path, edit) for path, edit in change.edits.items()]
        self.send("POST", "contents", branch=branch, message=message, files=files)


def _describe_operation(path: str, edit: FileEdit) -> dict[str, str]:
    old, new = edit
    fields = {"path": path, "operation": "delete" if not new else "update" if old else "create"}
    if old:
        fields["sha"] = compute_blob_id(old.data)
    if new:
        fields["content"] = base64.b64encode(new.data).decode()
    return fields
