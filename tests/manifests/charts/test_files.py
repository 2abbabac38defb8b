import pytest

from kube_rehearse import api


@pytest.fixture
def chart(tmp_path):
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    return tmp_path


def test_a_broken_link_in_a_chart_is_named(chart):
    (chart / "values.yaml").symlink_to("gone")
    with pytest.raises(api.CannotRunError, match=r"cannot read .*values\.yaml"):
        api.rehearse(chart=chart, offline=True)


def test_an_endless_file_is_refused(chart):
    with pytest.raises(api.CannotRunError, match="larger than 64 MiB"):
        api.rehearse(chart=chart, values=["/dev/zero"], offline=True)
    with pytest.raises(api.CannotRunError, match="an archive cannot be read"):
        api.rehearse(chart="/dev/zero", offline=True)


def test_a_nul_in_a_setting_is_said_plainly(chart, monkeypatch):
    monkeypatch.setenv("HELM_BIN", "true")
    with pytest.raises(api.CannotRunError, match="NUL character"):
        api.rehearse(chart=chart, set=["a=\0"], offline=True)
