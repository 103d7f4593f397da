"""Merge queues and stacks of pull requests on the loopback GitHub."""

from fake_github import sha
from runner import PULL_NUMBER


class Queue:
    """Each entry is a squashed commit on the one before it, under a branch of its own."""

    def __init__(self, github, job):
        self.github, self.job, self.entries = github, job, []

    def enter(self, number, title="Tune", message="Tune"):
        """Queues a pull request, and gives the job its event."""
        github, commit = self.github, sha(("queued", number))
        parent = self.entries[-1][1] if self.entries else github.history[-1]
        branch = f"gh-readonly-queue/master/pr-{number}-{parent}"
        github.add_pull(number, title, [message], branch=f"topic-{number}")
        github.messages[commit] = f"Squashed (#{number})"
        github.built_on[commit], github.branches[branch] = parent, commit
        self.entries.append((number, commit, branch))
        group = {"head_sha": commit, "head_ref": f"refs/heads/{branch}", "base_sha": parent}
        group |= {"base_ref": "refs/heads/master", "head_commit": github.commit(commit)["commit"]}
        payload = {"merge_group": group, "repository": self.job.repository}
        self.job.event("merge_group", group["head_ref"], commit, payload)

    def as_push(self):
        """The last entry's other event, which does not say what it is built on."""
        _, commit, branch = self.entries[-1]
        payload = {"ref": f"refs/heads/{branch}", "repository": self.job.repository}
        payload["head_commit"] = {"id": commit, "message": self.github.messages[commit]}
        self.job.event("push", payload["ref"], commit, payload)

    def merge_first(self):
        number, commit, branch = self.entries.pop(0)
        del self.github.branches[branch]
        self.github.history.append(commit)
        self.github.pulls[number] |= {"state": "closed", "merged_as": commit}
        return commit


def stack(github, job, *titles, title="Tune"):
    """Opens a pull request for each title, each on the last one's branch, and the job's on top."""
    base, tip = "master", github.history[-1]
    for number, words in enumerate(titles, PULL_NUMBER + 1):
        head = github.add_pull(number, words, ["Tune"], base=base, branch=f"part/{number}")
        github.built_on[head] = tip
        base, tip = f"part/{number}", head
        github.branches[base] = tip
    job.pull_request(title=title, base=base)
    github.built_on[sha("merge")] = tip
