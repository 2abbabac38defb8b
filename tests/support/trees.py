"""Small folders of manifests."""

from pathlib import Path


def write_tree(files, root="."):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def config_map(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"


def names(found):
    return [manifest.body["metadata"]["name"] for manifest in found.manifests]
