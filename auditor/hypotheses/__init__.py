"""Changes hypotheses: creates, updates, rechecks, locks and concludes them."""
