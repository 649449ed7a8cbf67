"""Chooses the variables that a sandboxed command gets: a short list that holds no secret."""

import os
from pathlib import Path

from leadline.bridges.base.secrets import mask
from leadline.bridges.sandbox.job import search_path

_PASSED = frozenset((
    "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
    "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CC", "CXX", "SDKROOT", "DEVELOPER_DIR",
    "VIRTUAL_ENV", "PYENV_ROOT", "PYENV_VERSION", "PYTHONUSERBASE", "CONDA_PREFIX", "MAMBA_ROOT_PREFIX",
    "NVM_DIR", "NODE_PATH", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL", "PLAYWRIGHT_BROWSERS_PATH",
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT", "GOPATH", "GOMODCACHE", "GOTOOLCHAIN",
    "JAVA_HOME", "MAVEN_HOME", "DOTNET_ROOT", "GEM_HOME", "GEM_PATH", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR",
    "MISE_DATA_DIR", "GIT_CONFIG_GLOBAL",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "ALL_PROXY", "all_proxy",
))  # fmt: skip
# These hold installed browsers, models and environments, which a fresh cache would lack.
_INSTALLED_IN_CACHE = ("ms-playwright", "puppeteer", "Cypress", "huggingface", "node", "pypoetry", "torch", "deno")
# A copy's files have new inodes and owners, which git would take for changes.
_GIT_SETTINGS = {"core.checkStat": "minimal", "core.trustctime": "false", "safe.directory": "*"}


def safe_variables(home: Path) -> dict[str, str]:
    passed = {name: value for name, value in os.environ.items() if name in _PASSED or name.startswith("LC_")}
    kept = {name: value for name, value in passed.items() if mask(value) == value and not _is_login(name, value)}
    fixed = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
    return {**kept, **fixed, "HOME": str(home), "PATH": os.pathsep.join(map(str, search_path()))}


def _is_login(name: str, value: str) -> bool:
    return name.lower().endswith("_proxy") and "@" in value


def redirect_caches(scratch: Path, tmp: Path, home: Path) -> dict[str, str]:
    """Makes a cache folder in `scratch`, and returns the variables that send tools there, as home is read-only."""
    cache = scratch / "cache"
    cache.mkdir()
    usual = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    for name in _INSTALLED_IN_CACHE:
        if os.path.isdir(usual / name):  # noqa: PTH112 (pathlib raises where it may not look)
            (cache / name).symlink_to(usual / name)
    variables = {
        "TMPDIR": str(tmp),
        "XDG_CACHE_HOME": str(cache),
        "XDG_STATE_HOME": str(cache / "state"),
        "GOCACHE": str(cache / "go-build"),
        "npm_config_cache": str(cache / "npm"),
        "npm_config_userconfig": str(cache / "npmrc"),
        "npm_config_update_notifier": "false",
        "GIT_CONFIG_COUNT": str(len(_GIT_SETTINGS)),
    }
    if home != Path.home():
        # Git drops the settings below when it starts the far end of a local remote, but still reads this file.
        (settings := scratch / "gitconfig").write_text("[include]\npath = /etc/gitconfig\n[safe]\ndirectory = *\n")
        variables["GIT_CONFIG_SYSTEM"] = str(settings)
    for number, (key, value) in enumerate(_GIT_SETTINGS.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
