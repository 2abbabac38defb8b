"""Cuts a disagreement down, and writes it as a scenario fixture."""

from io import StringIO

from ruamel.yaml import YAML

from kube_rehearse.model.values import without
from tests.conformance.real import SERVER_SIDE
from tests.conformance.trials import CREATE

IDENTITY = {("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")}


def shrink(trial, still_fails):
    """Drops edits, and then parts of the seed, for as long as the trial still fails."""
    while smaller := next(filter(still_fails, _smaller_trials(trial)), None):
        trial = smaller
    return trial


def _smaller_trials(trial):
    for edit in dict.fromkeys(trial.first + trial.second):
        first, second = (tuple(kept for kept in edits if kept is not edit) for edits in trial[2:])
        yield trial._replace(first=first, second=second)
    for seed in _smaller_values(trial.seed, ()):
        yield trial._replace(seed=seed)


def _smaller_values(value, path):
    if isinstance(value, dict):
        yield from (without(value, key) for key in value if (*path, key) not in IDENTITY)
        for key, child in value.items():
            yield from ({**value, key: smaller} for smaller in _smaller_values(child, (*path, key)))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield [*value[:index], *value[index + 1 :]]
            for smaller in _smaller_values(child, (*path, index)):
                yield [*value[:index], smaller, *value[index + 1 :]]


def write_fixture(folder, trial, judgement, surroundings):
    """`surroundings` are the manifests of the objects that the seeds refer to."""
    applier = "server-side" if trial.method == SERVER_SIDE else "kubectl"
    setup = [{"applier": "kubectl", "files": ["surroundings.yaml"]}]
    files = {"surroundings.yaml": surroundings, "after.yaml": [trial.after]}
    if trial.method != CREATE:
        setup.append({"applier": applier, "files": ["before.yaml"]})
        files["before.yaml"] = [trial.before]
    about = f"The server's verdict on a change of {', '.join(trial.fields)} is {judgement.real}."
    files["scenario.yaml"] = [{"about": about, "applier": applier, "files": ["after.yaml"], "setup": setup}]
    yaml = YAML(typ="safe", pure=True)
    yaml.version, yaml.default_flow_style = (1, 1), False
    yaml.representer.ignore_aliases = lambda _: True
    folder.mkdir(parents=True, exist_ok=True)
    for name, documents in files.items():
        text = StringIO()
        yaml.dump_all(documents, text)
        # The version only makes the writer quote words such as `on`; kubectl cannot read the directive.
        (folder / name).write_text(text.getvalue().replace("%YAML 1.1\n", "").replace("...\n---", "---"))
