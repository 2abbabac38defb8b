"""The number of rehearsals does not grow with the number of objects."""

import pytest

from kube_rehearse.fixing.trials import Rehearser
from tests.support.cli import rehearse
from tests.support.fixing import web

UNQUOTED = "env: [{name: A, value: 1}]"
FIXABLE = web(container=UNQUOTED)
HIDES_AN_ERROR = FIXABLE.replace("name: main", "name: my_app")
TWO_EDITS = web(container=f"{UNQUOTED}\nargs: [1]").replace("name: main", "name: my_app")


@pytest.mark.parametrize(
    "texts", [[FIXABLE], [HIDES_AN_ERROR], [FIXABLE, HIDES_AN_ERROR], [TWO_EDITS, FIXABLE]], ids=range(4)
)
def test_many_objects_take_no_more_rehearsals_than_a_few(tmp_path, monkeypatch, texts):
    calls = []
    real = Rehearser.rehearse
    monkeypatch.setattr(Rehearser, "rehearse", lambda *arguments: calls.append(1) or real(*arguments))

    def rehearsals(size):
        calls.clear()
        documents = [text.replace("name: web", f"name: w{n}") for n, text in enumerate(texts * size)]
        (tmp_path / "app.yaml").write_text("---\n".join(documents))
        out = rehearse("fix", "-f", "app.yaml", "--offline", cwd=tmp_path).out
        assert out.count("would fix") == size * texts.count(FIXABLE) + size * texts.count(TWO_EDITS)
        assert out.count("not fixed") == size * (len(texts) - texts.count(FIXABLE))
        return len(calls)

    assert rehearsals(3) == rehearsals(20)
