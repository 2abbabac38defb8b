"""Where a controller's source starts, for a folder that the user names."""

from pathlib import Path


def repository_of(folder: str) -> str:
    """The top of the git repository; outside one, the working directory or else the folder itself."""
    path = Path(folder).resolve()
    tops = (one for one in (path, *path.parents) if (one / ".git").exists())
    return str(next(tops, Path.cwd() if path.is_relative_to(Path.cwd()) else path))
