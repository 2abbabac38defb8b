"""Where the server reaches an admission or conversion webhook."""

from urllib.parse import urlsplit

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.checks import exactly_one, holds, shape
from kube_rehearse.server.builtin.review import Review


def _check_url(text: str, path: FieldPath, review: Review) -> None:
    try:
        url = urlsplit(text)
        _, colon, port = url.netloc.rpartition("]")[2].rpartition(":")
        is_plain = (
            " " not in url.netloc and "@" not in url.netloc and not (colon and port.strip("0123456789"))
        )
    except ValueError:
        review.refuse(path, "must be a URL")
        return
    if url.scheme != "https" or not url.netloc or not is_plain or url.query or url.fragment:
        review.refuse(path, "must be https://host[:port][/path], with no user, query or fragment")


def _is_service_path(text: str) -> bool:
    segments = text[1:].removesuffix("/").split("/")
    return text in ("", "/") or (text[0] == "/" and all(map(formats.is_dns_subdomain, segments)))


_SERVICE = shape(
    {
        "port": formats.PORT_NUMBER,
        "path": holds(_is_service_path, "must be '/' and then lower-case names with a '/' between them"),
    },
    required=("name", "namespace"),
)
CLIENT_CONFIG = shape({"url": _check_url, "service": _SERVICE}, exactly_one("url", "service"))
