"""Keeps one comment on the pull request up to date, through GitHub's REST API."""

import json
import os
from collections.abc import Iterator
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from runner import annotate, digest, log

from kube_rehearse.model.values import Json, dig, dig_maps, dig_text

_AUTHOR = "github-actions[bot]"
_PAGE = 100
_TIMEOUT_SECONDS = 30
_IN_THE_SUMMARY = "The report is in the job's summary."


def keep_comment(markdown: str, key: str, event: Any, token: str) -> str:
    """The comment's URL, or "" if there is none. Failing to comment never changes the verdict."""
    number = dig(event, "pull_request", "number")
    if not isinstance(number, int):
        log(f"There is no pull request to comment on. {_IN_THE_SUMMARY}")
        return ""
    marker = f"<!-- kubectl-rehearse {digest(key)} -->\n"
    content = {"body": marker + markdown}
    try:
        own = (one for one in _comments(number, token) if _is_own(one, marker))
        if earlier := next(own, None):
            return dig_text(_call("PATCH", f"issues/comments/{earlier['id']}", token, content), "html_url")
        return dig_text(_call("POST", f"issues/{number}/comments", token, content), "html_url")
    except HTTPError as error:
        error.close()
        _explain_refusal(error.code, event)
    except (OSError, HTTPException, json.JSONDecodeError) as error:
        annotate("warning", f"No comment was written, as GitHub's API failed: {error}. {_IN_THE_SUMMARY}")
    return ""


def _is_own(comment: Json, marker: str) -> bool:
    """Anyone can copy the marker into a comment, so the author counts too."""
    return dig_text(comment, "user", "login") == _AUTHOR and dig_text(comment, "body").startswith(marker)


def _comments(number: int, token: str) -> Iterator[Json]:
    for page in count(1):
        found = dig_maps(_call("GET", f"issues/{number}/comments?per_page={_PAGE}&page={page}", token))
        yield from found
        if len(found) < _PAGE:
            return


def _call(method: str, path: str, token: str, content: Json | None = None) -> Any:
    request = Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/{path}",
        data=None if content is None else json.dumps(content).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {token}")
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
        return json.load(response)


def _explain_refusal(code: int, event: Any) -> None:
    head, base = (dig_text(event, "pull_request", end, "repo", "full_name") for end in ("head", "base"))
    if code == 403 and head != base:
        annotate(
            "notice", f"A fork's pull request has a read-only token, so it gets no comment. {_IN_THE_SUMMARY}"
        )
        return
    hint = " The job needs the permission `pull-requests: write`." if code in (403, 404) else ""
    annotate("warning", f"No comment was written, as GitHub's API answered {code}.{hint} {_IN_THE_SUMMARY}")
