"""A webhook's `matchConditions`."""

from kube_rehearse.model.values import Json, dig_text
from kube_rehearse.server.context import Context


def conditions_hold(
    match_conditions: list[Json], *, new: Json | None, old: Json | None, operation: str, context: Context
) -> bool | None:
    """None if we cannot know."""
    from cel_expr_python import cel

    environment = cel.NewEnv(variables={"object": cel.Type.DYN, "oldObject": cel.Type.DYN})
    results = []
    for condition in match_conditions:
        try:
            program = environment.compile(dig_text(condition, "expression"))
            results.append(program.eval(data={"object": new, "oldObject": old}).plain_value())
        except RuntimeError:
            results.append(None)
    if any(result is False for result in results):
        return False
    return True if all(result is True for result in results) else None
