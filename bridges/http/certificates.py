"""Decides which certificate authorities are trusted."""

import contextlib
import os
import ssl

import httpx

# A Python that brings its own OpenSSL, as conda's does, does not know where the system keeps these.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


def trusting_context() -> ssl.SSLContext:
    """Trusts what `SSL_CERT_FILE` or `SSL_CERT_DIR` names, or else both certifi's authorities and the system's."""
    context = httpx.create_ssl_context()
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        context.load_default_certs()
        for bundle in set(map(os.path.realpath, _SYSTEM_BUNDLES)):
            with contextlib.suppress(OSError):
                context.load_verify_locations(bundle)
    return context
