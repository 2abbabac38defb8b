import pytest

from tests.support.action_runner import TOKEN, pull_request, run_action
from tests.support.github_api import github_api
from tests.support.manifests import deployment


@pytest.fixture
def github():
    with github_api() as server:
        yield server


@pytest.fixture
def clone(hosted):
    return hosted.check_out()


@pytest.fixture
def run(hosted, clone, github):
    def run_with(event=hosted.pull_request, **inputs):
        inputs = {"comment": "true", **inputs}
        done = run_action(clone.path, event, inputs, GITHUB_API_URL=github.url, no_proxy="*")
        assert TOKEN not in done.log + done.summary
        return done

    return run_with


def test_one_comment_follows_the_pull_request_and_no_other_is_touched(run, clone, github):
    for number in range(120):
        github.add("someone", f"remark {number}")
    first = run()
    own = github.comments[-1]
    assert (own["body"].endswith(first.summary), first.outputs["comment-url"]) == (True, own["html_url"])
    assert (first.failed, "immutable-selector" in own["body"]) == (True, True)

    copy = github.comments[0]["body"] = own["body"]
    clone.write({"prod/web.yaml": deployment()})
    assert not run().failed
    assert (len(github.comments), github.comments[0]["body"]) == (121, copy)
    assert "immutable-selector" not in own["body"]

    clone.write({".rehearse.yaml": "format: ["})
    assert run().outputs["exit-status"] == "2"
    assert (len(github.comments), "could not run" in own["body"]) == (121, True)


def test_each_job_of_a_matrix_has_its_own_comment_unless_a_key_joins_them(run, github):
    for target in ("prod", "staging"):
        run(targets=target)
    assert ["immutable-selector" in comment["body"] for comment in github.comments] == [True, False]
    for target in ("prod", "staging"):
        run(targets=target, **{"comment-key": "-->"})
    assert len(github.comments) == 3


def test_a_read_only_token_leaves_the_report_in_the_summary(run, hosted, github):
    github.is_read_only = True
    from_fork = run(pull_request(hosted.earlier_main, hosted.head, "stranger/fleet"), targets="staging")
    assert (from_fork.failed, from_fork.commands, from_fork.outputs["comment-url"]) == (False, ["notice"], "")
    assert "web" in from_fork.summary
    own = run(targets="staging")
    assert (own.failed, own.commands, "pull-requests: write" in own.log) == (False, ["warning"], True)


def test_a_failing_api_does_not_change_the_verdict(run, github):
    github.is_down = True
    done = run()
    assert (done.outputs["exit-status"], "answered 503" in done.log) == ("1", True)


def test_the_api_is_left_alone_unless_a_comment_is_wanted_and_possible(run, github):
    run(comment="false")
    assert "no pull request" in run({}).log
    assert github.methods == []
