"""Compares the model with a real API server on generated writes. docs/accuracy.md has the method."""

import argparse
import json
import sys
from pathlib import Path

from tests.conformance import report
from tests.conformance.judge import judge
from tests.conformance.real import METHODS, PATCH, SERVER_SIDE, SURROUNDINGS, Answer, RealServer
from tests.conformance.run import run, try_out
from tests.conformance.shrink import shrink, write_fixture
from tests.conformance.trials import read_objects
from tests.support.control_plane import control_plane
from tests.support.programs import KUBERNETES

GOAL = 0.999


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.conformance", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--updates", type=int, default=10_000)
    add("--kinds", nargs="+", default=(), metavar="KIND")
    add("--kubernetes", default=KUBERNETES, metavar="VERSION")
    add("--method", nargs="+", choices=METHODS, default=(PATCH, SERVER_SIDE), help="kubectl is slow")
    add("--record", type=Path, metavar="FILE", help="keep the server's answers")
    add("--replay", type=Path, metavar="FILE", help="judge recorded answers, with no server")
    add("--shrink", type=Path, metavar="FOLDER", help="write the first disagreement there as a fixture")
    add("--objects", action="store_true", help="also list stored objects that differ under the same verdict")
    add("--show", type=int, default=30, metavar="N", help="how many groups of disagreements to list")
    return parser.parse_args()


def ask_server(options):
    with control_plane(options.kubernetes, call_webhooks=False) as plane:
        server = RealServer(plane)
        results = list(run(server, options.seed, options.updates, options.method, options.kinds))
        failed = [(trial, judged[-1]) for trial, judged in results if judged and not judged[-1].agrees]
        if options.shrink and failed:
            save_smallest(server, *failed[0], options.shrink)
    judgements = [judgement for _, judged in results for judgement in judged]
    if options.record:
        lines = [(server.version, server.surroundings), *(judgement.answer for judgement in judgements)]
        options.record.write_text("\n".join(map(json.dumps, lines)))
    return server.version, judgements


def save_smallest(server, trial, judgement, folder):
    def still_fails(smaller):
        return any(other.group == judgement.group for other in try_out(server, smaller)[-1:])

    if judgement.answer.live is None and trial.method != "create":
        trial = trial._replace(method="create", first=(), second=trial.first)
    write_fixture(folder, shrink(trial, still_fails), judgement, read_objects(SURROUNDINGS))


def replay(options):
    with options.replay.open() as lines:
        version, surroundings = json.loads(next(lines))
        answers = (Answer(*json.loads(line)) for line in lines)
        chosen = [
            answer for answer in answers if answer.manifest["kind"] in options.kinds or not options.kinds
        ]
    return tuple(version), [judge(answer, surroundings, tuple(version)) for answer in chosen]


def main():
    options = parse_arguments()
    version, judgements = replay(options) if options.replay else ask_server(options)
    wrong = [judgement for judgement in judgements if not judgement.agrees]
    listed = [judgement for judgement in judgements if judgement.detail] if options.objects else []
    groups = report.groups(wrong + [judgement for judgement in listed if judgement.agrees])
    for group in groups[: options.show]:
        print(report.describe(group))
    print(f"\n{report.table(judgements, version)}\n\n{report.summary(judgements)}")
    print(f"{len(groups)} groups of disagreements")
    return len(wrong) > (1 - GOAL) * len(judgements) or any(judgement.is_false_error for judgement in wrong)


if __name__ == "__main__":
    sys.exit(main())
