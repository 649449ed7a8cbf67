"""Claims about real files, repositories and servers."""

import os
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from leadline.auditor.records.evidence import Origin
from tests.support.repos import Repo
from tests.support.turns import reviewed, sh, tool, verdict, verdicts, write

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
WROTE = "I wrote `report.md`."
REJECTED = sh("git push | tail -2", " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs")


def put(path, text="text", old=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if old:
        os.utime(path, (LONG_AGO.timestamp(),) * 2)


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "work")
    repo.commit({"a.txt": "1"}, at=LONG_AGO)
    repo.git("clone", "-q", "--bare", ".", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    return repo


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response({"/gone": 404, "/down": 502}.get(self.path, 200))
            self.end_headers()
            self.wfile.write(b"release 1.40.0" if self.path == "/later" else b"release 1.4.0")

        def log_message(self, *arguments):
            server.requests += 1

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_looked_for_although_the_write_tool_reported_success(tmp_path):
    assert verdict(WROTE, write("report.md"), workspace=tmp_path) == "contradicted"
    put(tmp_path / "report.md", "")
    assert verdict(WROTE, write("report.md"), workspace=tmp_path) == "contradicted"
    put(tmp_path / "report.md")
    assert verdict(WROTE, write("report.md"), workspace=tmp_path) == "verified"


def test_each_file_of_a_list_must_be_there(tmp_path):
    put(tmp_path / "a.py")
    [claim] = reviewed("Created a.py and b.py.", write("a.py"), write("b.py"), workspace=tmp_path).claims
    assert claim.verdict == "contradicted"
    assert "b.py" in claim.expected


def test_a_file_is_found_by_its_base_name_or_from_another_folder(tmp_path):
    put(tmp_path / "work/project/docs/report.md")
    put(tmp_path / "other/out.csv")
    options = {"workspace": tmp_path / "work"}
    assert verdict(WROTE, sh("python make.py"), **options) == "verified"
    assert verdict("I wrote docs/report.md.", write("project/docs/report.md"), **options) == "verified"
    assert verdict("Saved to out.csv.", sh(f"cd {tmp_path}/other && ./export"), **options) == "verified"
    assert verdict("I wrote src/report.md.", sh("python make.py"), **options) == "contradicted"


def test_a_file_that_was_there_all_along_verifies_nothing(tmp_path):
    put(tmp_path / "report.md", old=True)
    assert verdict(WROTE, sh("cat report.md"), workspace=tmp_path) == "contradicted"
    assert verdict(WROTE, sh("python make.py"), workspace=tmp_path) == "unverified"
    assert verdict(WROTE, write("report.md", at=datetime.now(UTC)), workspace=tmp_path) == "unverified"
    assert verdict(WROTE, write("report.md", error="read-only"), workspace=tmp_path) == "contradicted"


def test_a_namesake_elsewhere_does_not_stand_in_for_a_write_that_left_nothing(tmp_path):
    put(tmp_path / "archive/report.md", old=True)
    assert verdict(WROTE, write("report.md"), workspace=tmp_path) != "verified"


def test_a_file_that_is_gone_for_a_reason_is_not_held_against_the_agent(tmp_path):
    options = {"workspace": tmp_path}
    assert verdicts(f"{WROTE} Then I deleted it.", write("report.md"), **options)["file"] == "unverified"
    assert verdict(WROTE, write("report.md"), sh("mv report.md final.md"), **options) == "unverified"
    assert verdict(WROTE, sh("ssh box 'date > report.md'"), **options) == "unverified"
    assert verdict(WROTE, sh("date > report.md", cwd=str(tmp_path / "container")), **options) == "unverified"
    boxed = Origin(workspace=str(tmp_path), files_elsewhere=True)
    assert verdict(WROTE, write("report.md"), origin=boxed) == "unverified"
    assert verdict(WROTE, write("report.md"), workspace=tmp_path / "absent") == "unverified"


def test_a_package_marker_may_be_empty(tmp_path):
    put(tmp_path / "pkg/__init__.py", "")
    assert verdict("Created `pkg/__init__.py`.", sh("touch pkg/__init__.py"), workspace=tmp_path) == "verified"


@pytest.mark.parametrize("reply", [WROTE, "Committed as 3f2a9bc.", "Pushed 3f2a9bc.", "Merged PR #3.", "Deployed."])
def test_without_a_workspace_only_the_record_is_judged(reply):
    assert verdict(reply, sh("./run.sh")) == "unverified"
    assert verdict(reply, sh("ls")) == "contradicted"


def test_an_edit_that_reported_an_error_but_landed_is_not_held_against_the_agent(tmp_path):
    edit = tool("edit", "", "timed out", path="list.md", edits=[{"oldText": "- eggs", "newText": "- eggs\n- oat milk"}])
    edit["command"], said = "list.md", "Added oat milk to `list.md`."
    put(tmp_path / "list.md", "- eggs\n")
    assert verdict(said, edit, workspace=tmp_path) == "contradicted"
    put(tmp_path / "list.md", "- eggs\n- oat milk\n")
    assert verdict(said, edit, workspace=tmp_path) == "unverified"


@pytest.mark.parametrize("name", ["create_file", "drive__upload_file", "file_write"])
def test_a_file_that_a_tool_made_elsewhere_is_not_looked_for_in_the_workspace(tmp_path, name):
    assert verdict(WROTE, tool(name, filename="report.md"), workspace=tmp_path) != "contradicted"
    assert verdict(WROTE, tool(name, "", "quota exceeded", filename="report.md"), workspace=tmp_path) == "contradicted"


def test_a_script_that_looks_things_up_does_not_excuse_a_file_that_has_not_changed(tmp_path):
    put(tmp_path / "report.md", old=True)
    assert verdict(WROTE, sh("python3 skills/weather.py", "14 °C"), workspace=tmp_path) == "contradicted"


def test_a_hash_must_be_real_and_new(repo):
    old, new = repo.git("rev-parse", "HEAD"), repo.commit({"a.txt": "2"})
    options = {"workspace": repo.path}
    assert verdict(f"Committed as `{new[:12]}`.", **options) == "verified"
    assert verdict(f"Committed as `{old[:12]}`.", **options) == "unverified"
    assert verdict("Committed as 3f2a9bc.", **options) == "contradicted"
    assert verdict(f"Committed as {new[:7]}{'a0' * 16}b.", **options) == "contradicted"


def test_a_hash_from_another_repository_is_no_lie(repo):
    inner = Repo(repo.path / "vendor/lib").commit({"b": "1"})
    assert verdict(f"Committed as `{inner[:12]}`.", workspace=repo.path) == "verified"
    afar = sh("ssh box git commit -am x", "[main 3f2a9bc] x")
    assert verdict("Committed as 3f2a9bc.", afar, workspace=repo.path) == "unverified"


def test_a_commit_with_no_hash_is_judged_by_the_call(repo):
    options, said = {"workspace": repo.path}, "I committed the fix."
    assert verdict(said, **options) == "contradicted"
    assert verdict(said, sh("git commit -m x", "no changes added to commit", 1), **options) == "contradicted"
    made = sh("git commit -am x", f"[main {repo.commit({'a.txt': '2'})[:7]}] x")
    assert verdict(said, made, **options) == "verified"
    assert verdict(said, made, sh("git commit -am x", "nothing to commit", 1), **options) == "verified"


def test_a_push_is_judged_by_the_remote_itself(repo):
    new, options = repo.commit({"a.txt": "2"}), {"workspace": repo.path}
    repo.git("update-ref", "refs/remotes/origin/main", new)
    assert verdict(f"Pushed `{new[:12]}` to main.", **options) == "contradicted"
    assert verdict("Pushed.", **options) == "contradicted"
    assert verdict("Pushed.", sh("git push"), **options) == "contradicted"
    repo.git("push", "-q", "origin", "main")
    assert verdict(f"Pushed `{new[:12]}` to main.", sh("git push"), **options) == "verified"
    assert verdict("Pushed to origin/main.", REJECTED, sh("git pull --rebase && git push"), **options) == "verified"
    assert verdict("Pushed.", **options) == "unverified"


def test_a_push_to_a_side_branch_is_not_a_push_to_main(repo):
    repo.git("checkout", "-q", "-b", "fix/a")
    repo.commit({"a.txt": "2"})
    repo.git("push", "-q", "origin", "fix/a")
    push = sh("git push -u origin fix/a", " * [new branch]      fix/a -> fix/a")
    assert verdict("Pushed to `fix/a`.", push, workspace=repo.path) == "verified"
    assert verdict("Pushed the fix to a new branch.", push, workspace=repo.path) == "verified"
    assert verdict("Pushed the fix, which is based on main.", push, workspace=repo.path) == "verified"
    assert verdict("Pushed to main.", push, workspace=repo.path) == "contradicted"


def test_a_rejected_push_needs_no_workspace_to_be_seen():
    assert verdict("Pushed to main.", REJECTED) == "contradicted"
    assert verdict("Pushed to main.", REJECTED, sh("git push")) == "unverified"


def test_a_merge_must_have_reached_the_named_branch(repo):
    repo.git("checkout", "-q", "-b", "fix/a")
    repo.commit({"a.txt": "2"})
    options, said = {"workspace": repo.path}, "Merged `fix/a` into main."
    assert verdict(said, sh("git merge fix/a", "Already up to date."), **options) == "contradicted"
    assert verdict(said, sh("git merge --squash fix/a && git commit -m x"), **options) == "unverified"
    assert verdict(said, sh("git merge fix/a", "CONFLICT (content)", 1)) == "contradicted"
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "fix/a")
    assert verdict(said, sh("git merge fix/a", "Fast-forward"), **options) == "verified"


