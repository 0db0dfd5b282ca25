"""GitHub's REST API and git server for one repository, with the limits and rules that the real one has."""

import base64
import itertools
import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

REPOSITORY = "acme/support"
BOT = "github-actions[bot]"
EVENTS_THAT_COUNT = ("push", "pull_request", "pull_request_target", "merge_group")


@dataclass(frozen=True)
class Token:
    login: str
    permissions: dict


@dataclass
class Reply(Exception):
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    """Answers the next request that matches. With no reply, the connection is dropped."""

    request: str
    reply: Reply | None = None
    takes_effect: bool = False


def refusal(status, message, **headers):
    return Reply(
        status, {"message": message}, {name.replace("_", "-"): value for name, value in headers.items()}
    )


class FakeGitHub(ThreadingHTTPServer):
    def __init__(self, origin, api_path=""):
        """`origin` is the git repository. GitHub Enterprise Server has the `api_path` /api/v3."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = origin
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api_path = api_path
        self.api_url = self.url + api_path
        self.tokens = {}
        self.roles = {"maintainer": "write", "triager": "read"}
        self.pulls = {}
        self.issues = []
        self.comments = []
        self.review_comments = []
        self.statuses = []
        self.checks = {}
        self.runs = {}
        self.reruns = []
        self.requests = []
        self.faults = []
        self.git_faults = []
        self._ids = itertools.count(1000)

    def issue_token(self, permissions, login=BOT):
        token = f"ghs_{os.urandom(18).hex()}"
        self.tokens[token] = Token(login, permissions)
        return token

    def comment(self, number, login, body):
        if len(body) > 65_536:
            raise refusal(422, "Body is too long (maximum is 65536 characters)")
        user = login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        self.comments.append({"id": next(self._ids), "number": number, "user": user, "body": body})
        return self.comments[-1]

    def issue(self, login, title, body, state="open"):
        if len(body) > 65_536 or len(title) > 256:
            raise refusal(422, "Validation Failed")
        written = {"user": {"login": login}, "title": title, "body": body, "state": state}
        self.issues.append({"number": next(self._ids), **written})
        return self.issues[-1]

    def finish_job(self, run_id, event, commit, name, exit_code):
        self.runs[run_id] = "failure" if exit_code else "success"
        if event in EVENTS_THAT_COUNT:
            self.checks[commit, name] = self.runs[run_id]

    def status(self, commit, context="stageblame/verdict"):
        matching = [each for each in self.statuses if (each["sha"], each["context"]) == (commit, context)]
        return matching[-1] if matching else None

    def mergeable(self, commit, required="stageblame"):
        """A required name must have been reported, and both a check and a status of that name must pass."""
        status = self.status(commit, required)
        results = [each for each in (self.checks.get((commit, required)), status and status["state"]) if each]
        return bool(results) and all(result == "success" for result in results)

    def answer(self, verb, target, authorization, body):
        url = urlsplit(target)
        if not url.path.startswith(f"{self.api_path}/"):
            raise refusal(404, "Not Found")
        token = self.tokens.get(authorization.rpartition(" ")[2])
        if token is None:
            raise refusal(401, "Bad credentials")
        path = url.path.removeprefix(self.api_path).removeprefix(f"/repos/{REPOSITORY}")
        for pattern, scope, method in _ROUTES:
            if match := re.fullmatch(pattern, f"{verb} {path}"):
                granted = token.permissions.get(scope)
                if scope and granted != "write" and (verb, granted) != ("GET", "read"):
                    raise refusal(403, "Resource not accessible by integration")
                result = method(self, token, body or parse_qs(url.query), *match.groups())
                return self._page(url, result) if isinstance(result, list) else Reply(200, result)
        raise refusal(404, "Not Found")

    def _page(self, url, items):
        query = parse_qs(url.query)
        size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
        rest = urlencode(query | {"per_page": size, "page": page + 1}, doseq=True)
        link = {"Link": f'<{self.url}{url.path}?{rest}>; rel="next"'}
        return Reply(200, items[(page - 1) * size : page * size], link if page * size < len(items) else {})

    def _user(self, token, _):
        if token.login.endswith("[bot]"):
            raise refusal(403, "Resource not accessible by integration")
        return {"login": token.login}

    def _permission(self, _token, _body, login):
        return {"permission": self.roles.get(login, "none")}

    def _pull(self, _token, _body, number):
        return self.pulls[int(number)]

    def _list_comments(self, _token, _body, number):
        return [each for each in self.comments if each["number"] == int(number)]

    def _add_comment(self, token, body, number):
        return self.comment(int(number), token.login, body["body"])

    def _edit_comment(self, _token, body, comment_id):
        if len(body["body"]) > 65_536:
            raise refusal(422, "Body is too long (maximum is 65536 characters)")
        comment = next(each for each in self.comments if each["id"] == int(comment_id))
        comment["body"] = body["body"]
        return comment

    def _list_issues(self, _token, query):
        """Newest first. It ignores `creator`, which leaves the bot more pages and strangers to get past."""
        state = query.get("state", ["open"])[0]
        return [each for each in reversed(self.issues) if state in ("all", each["state"])]

    def _add_issue(self, token, body):
        return self.issue(token.login, body["title"], body["body"])

    def _edit_issue(self, _token, body, number):
        issue = next(each for each in self.issues if each["number"] == int(number))
        issue.update(body)
        return issue

    def _add_status(self, _token, body, commit):
        description = body.get("description", "")
        if body["state"] not in ("error", "failure", "pending", "success") or len(description) > 140:
            raise refusal(422, "Validation Failed")
        if any(ord(character) > 0xFFFF for character in description):
            raise refusal(422, "description doesn't accept 4-byte Unicode")
        self.statuses.append({"sha": commit, **body})
        return self.statuses[-1]

    def _list_review_comments(self, _token, _body, number):
        return [each for each in self.review_comments if each["number"] == int(number)]

    def _add_review(self, token, body, number):
        if body.get("event") != "COMMENT" or not body.get("body"):
            raise refusal(422, "The review would stay pending, or has no body")
        for comment in body["comments"]:
            hunks = self._diff_hunks(self.pulls[int(number)], body["commit_id"], comment["path"])
            start, end = comment.get("start_line"), comment["line"]
            if start == end or not any(end in hunk and (start or end) in hunk for hunk in hunks):
                raise refusal(422, "Line could not be resolved")
        common = {"number": int(number), "user": {"login": token.login}, "commit_id": body["commit_id"]}
        self.review_comments += [{"id": next(self._ids), **common, **each} for each in body["comments"]]
        return {}

    def _diff_hunks(self, pull, commit, path):
        command = ["git", "diff", f"{pull['base']['ref']}...{commit}", "--", path]
        diff = subprocess.run(command, cwd=self.origin, capture_output=True, text=True, check=True).stdout
        spans = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.MULTILINE)
        return [range(int(start), int(start) + int(count or 1)) for start, count in spans]

    def _rerun(self, _token, _body, run_id):
        if self.runs.get(int(run_id)) != "failure":
            raise refusal(403, "This workflow run cannot be retried")
        self.runs[int(run_id)] = "queued"
        self.reruns.append(int(run_id))
        return {}

    def serve_git(self, verb, target, headers, body):
        """A private repository, which takes exactly one set of credentials."""
        if self.git_faults:
            return self.git_faults.pop()
        given = headers.get_all("Authorization", [])
        tokens = [base64.b64decode(value.split()[1]).decode().partition(":")[2] for value in given]
        if len(tokens) != 1 or tokens[0] not in self.tokens:
            return Reply(400 if len(tokens) > 1 else 401, b"")
        url = urlsplit(target)
        variables = {
            "GIT_PROJECT_ROOT": str(self.origin),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "PATH_INFO": url.path.removeprefix(f"/{REPOSITORY}"),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": verb,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        }
        environment = {"PATH": os.environ["PATH"], **variables}
        done = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        return Reply(200, content, dict(line.split(": ", 1) for line in head.decode().splitlines()))


_ROUTES = [
    (r"GET /user", None, FakeGitHub._user),
    (r"GET /collaborators/([^/]+)/permission", None, FakeGitHub._permission),
    (r"GET /issues", "issues", FakeGitHub._list_issues),
    (r"POST /issues", "issues", FakeGitHub._add_issue),
    (r"PATCH /issues/(\d+)", "issues", FakeGitHub._edit_issue),
    (r"GET /pulls/(\d+)", "pull-requests", FakeGitHub._pull),
    (r"GET /issues/(\d+)/comments", "pull-requests", FakeGitHub._list_comments),
    (r"POST /issues/(\d+)/comments", "pull-requests", FakeGitHub._add_comment),
    (r"PATCH /issues/comments/(\d+)", "pull-requests", FakeGitHub._edit_comment),
    (r"GET /pulls/(\d+)/comments", "pull-requests", FakeGitHub._list_review_comments),
    (r"POST /pulls/(\d+)/reviews", "pull-requests", FakeGitHub._add_review),
    (r"POST /statuses/(\w+)", "statuses", FakeGitHub._add_status),
    (r"POST /actions/runs/(\d+)/rerun-failed-jobs", "actions", FakeGitHub._rerun),
]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.startswith(f"/{REPOSITORY}/"):
            reply = self.server.serve_git(self.command, self.path, self.headers, body)
        else:
            reply = self._api(json.loads(body or "null"))
        if reply is None:
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _serve  # noqa: N815

    def _api(self, body):
        github, request = self.server, f"{self.command} {self.path}"
        github.requests.append(request)
        fault = next((each for each in github.faults if re.search(each.request, request)), None)
        if fault:
            github.faults.remove(fault)
        if not fault or fault.takes_effect:
            try:
                reply = github.answer(self.command, self.path, self.headers.get("Authorization", ""), body)
            except Reply as refused:
                reply = refused
        return fault.reply if fault else reply

    def log_message(self, *_):
        pass


@contextmanager
def serving(origin, api_path=""):
    with FakeGitHub(origin, api_path) as github:
        threading.Thread(target=github.serve_forever, args=(0.01,), daemon=True).start()
        yield github
        github.shutdown()
