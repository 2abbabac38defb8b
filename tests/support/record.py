"""Records the cluster that a scenario's setup makes: python -m tests.support.record FOLDER..."""

import json
import sys
from pathlib import Path

from tests.support.contents import Contents
from tests.support.control_plane import control_plane
from tests.support.real_apply import controllers_for, set_up
from tests.support.scenarios import load_scenario


def write_dump(objects, path):
    """A plain List, one object to a line."""
    lines = ",\n".join(json.dumps(item, separators=(",", ":")) for item in objects)
    path.write_text(f'{{"apiVersion":"v1","kind":"List","items":[\n{lines}\n]}}\n')


def main(folders):
    scenarios = [
        load_scenario(path.parent) for top in folders for path in sorted(Path(top).rglob("scenario.yaml"))
    ]
    for backends_up in (True, False):
        chosen = [
            scenario for scenario in scenarios if scenario.setup and scenario.backends_up == backends_up
        ]
        if not chosen:
            continue
        with control_plane(call_webhooks=not backends_up) as plane:
            contents = Contents(plane)
            for scenario in chosen:
                with controllers_for(plane, scenario):
                    set_up(plane, scenario)
                    write_dump(contents.added(), scenario.folder / "cluster.json")
                contents.wipe()
                print("recorded", scenario.folder)


if __name__ == "__main__":
    main(sys.argv[1:])
