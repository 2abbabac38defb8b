import pytest

from kube_rehearse import api
from kube_rehearse.config.file import read_config
from kube_rehearse.config.settings import overridden
from kube_rehearse.model.targets import ApplyOptions, Target
from tests.support.manifests import config_map, write


@pytest.mark.parametrize(("own", "chosen"), [("kubectl", "helm4"), ("helm3", "helm3"), ("flux", "flux")])
def test_a_chart_implies_helm_4_only_where_no_applier_was_chosen(own, chosen):
    assert overridden(Target(apply=ApplyOptions(own)), {"chart": "web"}).apply.applier == chosen


@pytest.mark.parametrize("name", ["snapshot", "base"])
def test_an_empty_choice_of_state_does_not_fall_back_to_another(name):
    with pytest.raises(api.CannotRunError, match=f"{name} is given, but is empty"):
        overridden(Target(), {name: ""})


def test_with_a_chart_files_are_values():
    chart = overridden(Target(), {"chart": "web", "files": ["a.yaml"]})
    assert (chart.input.files, chart.input.values) == ((), ("a.yaml",))
    assert overridden(chart, {"files": ["b.yaml"]}).input.values == ("b.yaml",)
    assert overridden(chart, {"kustomize": "prod"}).input.chart is None


def test_a_base_spelt_as_a_folder_stays_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main").mkdir()
    write(tmp_path / "config", {"format": 1, "targets": {"a": {"files": ["x"], "base": "./main"}}})
    assert read_config("config").targets["a"].state.base == "./main"


def test_the_api_takes_paths_lone_values_and_none(tmp_path):
    write(file := tmp_path / "app.json", config_map())
    for files in (file, str(file), [file]):
        assert len(api.rehearse(files=files, offline=True, kube_version=None)["plan"]) == 1
