"""Read-only views of the ledger: the audit report, the digest, briefings and trends."""
