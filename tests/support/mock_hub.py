"""The few routes of the Hugging Face Hub that reading and pushing need."""

import base64
import hashlib
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import unquote, urlparse

from support.servers import Handler, serving

COMMIT = "ab" * 20


@dataclass
class Repository:
    files: dict = field(default_factory=dict)
    private: bool = False
    gate: int = 0
    hardware: str | None = None
    proposed: dict = field(default_factory=dict)
    """The files of open pull requests."""


@contextmanager
def mock_hub(repositories):
    """Serve a dict of repositories by id, which uploads change in place. Yields the environment that points at it."""

    class Hub(Handler):
        def do_GET(self):
            path = unquote(urlparse(self.path).path)
            # A model's files are served without its kind in the path.
            path = re.sub(r"^(?=/[^/]+/[^/]+/resolve/)", "/models", path)
            found = re.fullmatch(
                r"(?:/api)?/(?:datasets|spaces|models)/([^/]+/[^/]+)(?:/([^/]+)(?:/[^/]+(?:/(.*))?)?)?", path
            )
            payload = self.body()
            if path == "/api/validate-yaml":
                return self.reply(200, {})
            if path == "/api/repos/create":
                return self.create(json.loads(payload))
            if not found or found[1] not in repositories:
                return self.reply(404, {"error": "not found"}, X_Error_Code="RepoNotFound")
            name, route, file = found.groups()
            repository = repositories[name]
            if repository.gate and route in ("auth-check", "resolve"):
                return self.reply(repository.gate, {"error": "gated"}, X_Error_Code="GatedRepo")
            if route in (None, "revision", "auth-check"):
                siblings = [{"rfilename": path} for path in repository.files]
                return self.reply(200, {"id": name, "sha": COMMIT, "private": repository.private, "siblings": siblings})
            return getattr(self, route.replace("-", "_"))(repository, file or "", payload)

        do_POST = do_HEAD = do_GET

        def create(self, request):
            name = f"{request['organization']}/{request['name']}"
            private = request.get("private") or request.get("visibility") == "private"
            status = 409 if name in repositories else 200
            repositories.setdefault(name, Repository(private=private, hardware=request.get("hardware")))
            self.reply(status, {"url": f"{address}/{request['type']}s/{name}"})

        def entries(self, repository):
            files = [
                {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
                for path, content in repository.files.items()
            ]
            folders = {path.rpartition("/")[0] for path in repository.files} - {""}
            return files + [{"type": "directory", "path": path, "oid": COMMIT} for path in folders]

        def tree(self, repository, folder, _):
            deep = "recursive=true" in self.path.lower()
            inside = [entry for entry in self.entries(repository) if entry["path"].startswith(folder)]
            self.reply(200, [entry for entry in inside if deep or entry["path"].rpartition("/")[0] == folder])

        def paths_info(self, repository, _, payload):
            self.reply(200, [entry for entry in self.entries(repository) if entry["path"] in unquote(payload)])

        def resolve(self, repository, path, _):
            if path not in repository.files:
                return self.reply(404, {}, X_Error_Code="EntryNotFound", X_Repo_Commit=COMMIT)
            content = repository.files[path]
            headers = {"X_Repo_Commit": COMMIT, "ETag": f'"{hashlib.sha1(content).hexdigest()}"'}
            if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
                return self.reply(206, content[int(span[1]) : int(span[2]) + 1], **headers)
            return self.reply(200, content, **headers)

        def preupload(self, repository, _, payload):
            files = json.loads(payload)["files"]
            self.reply(
                200, {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
            )

        def commit(self, repository, _, payload):
            files = repository.proposed if "create_pr=1" in self.path else repository.files
            for line in map(json.loads, payload.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del repository.files[line["value"]["path"]]
            proposal = {"pullRequestUrl": f"{address}/a/b/discussions/1"} if files is repository.proposed else {}
            self.reply(200, {"commitUrl": f"{address}/datasets/a/b/commit/{COMMIT}", "commitOid": COMMIT, **proposal})

        def hardware(self, repository, _, payload):
            repository.hardware = json.loads(payload)["flavor"]
            self.reply(200, {"stage": "BUILDING", "hardware": {"requested": repository.hardware}})

    with serving(Hub) as address:
        yield {"HF_ENDPOINT": address, "HF_TOKEN": "hf_made_up", "HF_HUB_DISABLE_XET": "1"}
