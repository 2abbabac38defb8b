"""Which addresses are fetched, and how they are shown."""

from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.remote.errors import UnavailableError

_USER = lazy_pattern(r"(?<=://)\S*@(?!sha256:)(?=[^@]*$|[^@]*@sha256:)|^[^/@]*:[^/]*@")
_HOST = r"(?:[^\s/]*@)?[\w\[][\w.:\[\]-]*"
_ALLOWED = {
    "https": lazy_pattern(rf"https://{_HOST}(?:/\S*)?"),
    "oci": lazy_pattern(rf"oci://{_HOST}(?:/\S*)?"),
    "ssh": lazy_pattern(rf"ssh://(?!-){_HOST}/\S*|\w[\w.-]*@\w[\w.-]*:(?![-:])\S+"),
}


def without_credentials(url: str) -> str:
    """A user name may be a token, and so may a query."""
    return _USER.sub("", url.partition("?")[0]) if ":" in url else url


def require_scheme(url: str, *schemes: str) -> None:
    """A repository chooses the address, so it must not lead to a local file, a program or plain HTTP."""
    if not url.isprintable() or not any(_ALLOWED[scheme].fullmatch(url) for scheme in schemes):
        raise UnavailableError(
            f"{without_credentials(url)} is not fetched, as it is not an {' or '.join(schemes)} address",
            "Use such an address. A chart can also come from --chart-archives.",
        )
