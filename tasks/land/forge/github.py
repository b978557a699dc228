"""GitHub's REST API, whose git database takes any change as one commit."""

import base64
from urllib.parse import quote

from patchgate.core.patch.tree import INDEX_MODES, File
from patchgate.tasks.land.forge.interface import ForgeChange, Pull
from patchgate.tasks.land.forge.rest import Rest


class GitHub(Rest):
    def require_writable(self, change: ForgeChange) -> None:
        self.get("")

    def pull(self, branch: str, into: str) -> Pull | None:
        found = self.get("pulls", head=f"{self.remote.owner}:{branch}", base=into, state="all")
        return next((Pull.read(one) for one in found if one["head"]["ref"] == branch), None)

    def create_branch(self, branch: str, change: ForgeChange) -> None:
        self.send("POST", "git/refs", ref=f"refs/heads/{branch}", sha=change.base)

    def commit(self, branch: str, change: ForgeChange, message: str) -> None:
        entries = [
            {
                "path": path,
                "type": "blob",
                "mode": INDEX_MODES[file.mode],
                "sha": new and self._create_blob(new),
            }
            for path, (old, new) in change.edits.items()
            if (file := new or old)
        ]
        base_tree = self.get(f"git/commits/{change.base}")["tree"]["sha"]
        tree = self.send("POST", "git/trees", base_tree=base_tree, tree=entries)["sha"]
        made = self.send("POST", "git/commits", message=message, tree=tree, parents=[change.base])
        self.send("PATCH", f"git/refs/heads/{quote(branch)}", sha=made["sha"], force=False)

    def _create_blob(self, file: File) -> str:
        content = base64.b64encode(file.data).decode()
        return self.send("POST", "git/blobs", content=content, encoding="base64")["sha"]
