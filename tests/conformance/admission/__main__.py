"""Compares generated admission verdicts with a real server's, and prints each disagreement and the totals."""

import argparse
import json
import sys
from collections import Counter

from tests.conformance.admission.compare import verdicts
from tests.conformance.admission.worlds import FAMILIES
from tests.support.control_plane import control_plane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--namespaces", type=int, default=55, help="for each family; each takes ten writes")
parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
options = parser.parse_args()

with control_plane() as plane:
    results = list(verdicts(plane, options.seed, options.namespaces, options.families))
wrong = [one for one in results if one.real != one.predicted]
for one in wrong:
    print(f"{one.predicted}, but it was {one.real}: {one.message}\n  {json.dumps(one.body)}")
for family in options.families:
    tally = Counter(one.real for one in results if one.family == family)
    print(f"{family}: {dict(sorted(tally.items()))}, {sum(one.family == family for one in wrong)} wrong")
false_errors = sum(one.is_false_error for one in wrong)
print(f"{len(results) - len(wrong)} of {len(results)} agree; {false_errors} false errors")
sys.exit(bool(wrong))
