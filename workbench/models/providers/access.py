"""Where a judge's calls go, and which key goes with them."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from workbench.core.errors import WorkbenchError
from workbench.models.calls import REASONING_EFFORTS, Endpoint

OFFICIAL_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
PROVIDERS = (*OFFICIAL_URLS, "hf")
_DEFAULT_KEYS = {
    "OPENAI_API_KEY": "openai",
    "OPENAI_ADMIN_KEY": "openai",
    "ANTHROPIC_API_KEY": "anthropic",
    "ANTHROPIC_AUTH_TOKEN": "anthropic",
}


@dataclass(frozen=True, slots=True)
class Access:
    url: str
    query: dict[str, str]
    is_official_host: bool  # the host is the provider's own
    key: str = field(repr=False)  # empty for a server that needs none
    withheld_headers: tuple[str, ...]  # those that the SDK takes from the environment, meant for its own host
    key_advice: str

    def mask_key(self, text: str) -> str:
        return text.replace(self.key, "[key]") if self.key else text


def check_endpoint(endpoint: Endpoint) -> None:
    """Refuse what cannot work or would expose a key. The messages never repeat what may be one."""
    if endpoint.provider not in PROVIDERS or not endpoint.model_id:
        raise WorkbenchError(f"Name the model as openai:ID, anthropic:ID or hf:ID, not {endpoint.model!r}.")
    if endpoint.key_env and not re.fullmatch(r"[A-Za-z_]\w*", endpoint.key_env, re.ASCII):
        raise WorkbenchError("Give the name of the environment variable that holds the key, not the key.")
    if endpoint.reasoning_effort not in (None, *REASONING_EFFORTS):
        raise WorkbenchError(f"The reasoning effort must be one of {', '.join(REASONING_EFFORTS)}.")
    if endpoint.reasoning_effort and endpoint.provider == "hf":
        raise WorkbenchError("An hf: model takes no reasoning effort. Leave it out.")
    if endpoint.base_url:
        _check_url(endpoint.base_url)
    owner = _DEFAULT_KEYS.get((endpoint.key_env or "").upper())
    if owner and not _is_official_url(endpoint.base_url or OFFICIAL_URLS.get(endpoint.provider, ""), owner):
        raise WorkbenchError(
            f"{endpoint.key_env} is only ever sent to {OFFICIAL_URLS[owner]}. "
            "Put this server's key in a variable of another name, and name that in the judge."
        )


def access_to(endpoint: Endpoint) -> Access:
    """Work out the URL and the key, from the environment of the process that makes the calls."""
    prefix, official_url = endpoint.provider.upper(), OFFICIAL_URLS[endpoint.provider]
    sdk_url = os.getenv(f"{prefix}_BASE_URL") or official_url
    if not endpoint.base_url and not _is_official_url(sdk_url, endpoint.provider):
        raise WorkbenchError(
            f"{prefix}_BASE_URL is set, but this judge has no base URL, so its calls would go to "
            f"{official_url}. Give the judge that base URL, or unset the variable."
        )
    url = urlsplit(endpoint.base_url or official_url)
    is_official_host = _is_official_url(url.geturl(), endpoint.provider)
    variable, withheld_headers = endpoint.key_env, []
    if is_official_host:
        variable = variable or f"{prefix}_API_KEY"
    else:
        custom_headers = os.environ.get(f"{prefix}_CUSTOM_HEADERS", "").split("\n")
        withheld_headers = [line.partition(":")[0].strip() for line in custom_headers if ":" in line]
    key, key_advice = "", "None was sent: name its variable (--key-env)."
    if variable:
        key, key_advice = os.environ.get(variable, "").strip(), f"Check the key in {variable}."
        if not re.fullmatch("[!-~]+", key):
            raise WorkbenchError(
                f"Set the environment variable {variable} to the API key for {url.hostname}."
            )
    return Access(
        url=url._replace(query="").geturl(),
        query=dict(parse_qsl(url.query)),
        is_official_host=is_official_host,
        key=key,
        withheld_headers=tuple(withheld_headers),
        key_advice=key_advice,
    )


def _check_url(text: str) -> None:
    try:
        url = urlsplit(text)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[\s\\]", text) or not text.isprintable():
        raise WorkbenchError("A base URL looks like https://host/v1 or http://localhost:8000/v1.")
    if "@" in url.netloc or any(name != "api-version" for name, _ in parse_qsl(url.query)):
        raise WorkbenchError(
            "A base URL is stored, so it takes no password and no parameter but api-version. "
            "Put the key in an environment variable, and name that in the judge."
        )


def _is_official_url(url: str, provider: str) -> bool:
    """Whether the URL is on the provider's own host, or a regional one such as eu.api.openai.com."""
    host = re.escape(urlsplit(OFFICIAL_URLS[provider]).netloc)
    return bool(re.match(rf"https://(\w+\.)?{host}(:443)?(/|$)", url, re.IGNORECASE))
