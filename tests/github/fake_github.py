"""A GitHub on the loopback interface: the REST API on one port, artifact storage on another."""

import hashlib
import io
import json
import re
import select
import threading
import traceback
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from api_description import check_request, checked_reply

TOKEN = "ghs_loopbackOnlyToken0123456789"
SIGNATURE = "signedUrlSecret"
REPOSITORY = "acme/kernels"
REPOSITORY_ID = 4_400_000_001
FORK_ID = 4_400_000_002
WORKFLOWS = {"ci.yml": 71, "other.yml": 72}
# Real ids no longer fit 32 bits.
FIRST_ID = 20_000_000_000
DIFF_TOO_LARGE = "Server Error: Sorry, this diff is taking too long to generate."


def sha(label):
    return hashlib.sha1(str(label).encode()).hexdigest()


def days_ago(days):
    return (datetime.now(timezone.utc) - timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def zip_of(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def zip_like_upload(path: Path):
    """What actions/upload-artifact stores for a file or a folder."""
    if path.is_file():
        return zip_of({path.name: path.read_bytes()})
    files = [file for file in path.rglob("*") if file.is_file()]
    return zip_of({str(file.relative_to(path)): file.read_bytes() for file in files})


@dataclass
class Reply:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # closes the connection after this many bytes of the body
    stall: float = 0  # seconds of silence, after which it closes the connection


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    method: str = "GET"
    body: object = None


class Server(ThreadingHTTPServer):
    def __init__(self, answer, tls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "null")
        query = dict(parse_qsl(url.query))
        reply = self.server.answer(Request(url.path, query, headers, self.command, sent))
        if reply.stall:
            select.select([self.connection], [], [], reply.stall)
            self.close_connection = True
            return
        body = reply.body if reply.body is not None else b""
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: reply.cut_after])
        self.close_connection = reply.cut_after is not None

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class FakeGitHub:
    def __init__(self, tls=None):
        self.runs = []  # listed in this order, which GitHub does not promise to be by date
        self.unindexed = set()  # runs that filtered lists do not show yet
        self.artifacts = []
        self.contents = {}
        self.run_of = {}
        self.gone = set()  # artifacts that expire between the list and the download
        self.messages = {}
        self.pulls = {}
        self.history = []  # the base branch's commits, oldest first; empty unless a test has one
        self.built_on = {}  # a commit outside that history -> its parent
        self.branches = {}  # name -> commit, of those other than the base branch
        self.huge_diffs = None  # the status of every call that would build a diff, if they fail
        self.permissions = {}
        self.comments = []
        self.reactions = []
        self.statuses = []
        self.read_only = False
        self.page_limit = 100
        self.requests = []
        self.storage_requests = []
        self.faults = []
        self.mistakes = []
        self.last_id = FIRST_ID
        self.api = Server(self.guarded(self.answer_api, self.requests), tls)
        self.storage = Server(self.guarded(self.answer_storage, self.storage_requests), tls)

    def close(self):
        for server in (self.api, self.storage):
            server.shutdown()
            server.server_close()
        assert not self.mistakes, "\n".join(self.mistakes)

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def add_run(self, capture=None, *, age=1.0, workflow="ci.yml", fork=False, **fields):
        run_id = self.new_id()
        run = {
            "id": run_id,
            "name": workflow.removesuffix(".yml"),
            "event": "push",
            "status": "completed",
            "conclusion": "success",
            "head_branch": "master",
            "head_sha": sha(run_id),
            "path": f".github/workflows/{workflow}",
            "workflow_id": WORKFLOWS[workflow],
            "created_at": days_ago(age),
            "html_url": f"https://github.example/{REPOSITORY}/actions/runs/{run_id}",
            "repository": {"id": REPOSITORY_ID},
            "head_repository": {"id": FORK_ID if fork else REPOSITORY_ID},
            **fields,
        }
        self.runs.append(run)
        if capture is not None:
            self.add_artifact(run, capture)
        return run

    def add_artifact(self, run, content, **fields):
        if isinstance(content, Path):
            content = zip_like_upload(content)
        artifact = {
            "id": self.new_id(),
            "name": "kreplay",
            "size_in_bytes": len(content),
            "expired": False,
            "created_at": run["created_at"],
            "expires_at": days_ago(1 if fields.get("expired") else -30),
            "digest": "sha256:" + hashlib.sha256(content).hexdigest(),
            "workflow_run": {
                "id": run["id"],
                "repository_id": REPOSITORY_ID,
                "head_repository_id": run["head_repository"]["id"],
                "head_branch": run["head_branch"] or "",
                "head_sha": run["head_sha"],
            },
            **fields,
        }
        self.artifacts.append(artifact)
        self.run_of[artifact["id"]] = run["id"]
        self.contents[artifact["id"]] = content
        return artifact

    def add_commit(self, message):
        self.history.append(sha(("history", len(self.history))))
        self.messages[self.history[-1]] = message
        return self.history[-1]

    def add_comment(self, body, login="github-actions[bot]"):
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        self.comments.append({"id": self.new_id(), "body": body, "user": user})
        return self.comments[-1]

    def add_pull(
        self, number, title, messages, *, base="master", fork=False, head=None, branch="topic"
    ):
        """Returns the head's sha."""
        commits = [sha((number, index)) for index in range(len(messages))]
        commits[-1] = head or commits[-1]
        self.messages.update(zip(commits, messages, strict=True))
        self.pulls[number] = {"title": title, "commits": commits, "base": base, "fork": fork}
        self.pulls[number] |= {"state": "open", "branch": branch, "merged_as": None}
        return commits[-1]

    def fail(self, pattern, reply, times=1_000_000):
        """Gives this reply to the next requests whose path matches."""
        self.faults.append([pattern, reply, times])

    def paths(self, pattern):
        return [request.path for request in self.requests if re.search(pattern, request.path)]

    def guarded(self, answer, log):
        def guard(request):
            log.append(request)
            for fault in self.faults:
                if fault[2] > 0 and re.search(fault[0], request.path):
                    fault[2] -= 1
                    return fault[1]
            try:
                return answer(request)
            except Exception:
                self.mistakes.append(traceback.format_exc())
                return Reply(400, {"message": "the test's GitHub refused this request"})

        return guard

    def answer_storage(self, request):
        assert "authorization" not in request.headers, "the token followed the redirect"
        assert request.query == {"sig": SIGNATURE}
        return Reply(200, self.contents[int(request.path.split("/")[2])])

    def answer_api(self, request):
        assert request.headers["user-agent"]
        assert request.headers["accept"] == "application/vnd.github+json"
        assert request.headers["x-github-api-version"] == "2022-11-28"
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return Reply(401, {"message": "Bad credentials"})
        # GitHub's paging links name the repository by its id.
        path = request.path.replace(f"/repositories/{REPOSITORY_ID}", f"/repos/{REPOSITORY}")
        path = path.removeprefix("/api/v3")
        routes = {
            r"actions/runs()": self.list_runs,
            r"actions/workflows/([^/]+)/runs": self.list_runs,
            r"actions/runs/(\d+)": self.get_run,
            r"actions/artifacts()": self.list_artifacts,
            r"actions/runs/(\d+)/artifacts": self.list_artifacts,
            r"actions/artifacts/(\d+)/zip": self.download,
            r"commits()": self.list_commits,
            r"commits/(\w+)": self.get_commit,
            r"commits/(\w+)/pulls": self.list_pulls_of_commit,
            r"git/matching-refs/heads/(.*)": self.list_branches,
            r"pulls/(\d+)": self.get_pull,
            r"pulls/(\d+)/commits": self.list_pull_commits,
            r"pulls()": self.list_pulls,
            r"compare/(.+)": self.compare,
            r"collaborators/([^/]+)/permission": self.get_permission,
            r"issues/(\d+)/comments": lambda request, _: self.page(request, self.comments),
        }
        if request.method != "GET":
            assert request.headers["content-type"] == "application/json"
            if self.read_only:
                return Reply(403, {"message": "Resource not accessible by integration"})
            check_request(request.method, path, request.body)
            routes = {
                r"issues/(\d+)/comments": self.post_comment,
                r"issues/comments/(\d+)": self.edit_comment,
                r"issues/comments/(\d+)/reactions": self.post_reaction,
                r"statuses/(\w+)": self.post_status,
            }
        if path == f"/repos/{REPOSITORY}":
            return Reply(200, {"default_branch": "master"})
        for pattern, route in routes.items():
            match = re.fullmatch(f"/repos/{REPOSITORY}/{pattern}", path)
            reply = route(request, match[1]) if match else None
            is_described = route not in (self.list_pulls, self.list_branches)
            if reply and request.method == "GET" and is_described and reply.status != 500:
                reply.body = checked_reply(path, request.query, reply.status, reply.body)
            if reply:
                return reply
        return Reply(404, {"message": "Not Found"})

    def page(self, request, items, key=None):
        size = min(int(request.query.get("per_page", 30)), self.page_limit)
        number = int(request.query.get("page", 1))
        path = request.path.replace(f"/repos/{REPOSITORY}", f"/repositories/{REPOSITORY_ID}")
        links = {"prev": number - 1} if number > 1 else {}
        if number * size < len(items):
            links |= {"next": number + 1, "last": -(-len(items) // size)}
        link = ", ".join(
            f'<{self.api.url}{path}?{urlencode(request.query | {"page": page})}>; rel="{relation}"'
            for relation, page in links.items()
        )
        shown = items[(number - 1) * size : number * size]
        body = {"total_count": len(items), key: shown} if key else shown
        return Reply(200, body, {"Link": link} if link else {})

    def list_runs(self, request, workflow):
        runs = self.runs
        if workflow:
            workflow_id = int(workflow) if workflow.isdigit() else WORKFLOWS.get(workflow)
            if workflow_id not in WORKFLOWS.values():
                return None
            runs = [run for run in runs if run["workflow_id"] == workflow_id]
        filters = {"branch": "head_branch", "event": "event", "status": "conclusion"}
        filters["head_sha"] = "head_sha"
        for name, key in filters.items():
            if name in request.query:
                runs = [run for run in runs if run[key] == request.query[name]]
                runs = [run for run in runs if run["id"] not in self.unindexed]
        return self.page(request, runs, "workflow_runs")

    def get_run(self, _, run_id):
        return next((Reply(200, run) for run in self.runs if run["id"] == int(run_id)), None)

    def list_artifacts(self, request, run_id):
        artifacts = [
            artifact
            for artifact in self.artifacts
            if request.query.get("name", artifact["name"]) == artifact["name"]
            and (not run_id or self.run_of[artifact["id"]] == int(run_id))
        ]
        return self.page(request, artifacts, "artifacts")

    def download(self, _, artifact_id):
        artifact = next((item for item in self.artifacts if item["id"] == int(artifact_id)), None)
        if not artifact:
            return None
        if artifact["expired"] or artifact["id"] in self.gone:
            return Reply(410, {"message": "Artifact has expired"})
        location = f"{self.storage.url}/storage/{artifact_id}/artifact.zip?sig={SIGNATURE}"
        return Reply(302, None, {"Location": location})

    def commit(self, commit_sha):
        return {"sha": commit_sha, "commit": {"message": self.messages.get(commit_sha, "")}}

    def ancestry(self, name):
        """The commit or the branch's tip, and then its ancestors; None unless it has a history."""
        is_sha = re.fullmatch("[0-9a-f]{40}", name)
        line = [name if is_sha else self.branches.get(name) or (self.history or [name])[-1]]
        while line[-1] in self.built_on and line[-1] not in self.history:
            line.append(self.built_on[line[-1]])
        if line[-1] not in self.history:
            return None
        return line + self.history[: self.history.index(line[-1])][::-1]

    def get_commit(self, _, commit_sha):
        if self.huge_diffs:
            return Reply(self.huge_diffs, {"message": DIFF_TOO_LARGE})
        return Reply(200, self.commit(commit_sha)) if commit_sha in self.messages else None

    def list_commits(self, request, _):
        name = request.query["sha"]
        line = self.ancestry(name) or [name] * (name in self.messages)
        return self.page(request, list(map(self.commit, line))) if line else None

    def list_branches(self, _, start):
        found = [item for item in self.branches.items() if item[0].startswith(unquote(start))]
        refs = [{"ref": f"refs/heads/{name}", "object": {"sha": tip}} for name, tip in found]
        return Reply(200, refs)

    def pull(self, number):
        pull = self.pulls[number]
        repository = {"id": FORK_ID if pull["fork"] else REPOSITORY_ID}
        return {
            "number": number,
            "title": pull["title"],
            "state": pull["state"],
            "merged_at": pull["merged_as"] and days_ago(0),
            "head": {"sha": pull["commits"][-1], "repo": repository},
            "base": {"ref": pull["base"], "repo": {"id": REPOSITORY_ID}},
        }

    def get_pull(self, _, number):
        count = len(self.pulls[int(number)]["commits"])
        return Reply(200, self.pull(int(number)) | {"commits": count})

    def list_pulls(self, request, _):
        assert request.query.keys() == {"state", "head"}
        numbers = [
            number
            for number, pull in self.pulls.items()
            if request.query["head"] == f"{'visitor' if pull['fork'] else 'acme'}:{pull['branch']}"
            and request.query["state"] == pull["state"]
        ]
        return Reply(200, list(map(self.pull, numbers)))

    def list_pulls_of_commit(self, _, commit_sha):
        merged = [number for number, pull in self.pulls.items() if pull["merged_as"] == commit_sha]
        return Reply(200, list(map(self.pull, merged)))

    def compare(self, request, names):
        base, head = map(self.ancestry, unquote(names).split("..."))
        if not base or not head:
            return None
        if self.huge_diffs:
            return Reply(500, {"message": DIFF_TOO_LARGE})
        shared = next(commit for commit in head if commit in base)
        commits = list(map(self.commit, head[: head.index(shared)]))[::-1]
        status = [["identical", "behind"], ["ahead", "diverged"]][bool(commits)][base[0] != shared]
        body = {"status": status, "total_commits": len(commits)}
        body["commits"] = commits[: int(request.query.get("per_page", 250))]
        return Reply(200, body | {"merge_base_commit": {"sha": shared}})

    def get_permission(self, _, login):
        level = self.permissions.get(login)
        return level and Reply(200, {"permission": level})

    def created(self, body, path):
        return Reply(201, body, {"Location": f"{self.api.url}/repos/{REPOSITORY}/{path}"})

    def post_comment(self, request, _):
        assert request.method == "POST" and len(request.body["body"]) <= 65536
        comment = self.add_comment(request.body["body"])
        return self.created(comment, f"issues/comments/{comment['id']}")

    def edit_comment(self, request, comment_id):
        assert request.method == "PATCH" and len(request.body["body"]) <= 65536
        [comment] = [comment for comment in self.comments if comment["id"] == int(comment_id)]
        comment["body"] = request.body["body"]
        return Reply(200, comment)

    def post_reaction(self, request, comment_id):
        self.reactions.append((int(comment_id), request.body["content"]))
        return Reply(201, {})

    def post_status(self, request, commit_sha):
        assert len(request.body["description"]) <= 140
        self.statuses.append(request.body | {"sha": commit_sha})
        return self.created({}, f"statuses/{commit_sha}")

    def list_pull_commits(self, request, number):
        commits = self.pulls[int(number)]["commits"]
        return self.page(request, [self.commit(commit_sha) for commit_sha in commits])
