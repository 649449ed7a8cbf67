"""Repository context, wired to the gateway, the kernel, the auditor and the body."""
