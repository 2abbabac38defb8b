"""Names the folder of downloaded charts for actions/cache. As a step, it says what to restore."""

from runner import digest, input_named, set_outputs

from kube_rehearse.cache import cache_folder


def key_prefix() -> str:
    """Each job of a matrix has its own."""
    job = digest(input_named("working-directory"), input_named("targets"))
    return f"kubectl-rehearse-{job}-"


def key_to_save(restored_key: str) -> str:
    """A saved cache never changes, so the key follows the content. Empty if there is nothing new to save."""
    names = sorted(path.name for path in cache_folder("downloads").glob("*"))
    key = key_prefix() + digest(*names)
    return key if names and key != restored_key else ""


if __name__ == "__main__":
    set_outputs({"folder": cache_folder("downloads"), "prefix": key_prefix()})
