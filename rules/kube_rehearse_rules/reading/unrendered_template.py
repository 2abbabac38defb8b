from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
The file cannot be parsed, and the cause is a `{{ ... }}` or `{% ... %}` that Helm, Jinja or a script was
meant to replace. Check what it renders to: give a chart with `--chart`, or pipe rendered text to `-f -`.

Braces inside quoted text or a block, as in alert rules, are ordinary text and are not reported.
"""


@rule("unrendered-template", Severity.ERROR, "A file is a template, not a manifest", EXPLANATION)
def unrendered_template(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "unrendered-template")
