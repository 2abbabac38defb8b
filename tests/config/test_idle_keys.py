import pytest

from kube_rehearse.config.file import read_config
from tests.support.cli import rehearse


@pytest.mark.parametrize(
    ("target", "idle", "field"),
    [
        ("{chart: ./x, files: [z]}", "files", "files"),
        ("{chart: ./x, kustomize: z}", "kustomize", "kustomize"),
        ("{files: [z], values: [v.yaml]}", "values", "values"),
        ("{kustomize: z, set: [a=b]}", "set", "set_values"),
    ],
)
def test_a_key_that_has_no_effect_is_named_and_the_file_still_opens(tmp_path, target, idle, field):
    (tmp_path / ".rehearse.yaml").write_text(f"format: 1\ntargets:\n  a: {target}\n")
    result = rehearse("targets", cwd=tmp_path)
    assert (result.status, result.out) == (0, "a\n")
    assert f"targets.a.{idle} has no effect" in result.err
    options = read_config(str(tmp_path / ".rehearse.yaml")).targets["a"].input
    assert not getattr(options, field)
    assert not options.values
