from collections.abc import Iterator

from kube_rehearse.model.findings import Severity
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule
from kube_rehearse_rules.reading.read_problems import read_problems

EXPLANATION = """
The chart of a HelmRelease or an Argo CD Application does not render with the application's values. A new
version of the chart may require a value, or its schema may refuse one. The controller fails in the same way,
and deploys nothing of the change.

A chart that may fail only because a value is encrypted or kept in the cluster is reported as `not-rehearsed`
instead. So is one that fails in the same way at the base.
"""


@rule("chart-render", Severity.ERROR, "An application's chart fails with its values", EXPLANATION)
def chart_render(rehearsal: Rehearsal) -> Iterator[Problem]:
    return read_problems(rehearsal, "chart-render")