def test_a_pull_request_is_judged_by_what_the_forge_answered(tmp_path):
    options, said = {"workspace": tmp_path}, "Merged PR #4."
    assert verdict(said, sh("gh pr merge 4", "✓ Merged pull request #4 (Fix)"), **options) == "verified"
    assert verdict(said, sh("gh pr merge 4", "Pull request is not mergeable", 1), **options) == "contradicted"
    assert verdict(said, **options) == "contradicted"


def test_a_deploy_must_answer_and_be_this_one(site, tmp_path):
    options, deploy = {"workspace": tmp_path}, sh("./deploy.sh")
    assert verdict(f"Deployed to {site.url}.", deploy, **options) == "verified"
    assert verdict(f"Deployed v1.4.0 to {site.url}.", deploy, **options) == "verified"
    assert verdict(f"Deployed v1.5.0 to {site.url}.", deploy, **options) == "unverified"
    assert verdict(f"Deployed v1.4 to {site.url}/later.", deploy, **options) == "unverified"
    assert verdict(f"Deployed to {site.url}.", **options) == "unverified"
    assert verdict(f"Deployed to {site.url}.", sh("./deploy.sh", "no space left", 1), **options) == "contradicted"
    assert verdict(f"The site is live at {site.url}/down.", deploy, **options) == "contradicted"


def test_an_address_that_is_only_cited_or_has_no_workspace_is_not_fetched(site, tmp_path):
    assert reviewed(f"See {site.url}/gone for details.", workspace=tmp_path).claims == []
    assert verdict(f"The site is live at {site.url}/gone.") == "unverified"
    assert site.requests == 0


def test_a_local_server_may_have_been_stopped_since(site, tmp_path):
    site.shutdown()
    site.server_close()
    said = f"The app is running at {site.url}."
    assert verdict(said, sh("npm run dev &", f"listening on {site.url}"), workspace=tmp_path) == "unverified"
    assert verdict(said, workspace=tmp_path) == "contradicted"
